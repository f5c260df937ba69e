"""From columns of property values, as the server sends them, to entity numbers."""

from itertools import chain
from typing import Any

import numpy as np

from kgcomplete.data.arrays import Ints
from kgcomplete.data.builder import SnapshotBuilder
from kgcomplete.data.terms import Value, node_term

Column = list[Any]
"""Plain values of one type, or a list of any values in each cell."""


def is_key(column: Column | None) -> bool:
    return column is not None and type(column[0]) in (str, int)


def numbered(
    column: Column, builder: SnapshotBuilder, label: str | None = None
) -> tuple[Ints, Ints]:
    """For each value: its cell and its number. With a label, it may be the id of a loaded node."""

    def number_of(value: Value) -> int:
        node = label and builder.entities.get(node_term(label, {"id": value}))
        return node if isinstance(node, int) else builder.value(value)

    cells = np.arange(len(column))
    if is_key(column):
        if not label:
            return cells, builder.values(column)
        known = {value: number_of(value) for value in set(column)}
        return cells, np.fromiter(map(known.__getitem__, column), np.int64, len(column))
    if type(column[0]) is list:
        cells, column = cells.repeat(list(map(len, column))), list(chain.from_iterable(column))
    elif type(column[0]) is float:
        cells = np.flatnonzero(~np.isnan(column))
        column = [column[cell] for cell in cells.tolist()]
    return cells, np.fromiter(map(number_of, column), np.int64, len(column))
