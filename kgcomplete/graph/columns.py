"""From columns of property values, as the server sends them, to entity numbers."""

from collections.abc import Callable
from itertools import chain
from typing import Any

import numpy as np

from kgcomplete.data.arrays import Ints
from kgcomplete.data.terms import Value

Column = list[Any]
"""Plain values of one type, or a list of any values in each cell."""


def is_key(column: Column | None) -> bool:
    return column is not None and type(column[0]) in (str, int)


def numbered(column: Column, number_of: Callable[[Value], int]) -> tuple[Ints, Ints]:
    """For each value: its cell and its number."""
    cells = np.arange(len(column))
    if is_key(column):
        number_of = {value: number_of(value) for value in set(column)}.__getitem__
    elif type(column[0]) is list:
        cells, column = cells.repeat(list(map(len, column))), list(chain.from_iterable(column))
    elif type(column[0]) is float:
        cells = np.flatnonzero(~np.isnan(column))
        column = [column[cell] for cell in cells.tolist()]
    return cells, np.fromiter(map(number_of, column), np.int64, len(column))
