"""Decorators for loops that numba compiles.

numba counts references to arrays, atomically. In a hot loop, index whole arrays or take records:
a slice costs a count, and so does an array passed to a helper that is too long to be inlined.
"""

from collections.abc import Callable
from typing import Any

from numba import njit
from numba.extending import register_jitable

_OPTIONS = {"fastmath": True, "error_model": "numpy"}  # No check for division by zero.


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Called from Python. Runs without the GIL, and is cached on disk until its file changes."""
    return njit(cache=True, nogil=True, **_OPTIONS)(function)  # type: ignore[no-any-return]


def helper[F: Callable[..., Any]](function: F) -> F:
    """Compiled into the kernels that call it. Called from Python, it is plain Python."""
    return register_jitable(**_OPTIONS)(function)  # type: ignore[no-any-return]
