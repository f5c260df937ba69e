"""Loops that are compiled by numba."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile to machine code that runs without the GIL, and keep the result on disk.

    A kernel allocates nothing, so reference counting is off: it slows both compiling and running.
    """
    compiler = numba.njit(
        cache=True,
        nogil=True,
        fastmath=True,
        error_model="numpy",
        no_cfunc_wrapper=True,
        _nrt=False,
    )
    return compiler(function)  # type: ignore[no-any-return]
