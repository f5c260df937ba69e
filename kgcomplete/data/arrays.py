"""Small numpy tools: ragged arrays and hashes that are the same in every process."""

from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Hashes = NDArray[np.uint64]


def offsets_of(sizes: ArrayLike) -> Ints:
    """Where each of several consecutive runs starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)]).astype(np.int64)


def spread(starts: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    """Expand ranges. Returns, for every element, the number of its range and its own index."""
    owners = np.repeat(np.arange(len(starts)), sizes)
    return owners, np.arange(len(owners)) + (starts - offsets_of(sizes)[:-1])[owners]


def rank_within(groups: NDArray[Any]) -> Ints:
    """How many earlier elements are in the same group as each element."""
    order = np.argsort(groups, kind="stable")
    ranks = np.empty(len(groups), np.int64)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks


def runs(groups: Ints) -> Iterator[tuple[int, Ints]]:
    """Each value that occurs, in order, with the indexes at which it does."""
    order = np.argsort(groups, kind="stable")
    values, starts = np.unique(groups[order], return_index=True)
    return zip(values.tolist(), np.split(order, starts[1:]), strict=False)


def find(haystack: NDArray[Any], needles: NDArray[Any]) -> Ints:
    """The index of each needle in a sorted array, or -1."""
    if not len(haystack):
        return np.full(needles.shape, -1)
    at = np.minimum(np.searchsorted(haystack, needles), len(haystack) - 1)
    return np.where(haystack[at] == needles, at, -1)


def hash_texts(texts: Iterable[str]) -> Hashes:
    """A 64-bit hash of each text."""
    digests = b"".join(blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(digests, "<u8").astype(np.uint64)


def mix(first: NDArray[Any], *others: NDArray[Any] | int) -> Hashes:
    """Hash integers element by element, in an order-sensitive way (the SplitMix64 finaliser)."""
    state = np.zeros(1, np.uint64)
    for part in (first, *others):
        state = state + np.asarray(part).astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        state ^= state >> np.uint64(31)
    return state


def coin(hashes: Hashes, purpose: str) -> Floats:
    """A number in [0, 1) for each hash. Different purposes give independent numbers."""
    return (mix(hashes, hash_texts([purpose])) >> np.uint64(11)) / 2.0**53
