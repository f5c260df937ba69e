"""What became of earlier suggestions: curators' verdicts, and what the graph itself showed."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

VERDICT, SETTLED, OBSERVED = "verdict", "settled", "observed"
"""Where feedback comes from: a curator; the graph, which filled a slot that takes one value; or
the graph, in a slot that takes many, where a wrong suggestion is seldom shown to be so."""

TALLIED = ["kind", "name", "gained", "contradicted", "promised"]


@dataclass(frozen=True)
class Feedback:
    """What became of one suggestion, with the confidence that it had before any correction."""

    kind: str
    name: str
    """Its relation, or its qualifier's key."""
    head: str
    answer: str
    confidence: float
    missing_share: float | None
    """As set for that run."""
    accepted: bool
    origin: str = VERDICT

    @property
    def is_outcome(self) -> bool:
        """Whether it is part of the track record."""
        return self.origin != VERDICT


def tallied(feedback: Iterable[Feedback]) -> list[dict[str, Any]]:
    """The track record, in a row of `TALLIED` for each relation and key. The largest is first."""
    grouped = defaultdict[tuple[str, str], list[Feedback]](list)
    for each in feedback:
        if each.is_outcome:
            grouped[each.kind, each.name].append(each)
    rows = []
    for about, own in sorted(grouped.items(), key=lambda item: (-len(item[1]), item[0])):
        gained, promised = sum(x.accepted for x in own), sum(x.confidence for x in own)
        cells = *about, gained, len(own) - gained, round(promised, 1)
        rows.append(dict(zip(TALLIED, cells, strict=True)))
    return rows
