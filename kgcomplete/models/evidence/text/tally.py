"""Adds up weighted votes for each query, and keeps the entities with the most."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kgcomplete.data.arrays import Floats, Ints, Mask, offsets_of
from kgcomplete.learn.compiled import helper, kernel, spaced
from kgcomplete.models.evidence.walks import Scratch, take_best


class Ranked(NamedTuple):
    """A row of entities for each query, best first and padded with -1, and their scores."""

    entities: Ints
    scores: Floats

    @classmethod
    def concat(cls, parts: Sequence[Ranked]) -> Ranked:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def part(self, rows: slice) -> Ranked:
        return Ranked(self.entities[rows], self.scores[rows])


class Ballots(NamedTuple):
    """Ballot b votes with `weights[b]` for the `counts[b]` of `entities` from `firsts[b]` on.

    Query q has the ballots from `offsets[q]` up to the next. If there are `shares`, they weigh
    each of `entities` too. Of a ballot with more than `most` entities, a sample counts.
    """

    offsets: Ints
    firsts: Ints
    counts: Ints
    weights: Floats
    entities: Ints
    shares: Floats
    most: int

    @classmethod
    def of(
        cls,
        size: int,
        queries: Ints,
        ranges: tuple[Ints, Ints],
        weights: Floats,
        entities: Ints,
        most: int,
        shares: Floats | None = None,
    ) -> Ballots:
        """For `size` queries. `queries` has each ballot's, in order."""
        firsts, counts = (each.astype(np.int64) for each in ranges)
        shares = np.zeros(0, np.float32) if shares is None else shares
        offsets = offsets_of(np.bincount(queries, minlength=size))
        return cls(offsets, firsts, counts, weights.astype(np.float32), entities, shares, most)


class Eligible(NamedTuple):
    """Query q takes the label sets that are true in `allowed[q]`, less its stretch of `barred`."""

    label_sets: Ints
    allowed: Mask
    barred: Ints
    offsets: Ints


def winners(ballots: Ballots, eligible: Eligible, count: int, scratch: Scratch) -> Ranked:
    shape = len(ballots.offsets) - 1, count
    ranked = Ranked(np.full(shape, -1), np.zeros(shape, np.float32))
    _elect(ballots, eligible, scratch.totals, scratch.touched, ranked)
    return ranked


@helper
def add_votes(ballots: Ballots, query: int, totals: Floats, touched: Ints) -> int:
    """Add a query's votes to the `totals`. Returns how many entities it listed in `touched`."""
    (offsets, firsts, counts, weights, entities, shares, most), n_touched = ballots, 0
    for ballot in range(offsets[query], offsets[query + 1]):
        taken = min(counts[ballot], most)
        for number in range(taken):
            at = firsts[ballot] + spaced(number, taken, counts[ballot])
            touched[n_touched] = entities[at]
            n_touched += totals[entities[at]] == 0
            totals[entities[at]] += weights[ballot] * (shares[at] if len(shares) else 1) + 1e-12
    return n_touched


@kernel
def _elect(
    ballots: Ballots, eligible: Eligible, totals: Floats, touched: Ints, out: Ranked
) -> None:
    label_sets, allowed, barred, offsets = eligible
    for query in range(len(allowed)):
        n_touched = add_votes(ballots, query, totals, touched)
        for number in range(n_touched):
            totals[touched[number]] *= allowed[query, label_sets[touched[number]]]
        for at in range(offsets[query], offsets[query + 1]):
            totals[barred[at]] = 0
        take_best(totals, touched, n_touched, out.entities[query], out.scores[query])
