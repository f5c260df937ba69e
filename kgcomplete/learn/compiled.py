"""Decorators for loops that numba compiles, and the helpers that many of those loops share.

numba counts references to arrays, atomically. In a hot loop, index whole arrays or take records:
a slice costs a count, and so does an array passed to a helper that is too long to be inlined.
"""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import njit
from numba.extending import register_jitable

from kgcomplete.data.arrays import Ints

_OPTIONS = {"fastmath": True, "error_model": "numpy"}  # No check for division by zero.
_SOURCES = map(Path.read_bytes, sorted(Path(__file__).parents[1].rglob("*.py")))
_HELPERS = f"{zlib.crc32(b''.join(each for each in _SOURCES if b'@helper' in each)):x}"


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Called from Python. Runs without the GIL, and is cached on disk."""
    # numba watches only the kernel's own file, and fails on a cache that names a type since moved.
    function.__qualname__ += f"_{_HELPERS}"
    return njit(cache=True, nogil=True, **_OPTIONS)(function)  # type: ignore[no-any-return]


def helper[F: Callable[..., Any]](function: F) -> F:
    """Compiled into the kernels that call it. Called from Python, it is plain Python."""
    return register_jitable(**_OPTIONS)(function)  # type: ignore[no-any-return]


@helper
def search(values: Ints, first: int, count: int, wanted: int) -> int:
    """Binary search of a sorted stretch of an array: the value's index, or -1."""
    if count == 0:
        return -1
    while count > 1:
        half = count >> 1
        first += half * (values[first + half] <= wanted)
        count -= half
    return first if values[first] == wanted else -1


@helper
def spaced(number: int, taken: int, count: int) -> int:
    """Where each item of an evenly spaced sample lies among `count` items."""
    return number if taken == count else number * count // taken
