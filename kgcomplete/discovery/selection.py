"""Choose the queue from scored candidates: one suggestion for each question, and no flood."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kgcomplete.data.arrays import Floats, Ints, rank_within
from kgcomplete.discovery.backtest import Trained
from kgcomplete.discovery.candidates import Candidates, Finder

_HUB_SHARE = 0.1
"""One node's suggestions beyond this share of the limit wait behind all the others."""


@dataclass(frozen=True)
class Ranked:
    """All the candidates of one kind that may be suggested together, most confident first."""

    kind: str
    candidates: Candidates
    confidence: Floats

    def top(self, limit: int, min_confidence: float = 0.0) -> Ints:
        """The rows to suggest, most confident first."""
        count = np.count_nonzero(self.confidence >= min_confidence)
        statements = self.candidates.statements
        ends = np.column_stack([statements.heads, statements.entities[statements.offsets[1:] - 1]])
        turns = rank_within(ends[:count].ravel()).reshape(-1, 2).max(1, initial=0)
        waits = turns // max(int(_HUB_SHARE * limit), 3)
        return np.sort(np.argsort(waits, kind="stable")[:limit])


def rank(trained: Trained, finder: Finder) -> Iterator[Ranked]:
    for kind, fitted in trained.confidence.items():
        found = finder.facts() if kind == "fact" else finder.qualifiers()
        found = found.take(found.statements.relations < trained.vocabulary.n_predicates)
        confidence = fitted.of(found)
        order = np.lexsort((-found.features[:, 0], -confidence))
        kept = order[finder.constraints.compatible(found.statements.take(order))]
        yield Ranked(kind, found.take(kept), confidence[kept])
