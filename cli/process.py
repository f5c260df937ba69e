"""How a process of ours starts and ends."""

import atexit
import gc
import io
import logging
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

from kgcomplete.errors import KgcompleteError, LimitError
from kgcomplete.progress import log

from . import logs

_GRACE_SECONDS = 20  # For a stopped run to record its end and release the lease.


def _terminate(number: int, _: object) -> None:
    """A second signal, such as one passed on by a parent, must not cut off the cleaning up."""
    signal.signal(number, signal.SIG_IGN)
    sys.exit(128 + number)


def _raise_later(unraisable: sys.UnraisableHookArgs) -> None:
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
    atexit.register(gc.freeze)  # A last collection of torch's objects would only delay the exit.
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


def stop_on_signals() -> Event:
    stop = Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        # The interrupted code may hold the event's lock.
        signal.signal(number, lambda *_: Thread(target=stop.set).start())
    return stop


def in_child(log_format: str, job: Callable[[], None], stop: Event) -> None:
    """A process for each run returns its memory, and may crash without ending this one."""
    child = multiprocessing.get_context("spawn").Process(target=_child, args=(log_format, job))
    child.start()
    while child.is_alive() and not stop.is_set():
        child.join(0.2)
    child.terminate()
    child.join(_GRACE_SECONDS)
    child.kill()
    child.join()
    if child.exitcode and child.exitcode < 0 and not stop.is_set():
        log("error", f"The run was killed by signal {-child.exitcode}.", logging.ERROR)


def _child(log_format: str, job: Callable[[], None]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The scheduler passes Ctrl-C on as SIGTERM.
    with running():
        logs.configure(log_format, is_service=True)
        job()
