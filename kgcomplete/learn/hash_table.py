"""Open-addressing tables for kernels: records with a `hash`, never 0, and a `number`."""

import numpy as np
from numpy.typing import DTypeLike

from kgcomplete.data.arrays import Ints, Records
from kgcomplete.learn.compiled import helper, kernel

KEY = [("hash", "i8"), ("number", "i4")]


def table_of(hashes: Ints, entry: DTypeLike = KEY) -> tuple[Records, Ints]:
    """A table in which each hash has its index as its number, and where each hash lies in it."""
    table = np.zeros(2 << len(hashes).bit_length(), np.dtype(entry, align=True))
    places = np.empty(len(hashes), np.int64)
    _insert(table, hashes, places)
    return table, places


@helper
def locate(table: Records, wanted: int) -> int:
    """Where a hash is in the table, or the empty place where it would go."""
    mask = len(table) - 1
    at = (wanted >> 24) & mask
    while table[at].hash != wanted and table[at].hash != 0:
        at = (at + 1) & mask
    return at


@kernel
def _insert(table: Records, hashes: Ints, places: Ints) -> None:
    for number in range(len(hashes)):
        places[number] = locate(table, hashes[number])
        table[places[number]].hash, table[places[number]].number = hashes[number], number
