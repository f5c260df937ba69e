"""How a process of ours starts and ends."""

import gc
import io
import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from kgcomplete.errors import KgcompleteError, LimitError
from kgcomplete.progress import log

from . import logs


def _terminate(number: int, _: object) -> None:
    """A second signal, such as one passed on by a parent, must not cut off the cleaning up."""
    signal.signal(number, signal.SIG_IGN)
    sys.exit(128 + number)


def _raise_later(unraisable: "sys.UnraisableHookArgs") -> None:
    """Python drops what a signal raises in a callback from C, such as numba's while it compiles.

    So a request to stop is raised again, at the next call after that callback.
    """
    stop = unraisable.exc_value
    if not isinstance(stop, SystemExit | KeyboardInterrupt):
        sys.__unraisablehook__(unraisable)
        return

    def at_next_call(_: object, event: str, __: object) -> None:
        if event in ("call", "c_call"):
            raise stop  # This also removes the profile function.

    sys.setprofile(at_next_call)


@contextmanager
def running() -> Iterator[None]:
    """SIGTERM unwinds like Ctrl-C. An error becomes one line and an exit code."""
    # Idle torch threads spin by default, which slows training many times over on a busy machine.
    os.environ.setdefault("GOMP_SPINCOUNT", "20000")
    gc.set_threshold(100_000)  # An export makes millions of objects, and no cycles.
    logs.configure()
    signal.signal(signal.SIGTERM, _terminate)
    sys.unraisablehook = _raise_later
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        try:
            yield
        except MemoryError:
            raise LimitError("Ran out of memory. Read less of the graph, or add more.") from None
    except KgcompleteError as error:
        log("error", str(error), logging.ERROR, exit_code=error.exit_code)
        sys.exit(error.exit_code)
