"""What commands print: results on stdout, progress on stderr."""

import json
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import click
lazy from rich.console import Console
lazy from rich.progress import Progress as Bars

from kgcomplete import launch
from kgcomplete.data.plural import counted, plural
from kgcomplete.progress import Progress, log, silent
lazy from kgcomplete.api.steps import KINDS, statement_kinds

from .logs import as_text, is_json

_QUIET_SECONDS = 2  # A shorter task is not worth a line.


def say(*lines: str, err: bool = False) -> None:
    for line in lines:
        click.echo(as_text(line), err=err)


class Result(NamedTuple):
    """What a command returns: its `value` for --json, and else its `lines`."""

    value: Any
    lines: list[str]
    exit_code: int = 0

    def show(self, as_json: bool) -> None:
        if launch.is_leader() and as_json:
            click.echo(json.dumps(self.value, indent=2))
        elif launch.is_leader():
            say(*self.lines)


def call[T](verb: Callable[..., T], *arguments: Any, **given: Any) -> T:
    """Call the API, and show its progress."""
    with _progress() as progress:
        return verb(*arguments, progress=progress, **given)


def interactive() -> bool:
    return bool(sys.stdin) and sys.stdin.isatty() and sys.stderr.isatty()


def confirm(*lines: str) -> bool:
    """Show all lines but the last, and ask that one."""
    say(*lines[:-1], err=True)
    return click.confirm(as_text(lines[-1]), err=True)


@contextmanager
def _progress() -> Iterator[Progress]:
    """Bars on a terminal. Elsewhere, a line for each task that takes a while."""
    if is_json() or not sys.stderr.isatty() or launch.workers() > 1:
        yield _lines() if launch.is_leader() else silent
        return
    bars = Bars(console=Console(stderr=True), transient=True, redirect_stdout=False)
    bar, shown = bars.add_task(""), ""

    def update(task: str, done: int, total: int) -> None:
        nonlocal shown
        if done >= total:
            bars.stop()
            shown = ""
        elif task != shown:
            bars.reset(bar, description=task, total=total, completed=done)
            bars.start()
            shown = task
        else:
            bars.update(bar, completed=done)

    try:
        yield update
    finally:
        bars.stop()


def _lines() -> Progress:
    started: dict[str, float] = {}

    def update(task: str, done: int, total: int) -> None:
        seconds = time.monotonic() - started.setdefault(task, time.monotonic())
        if done >= total:
            del started[task]
            if seconds >= _QUIET_SECONDS and is_json():
                log("task_finished", f"{task}: {seconds:.0f} s", task=task, seconds=round(seconds))
            elif seconds >= _QUIET_SECONDS:
                say(f"{task}: {seconds:.0f} s", err=True)

    return update


def suggestion_lines(rows: list[dict[str, Any]], reasons: int = 1) -> list[str]:
    lines = []
    for row in rows:
        mark = {True: "right ", False: "wrong "}.get(row.get("right"), "")  # type: ignore[arg-type]
        lines.append(f"  {row['confidence']:.2f} {mark} {row['text']}")
        lines += [f"{'':{10 + len(mark)}}{reason}" for reason in row["reasons"][:reasons]]
    return lines


def gap_lines(rows: list[dict[str, Any]], most: int | None = None) -> list[str]:
    """Rows beyond the `most` are summed up."""
    lines, rest = [], rows[len(rows[:most]) :]
    for row in rows[:most]:
        lines += [row["text"], *([f"  {row['question']}"] if row["question"] else [])]
    if rest:
        lacking, suggested = (sum(row[name] for row in rest) for name in ("lacking", "suggested"))
        lines.append(
            f"{counted(lacking, 'more gap')} in {counted(len(rest), 'slot')}; {suggested:,} "
            "suggested. `kgcomplete gaps` lists them."
        )
    return lines


def kind_counts(kinds: list[str]) -> dict[str, int]:
    """By the plural of each kind's name."""
    return {plural(kind): kinds.count(kind) for kind in KINDS}


def count_line(counts: Mapping[str, int]) -> str:
    shown = (kind for kind in KINDS if counts[plural(kind)] or kind in statement_kinds())
    *others, last = (f"{counts[plural(kind)]:,} {kind}" for kind in shown)
    return f"{', '.join(others)} and {last} suggestions"


def table_lines(rows: list[list[str]]) -> list[str]:
    """The first column aligned to the left, and the others to the right."""
    first, *rest = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([x.ljust(first), *map(str.rjust, ys, rest, strict=True)]) for x, *ys in rows]
