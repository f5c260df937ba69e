"""The pairs that are worth comparing: each record with those that share its rarest terms."""

import numpy as np

from kgcomplete.data.arrays import Floats, Ints, distinct_pairs
from kgcomplete.learn.compiled import kernel
from kgcomplete.learn.runtime import in_threads
from kgcomplete.progress import chunks
from kgcomplete.suggesting.duplicates.records import Records

_ALL_POSTINGS, _LEAST_POSTINGS, _MOST_POSTINGS = 600_000_000, 400, 4000
"""What is read over all records, and for each. So the time grows no faster than their number."""
_ALL_PAIRS, _LEAST_NEAREST, _MOST_NEAREST = 3_000_000, 3, 12
_REST = 0.6  # The weight of all else, where that of the name is 1.


def candidate_pairs(records: Records, sources: Ints | None = None) -> tuple[Ints, Ints]:
    """Given each record's source, only pairs across those."""
    vectors = (records.spellings + _REST * records.rest).tocsr()
    postings, size = vectors.T.tocsr(), len(records)
    budget = int(np.clip(_ALL_POSTINGS // size, _LEAST_POSTINGS, _MOST_POSTINGS))
    nearest = np.full((size, int(np.clip(_ALL_PAIRS // size, _LEAST_NEAREST, _MOST_NEAREST))), -1)
    sources = np.arange(size) if sources is None else sources.astype(np.int64)
    tables = [
        (x.indptr.astype(np.int64), x.indices.astype(np.int32), x.data) for x in (vectors, postings)
    ]
    in_threads(
        lambda part: _search(
            *tables[0], *tables[1], sources, part.start, part.stop, budget, nearest
        ),
        chunks(size, 50_000),
    )
    rows, columns = np.nonzero(nearest >= 0)
    others = nearest[rows, columns]
    return distinct_pairs(np.minimum(rows, others), np.maximum(rows, others))


@kernel
def _search(
    offsets: Ints,
    terms: Ints,
    weights: Floats,
    firsts: Ints,
    holders: Ints,
    shares: Floats,
    sources: Ints,
    start: int,
    stop: int,
    budget: int,
    nearest: Ints,
) -> None:
    """Fill some rows of `nearest` with the records that have the highest partial dot products."""
    sums, touched = np.zeros(len(nearest), np.float32), np.empty(budget, np.int64)
    best, last = np.empty(nearest.shape[1], np.float32), nearest.shape[1] - 1
    for row in range(start, stop):
        own, count, left = terms[offsets[row] : offsets[row + 1]], 0, budget
        for at in np.argsort(firsts[own + 1] - firsts[own]):
            term = own[at]
            left -= firsts[term + 1] - firsts[term]
            if left < 0:
                break
            for posting in range(firsts[term], firsts[term + 1]):
                other = holders[posting]
                touched[count] = other
                count += sums[other] == 0
                sums[other] += weights[offsets[row] + at] * shares[posting] + 1e-9
        best[:] = 0
        for at in range(count):
            other, place = touched[at], last
            if sources[other] != sources[row] and sums[other] > best[last]:
                while place and best[place - 1] < sums[other]:
                    best[place], nearest[row, place] = best[place - 1], nearest[row, place - 1]
                    place -= 1
                best[place], nearest[row, place] = sums[other], other
            sums[other] = 0
