"""Which holders are comparable: a decision tree on whether a slot is empty.

An award with no film is honorary, and a living person has no date of death. An absence that the
rest of its holder predicts is no gap, so holders are split wherever a trait clearly predicts one.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from kgcomplete.data.arrays import Floats, Ints, Mask

_DEEPEST = 4  # Conditions: more cannot be read at a glance.
_DOUBT = 0.001
"""The chance that luck alone makes any of the traits look telling."""
_LEAST_ODDS_RATIO = 2.0
"""Among many holders a slight difference is significant, yet it does not explain an absence."""
LEAST_HAVING = 5  # Holders with the slot. Fewer set no norm for the others.


class Leaf(NamedTuple):
    """Some holders, and the traits that they all have, or all lack."""

    rows: Ints
    conditions: list[tuple[int, bool]]


class Traits:
    """A row for each holder, with a 1 for each trait that it has."""

    def __init__(self, matrix: sparse.csr_array[np.float64]) -> None:
        self._by_holder, self._by_trait = matrix, matrix.tocsc()
        self._totals: Floats = matrix.sum(axis=0)

    def leaves(self, has: Mask, is_usable: Mask, is_counted: Mask) -> list[Leaf]:
        """Split the holders by the usable traits. Only those that are counted choose the splits."""
        having = self._count(has & is_counted)
        totals = self._totals - self._count(~is_counted)
        root = Leaf(np.arange(len(has)), [])
        return list(self._split(root, has, is_counted, having * is_usable, totals * is_usable))

    def _count(self, holders: Mask | Ints) -> Floats:
        return np.asarray(self._by_holder[holders].sum(axis=0))

    def _split(
        self, leaf: Leaf, has: Mask, is_counted: Mask, having: Floats, totals: Floats
    ) -> Iterator[Leaf]:
        """`having` and `totals` count, by trait, the leaf's holders with the slot, and all."""
        counted = leaf.rows[is_counted[leaf.rows]]
        trait = None
        if len(leaf.conditions) < _DEEPEST and has[counted].sum() >= LEAST_HAVING:
            trait = _most_telling(having, totals, int(has[counted].sum()), len(counted))
        if trait is None:
            yield leaf
            return
        columns, has_trait = self._by_trait, np.zeros(len(has), bool)
        has_trait[columns.indices[columns.indptr[trait] : columns.indptr[trait + 1]]] = True
        inside = counted[has_trait[counted]]
        within = [self._count(rows) * (totals > 0) for rows in (inside[has[inside]], inside)]
        beyond = [having - within[0], totals - within[1]]
        for side, counts in ((True, within), (False, beyond)):
            rows = leaf.rows[has_trait[leaf.rows] == side]
            branch = Leaf(rows, [*leaf.conditions, (trait, side)])
            yield from self._split(branch, has, is_counted, *counts)


def _most_telling(having: Floats, totals: Floats, all_having: int, size: int) -> int | None:
    """The trait with the highest G statistic, if that passes a Bonferroni bound."""
    traits = np.flatnonzero((totals > 0) & (totals < size))
    if not len(traits):
        return None
    inside = np.stack([having[traits], totals[traits] - having[traits]])
    overall = np.array([[all_having], [size - all_having]])
    outside = overall - inside
    gain = _log_likelihood(inside) + _log_likelihood(outside) - _log_likelihood(overall)
    log_odds = [np.diff(np.log(side + 0.5), axis=0)[0] for side in (inside, outside)]
    gain *= np.abs(log_odds[0] - log_odds[1]) >= np.log(_LEAST_ODDS_RATIO)
    best = gain.argmax()
    return int(traits[best]) if gain[best] > np.log(len(traits) / _DOUBT) else None


def _log_likelihood(counts: Floats) -> Floats:
    """Of each column's two counts, under that column's own shares."""
    return np.asarray(xlogy(counts, counts / counts.sum(0)).sum(0))
