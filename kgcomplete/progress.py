"""The library never prints: long work reports to a callback, and events go to a logger."""

import logging
from collections.abc import Callable, Iterator

Progress = Callable[[str, int, int], None]
"""Called with a task's name, the units done and the units in all. Done equals all at the end."""


_LOGGER = logging.getLogger("kgcomplete")
_LOGGER.addHandler(logging.NullHandler())


def log(event: str, message: str, level: int = logging.INFO, **fields: object) -> None:
    """The record's `fields` has the event's name and its data."""
    _LOGGER.log(level, "%s", message, extra={"fields": {"event": event, **fields}})


def silent(task: str, done: int, total: int) -> None:
    """Ignore progress."""


def chunks(total: int, size: int, task: str = "", progress: Progress = silent) -> Iterator[slice]:
    """Cover `range(total)` in slices of `size`, and report each one once it is done."""
    for start in range(0, total, size):
        progress(task, start, total)
        yield slice(start, min(start + size, total))
    if total:
        progress(task, total, total)
