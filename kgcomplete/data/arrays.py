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

Records = np.ndarray
"""A structured array. Kernels read its fields as attributes."""

_BLOCK = 16_384  # Hashes that stay in the processor's cache.
_UNCACHED = 300_000
"""Searches in an array of more numbers miss the processor's cache, unless they come in order."""


def offsets_of(sizes: ArrayLike) -> Ints:
    """Where each of several consecutive runs starts, and where the last one ends."""
    offsets = np.zeros(np.size(sizes) + 1, np.int64)
    np.cumsum(sizes, dtype=np.int64, out=offsets[1:])
    return offsets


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


def distinct(values: NDArray[Any]) -> NDArray[Any]:
    """The values that occur, in order. `np.unique` hashes them, which is up to 50 times slower."""
    ordered = np.sort(values, axis=None)
    return ordered[run_starts(ordered)]


def run_starts(ordered: NDArray[Any]) -> Mask:
    """Whether each element differs from the one before it."""
    starts = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return starts


def distinct_pairs(firsts: Ints, seconds: Ints) -> tuple[Ints, Ints]:
    """The pairs that occur, in order. Both numbers are from 0 up to 2**31."""
    pairs = distinct(firsts.astype(np.int64) << 32 | seconds)
    return pairs >> 32, pairs & 0xFFFFFFFF


def find(haystack: NDArray[Any], needles: NDArray[Any]) -> Ints:
    """The index of each needle in a sorted array, or -1."""
    if not len(haystack):
        return np.full(needles.shape, -1)
    if min(len(haystack), needles.size) < _UNCACHED:
        at = np.searchsorted(haystack, needles)
    else:
        at, order = np.empty(needles.shape, np.int64), np.argsort(needles, axis=None)
        at.flat[order] = np.searchsorted(haystack, needles.ravel()[order])
    at = np.minimum(at, len(haystack) - 1)
    return np.where(haystack[at] == needles, at, -1)


def among(values: ArrayLike, pool: ArrayLike) -> Mask:
    """`np.isin`, which is quick for small numbers, but for hashes calls `np.unique`."""
    values = np.asarray(values)
    if values.dtype != np.uint64:
        return np.isin(values, pool)
    return find(np.sort(np.asarray(pool, np.uint64), axis=None), values) >= 0


def hash_texts(texts: Iterable[str]) -> Hashes:
    """A 64-bit hash of each text."""
    digests = b"".join(blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(digests, "<u8").astype(np.uint64)


def mix(first: NDArray[Any], *others: NDArray[Any] | int) -> Hashes:
    """Hash integers element by element, in an order-sensitive way (the SplitMix64 finaliser)."""
    state = np.zeros(np.broadcast(first, 0, *others).shape or 1, np.uint64)
    flat = state.reshape(-1)
    for part in (first, *others):
        np.add(state, np.asarray(part), out=state, dtype=np.uint64, casting="unsafe")
        for start in range(0, len(flat), _BLOCK):
            block = flat[start : start + _BLOCK]
            block += 0x9E3779B97F4A7C15
            block ^= block >> 30
            block *= 0xBF58476D1CE4E5B9
            block ^= block >> 27
            block *= 0x94D049BB133111EB
            block ^= block >> 31
    return state


def coin(hashes: Hashes, purpose: str) -> Floats:
    """A number in [0, 1) for each hash. Different purposes give independent numbers."""
    return (mix(hashes, hash_texts([purpose])) >> np.uint64(11)) / 2.0**53
