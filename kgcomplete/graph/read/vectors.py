"""Fetching the vectors that the scan left on the server, a few nodes at a time."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from neo4j.vector import Vector

from kgcomplete.data import terms
from kgcomplete.data.arrays import Floats, Ints
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import ManagedTransaction
from kgcomplete.graph.read.columns import Column
from kgcomplete.progress import Progress, chunks

WIDEST = 384
"""A longer vector is projected to this length, which keeps its cosines to about 0.05."""
_IDS_A_QUERY = 1000
_EMBEDDING = [terms.plain(terms.unread_term(terms.EMBEDDING))]


def holders_in(ids: list[int], column: Column) -> list[int]:
    """The nodes whose cell stands in for a vector."""
    if type(column[0]) is not list:
        return []
    return [id for id, cell in zip(ids, column, strict=True) if cell == _EMBEDDING]


def fetch(
    transaction: ManagedTransaction, key: str, ids: list[int], progress: Progress
) -> Iterator[tuple[int, Ints, Floats]]:
    """Each length that the vectors have, with their nodes, and unit vectors in half precision."""
    found = defaultdict[int, list[tuple[Ints, Floats]]](list)
    for part in chunks(len(ids), _IDS_A_QUERY, "Exporting vectors", progress):
        by_length = defaultdict[int, dict[int, Any]](dict)
        for id, held in transaction.run(statement("export/node_vectors"), ids=ids[part], key=key):
            if isinstance(held, list | Vector):
                numbers = held.to_numpy() if isinstance(held, Vector) else held
                by_length[len(numbers)][id] = numbers
        for length, own in by_length.items():
            rows = np.array(list(own.values()), np.float64)
            with np.errstate(all="ignore"):  # One of zeros, or with NaN in it, is no vector.
                rows = rows @ _projection(length) if length > WIDEST else rows
                rows /= np.linalg.norm(rows, axis=1, keepdims=True)
            is_sound = np.isfinite(rows).all(1)
            found[length].append((np.array(list(own))[is_sound], rows[is_sound].astype(np.float16)))
    for length in sorted(found):
        yield length, *map(np.concatenate, zip(*found.pop(length), strict=True))  # type: ignore[misc]


@cache
def _projection(length: int) -> Floats:
    """Random orthogonal axes, the same in every run."""
    return np.linalg.qr(np.random.default_rng(length).standard_normal((length, WIDEST))).Q
