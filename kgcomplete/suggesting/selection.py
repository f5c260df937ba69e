"""Choose the queue from scored candidates: one suggestion for each question, and no flood."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kgcomplete.config.settings import Settings
from kgcomplete.data.arrays import Floats, Ints, Mask, rank_within
from kgcomplete.suggesting.candidates import PRIOR, Candidates
from kgcomplete.suggesting.constraints import Constraints
from kgcomplete.suggesting.generator import CandidateGenerator
from kgcomplete.suggesting.kinds import Kind, statement_kinds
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
    is_gap: Mask
    """Whether it fills a gap that can be seen."""

    def take(self, rows: Ints) -> Ranked:
        columns = self.confidence[rows], self.first_confidence[rows], self.is_gap[rows]
        return Ranked(self.kind, self.candidates.take(rows), *columns)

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
        least = np.array(list(map(settings.least_confidence, predicates)))[relations]
        limits = [
            each.complete * (settings.limit if each.limit is None else each.limit) for each in own
        ]
        most = np.array(limits)[relations]
        is_capped = (rank_within(relations) >= most) & (most < settings.limit)
        allowed = self.take(np.flatnonzero((self.confidence >= least) & ~is_capped))
        return allowed.take(allowed.top(settings.limit))


def rank(trained: Trained, generator: CandidateGenerator) -> Iterator[Ranked]:
    scorer, parts = trained.scorer, defaultdict[Kind, list[tuple[Candidates, Floats, bool]]](list)
    for kind in statement_kinds().values():
        for name in filter(trained.fits.__contains__, kind.searches()):
            found = generator.search(kind, name)
            found = found.take(found.statements.relations < trained.vocabulary.n_predicates)
            found = found.take(~scorer.fills_gap(found, kind)) if len(found) else found
            parts[kind].append((found, scorer.of_search(name, found), False))
    for kind, found, confidence in scorer.filled(generator):
        parts[kind].append((found, confidence, True))
    for kind in filter(parts.__contains__, statement_kinds().values()):
        founds, firsts, are_gaps = zip(*parts[kind], strict=True)
        found, first = Candidates.concat(founds), np.concatenate(firsts)
        confidence, is_gap = (
            trained.corrected(found, first),
            np.repeat(are_gaps, [*map(len, founds)]),
        )
        order = np.lexsort((-found.features[:, PRIOR], -confidence))
        ranked = Ranked(kind, found, confidence, first, is_gap).take(order)
        yield ranked.take(_compatible(ranked, generator.constraints))


def _compatible(ranked: Ranked, constraints: Constraints) -> Ints:
    """A missing end is in a role of another kind's, and has only one candidate."""
    is_end = ~ranked.kind.is_target(ranked.candidates.asked)
    rivals = np.flatnonzero(~is_end)
    kept = constraints.compatible(ranked.candidates.statements.take(rivals), ranked.kind)
    return np.union1d(rivals[kept], np.flatnonzero(is_end))
