"""The library never prints: long work reports to a callback."""

from collections.abc import Callable, Iterator

Progress = Callable[[str, int, int], None]
"""Called with a task's name, the units done and the units in all. Done equals all at the end."""


def silent(task: str, done: int, total: int) -> None:
    """Ignore progress."""


def chunks(total: int, size: int, task: str = "", progress: Progress = silent) -> Iterator[slice]:
    """Cover `range(total)` in slices of `size`, and report each one once it is done."""
    for start in range(0, total, size):
        progress(task, start, total)
        yield slice(start, min(start + size, total))
    if total:
        progress(task, total, total)
