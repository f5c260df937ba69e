"""Decorators for loops that numba compiles.

numba counts references to arrays, atomically. In a hot loop, index whole arrays or take records:
a slice costs a count, and so does an array passed to a helper that is too long to be inlined.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit
from numba.extending import register_jitable

_Function = TypeVar("_Function", bound=Callable[..., Any])

_OPTIONS = {"fastmath": True, "error_model": "numpy"}  # No check for division by zero.


def kernel(function: _Function) -> _Function:
    """Called from Python. Runs without the GIL, and is cached on disk until its own file changes."""
    return njit(cache=True, nogil=True, **_OPTIONS)(function)  # type: ignore[no-any-return]


def helper(function: _Function) -> _Function:
    """Compiled into the kernels that call it. Called from Python, it is plain Python."""
    return register_jitable(**_OPTIONS)(function)  # type: ignore[no-any-return]
