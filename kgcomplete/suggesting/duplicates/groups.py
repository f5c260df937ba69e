"""Makes pairs consistent: if A is B and B is C, then A is C, and about as surely."""

from collections.abc import Iterator

import numpy as np
from scipy.cluster.hierarchy import cophenet, linkage

from kgcomplete.data.arrays import Floats, Ints, runs
from kgcomplete.data.same_as import components

LARGEST = 200
"""A group has at most so many nodes, since each two of them make a suggestion."""
_LINKED = (0.3, 0.6, 0.9)
"""Pairs at least so likely are weighed together. The next is tried if that joins too many."""
_APART = 1e6  # A distance that no average can bridge.


def neighbourhoods(firsts: Ints, seconds: Ints, chances: Floats, size: int) -> list[Ints]:
    """Sets of three or more records that may hold a group, each in order."""
    found, waiting = list[Ints](), np.ones(size, bool)
    for least in _LINKED:
        kept = (chances >= least) & waiting[firsts] & waiting[seconds]
        numbers = components(firsts[kept], seconds[kept], size)
        sizes = np.bincount(numbers)[numbers]
        waiting = sizes > (LARGEST if least < _LINKED[-1] else size)
        rows = np.flatnonzero((sizes > 2) & ~waiting)
        for _, at in runs(numbers[rows]):
            found += np.array_split(rows[at], -(-len(at) // LARGEST))
    return found


def all_pairs(sets: list[Ints]) -> tuple[Ints, Ints]:
    pairs = [rows[np.stack(np.triu_indices(len(rows), 1))] for rows in sets]
    firsts, seconds = np.hstack([np.zeros((2, 0), np.int64), *pairs])
    return firsts, seconds


def consistent(sets: list[Ints], chances: Floats) -> Floats:
    """For `all_pairs`: the mean chance between the two groups whose joining joins each pair.

    This is average-linkage clustering, so a cut at any confidence gives whole groups. A chance of
    exactly 0 keeps two records apart, whatever else speaks for their groups.
    """

    def each() -> Iterator[Floats]:
        ends = np.cumsum([len(rows) * (len(rows) - 1) // 2 for rows in sets])
        for own in np.split(chances, ends[:-1]) if sets else ():
            distances = np.where(own == 0, _APART, 1 - own)
            yield (1 - cophenet(linkage(distances, "average"))).clip(0)

    return np.concatenate([np.zeros(0), *each()])
