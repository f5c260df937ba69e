"""Nodes that share a trait tend to share a value. Each trait votes for those of its nodes."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from kgcomplete.data.arrays import Floats, Ints, Mask, mix
from kgcomplete.suggesting.nodes.traits import Matrix, Sort, Traits

SORTS = (
    (Sort.ROLE,),
    (Sort.NEIGHBOUR,),
    (Sort.NEIGHBOUR_VALUE,),
    (Sort.VALUE, Sort.NEAR, Sort.SET),
    (Sort.LABEL,),
    (Sort.WORD,),
)
"""Each of these has its votes added up apart."""
_LEAST_SHARE = 0.02  # So that a trait votes for at most 50 values.
_POWER = 8  # The norm that stands in for the highest vote, which no matrix product gives.
_LEAST_PRIOR, _MOST_PRIOR = 0.05, 5


class Votes:
    """Counted on the nodes whose values are known.

    A trait's share for a value is smoothed by a prior, in nodes. That is small where two nodes
    with the same trait nearly always agree, as with a city and its country, so that one will do.
    """

    def __init__(self, holders: Matrix, answers: Matrix, channels: Ints) -> None:
        """`holders` has a row for each trait, and `answers` one for each node that is known."""
        self.counts = counts = (holders @ answers).tocsr()
        self.sizes = sizes = holders @ (np.diff(answers.indptr) > 0).astype(np.float32)
        traits = np.repeat(np.arange(len(sizes)), np.diff(counts.indptr))
        agreeing = np.bincount(traits, counts.data * (counts.data - 1), len(sizes))
        pairs = np.bincount(traits, counts.data, len(sizes)) * (sizes - 1)
        is_shared = pairs > 0
        agreement = np.bincount(channels, agreeing / np.maximum(pairs, 1), len(channels))
        agreement = (agreement + 0.5) / (np.bincount(channels, is_shared, len(channels)) + 2)
        usual = answers.sum(axis=0) / max(answers.sum(), 1)
        by_chance = float(usual @ usual)
        beyond = ((agreement - by_chance) / (1 - by_chance + 1e-6)).clip(1e-3, 1)
        priors = (1 / beyond - 1).clip(_LEAST_PRIOR, _MOST_PRIOR)[channels]
        self.shares = counts.copy()
        self.shares.data = (counts.data / (sizes + priors)[traits]).astype(np.float32)
        self.shares.data *= self.shares.data >= _LEAST_SHARE
        self.shares.eliminate_zeros()
        self._powers = self.shares.power(_POWER)
        rarity = np.log1p(np.count_nonzero(np.diff(answers.indptr)) / (sizes + 1))
        self._weights: Floats = (rarity * sizes / (sizes + priors)).astype(np.float32)

    def of(self, rows: Matrix) -> tuple[Matrix, Matrix]:
        """For rows of traits: about each value's highest share, and its weighted mean share."""
        highest = (rows @ self._powers).power(1 / _POWER).minimum(1)
        weighed = rows.multiply(self._weights).tocsr()
        return highest, sparse.diags_array(1 / (weighed.sum(axis=1) + 1e-3)) @ weighed @ self.shares


def channels_of(traits: Traits) -> Ints:
    """Traits of one sort, role and key are about equally reliable."""
    roles = np.where(traits.are(Sort.WORD), 0, traits.roles)
    hashes = mix(traits.sorts, roles, traits.keys)[: len(roles)]
    return np.unique(hashes, return_inverse=True)[1]


def by_sort(traits: Traits) -> Iterator[Mask]:
    return (traits.are(*sorts) for sorts in SORTS)
