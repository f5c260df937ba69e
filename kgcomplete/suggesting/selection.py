"""Choose the queue from scored candidates: one suggestion for each question, and no flood."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kgcomplete.config.settings import Settings
from kgcomplete.data.arrays import Floats, Ints, rank_within
from kgcomplete.suggesting.candidates import PRIOR, Candidates
from kgcomplete.suggesting.generator import CandidateGenerator
from kgcomplete.suggesting.kinds import KINDS, Kind
from kgcomplete.suggesting.trained import Trained

_NODE_SHARE, _LEAST_A_NODE = 0.1, 3
"""One node's suggestions beyond this share of the limit wait behind all the others."""


@dataclass(frozen=True)
class Ranked:
    """All the candidates of one kind that may be suggested together, most confident first."""

    kind: Kind
    candidates: Candidates
    confidence: Floats
    first_confidence: Floats
    """Before verdicts corrected it."""

    def take(self, rows: Ints) -> Ranked:
        confidences = self.confidence[rows], self.first_confidence[rows]
        return Ranked(self.kind, self.candidates.take(rows), *confidences)

    def top(self, limit: int, min_confidence: float = 0.0) -> Ints:
        """The rows to suggest, most confident first."""
        count = np.count_nonzero(self.confidence >= min_confidence)
        statements = self.candidates.statements
        answers = self.kind.answers(statements)
        ends = np.column_stack([statements.heads, answers])
        turns = rank_within(ends[:count].ravel()).reshape(-1, 2).max(1, initial=0)
        waits = turns // max(int(_NODE_SHARE * limit), _LEAST_A_NODE)
        return np.sort(np.argsort(waits, kind="stable")[:limit])

    def chosen(self, settings: Settings, predicates: list[str]) -> Ranked:
        """What the settings allow, for each relation and in all."""
        relations, own = self.candidates.statements.relations, map(settings.relation, predicates)
        least, most = np.array([
            (
                settings.min_confidence if each.min_confidence is None else each.min_confidence,
                each.complete * (settings.limit if each.limit is None else each.limit),
            )
            for each in own
        ])[relations].T  # fmt: skip
        is_capped = (rank_within(relations) >= most) & (most < settings.limit)
        allowed = self.take(np.flatnonzero((self.confidence >= least) & ~is_capped))
        return allowed.take(allowed.top(settings.limit))


def rank(trained: Trained, generator: CandidateGenerator) -> Iterator[Ranked]:
    parts: dict[Kind, list[Ranked]] = {kind: [] for kind in KINDS.values()}
    for kind, own in parts.items():
        for name in filter(trained.confidence.__contains__, kind.searches()):
            found = generator.search(kind, name)
            found = found.take(found.statements.relations < trained.vocabulary.n_predicates)
            part = _ranked(trained, kind, found, trained.confidence[name].of(found))
            kept = generator.constraints.compatible(part.candidates.statements, kind)
            own.append(part.take(kept))
    if ends := trained.ends:
        parts[ends.kind].append(_ranked(trained, ends.kind, *ends.find(generator)))
    for kind, own in parts.items():
        if own:
            found = Candidates.concat([part.candidates for part in own])
            yield _ranked(trained, kind, found, np.concatenate([p.first_confidence for p in own]))


def _ranked(trained: Trained, kind: Kind, found: Candidates, first: Floats) -> Ranked:
    confidence = trained.corrected(found, first)
    order = np.lexsort((-found.features[:, PRIOR], -confidence))
    return Ranked(kind, found, confidence, first).take(order)
