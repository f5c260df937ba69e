"""`accept`, `reject`, `undo` and `decisions`."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click
lazy import pandas as pd

import kgcomplete
from kgcomplete.data.plural import counted
from kgcomplete.errors import ConflictError, InputError
lazy from kgcomplete.api.curation import FAILURES
lazy from kgcomplete.api.frames import records

from . import options, output
from .options import Target
from .output import Result

type Verb = Callable[..., pd.DataFrame]

_PREVIEWED = 5  # At each end of a list, so that it fits a screen.
_FLAGS = {"key": "--key", "value": "--value", "properties": "--set"}
_HINTS = {needs: f"Give it with {flag}." for needs, flag in _FLAGS.items()}
by = click.option(
    "--by", metavar="NAME", envvar="KGCOMPLETE_BY", help="Who decides. By default, your login name."
)


_deciding = options.together(
    click.argument("ids", nargs=-1, metavar="[ID]..."),
    options.choice,
    options.yes,
    options.connection,
)


@click.command()
@_deciding
@by
@click.option(
    "--key", "keys", multiple=True, metavar="[NAME=]KEY", help="The key of a new intermediate node."
)
@click.option("--value", help="The exact value in a suggested range, or else the right answer.")
@click.option(
    "--set", "pairs", multiple=True, metavar="NAME=VALUE", help="A further property of a new fact."
)
def accept(keys: tuple[str, ...], pairs: tuple[str, ...], **given: Any) -> Result:
    """Make suggestions real: by ID, or in bulk by relation and confidence."""
    for pair in pairs:
        if "=" not in pair:
            raise InputError(f"--set takes NAME=VALUE, not {pair!r}.")
    properties = dict(pair.partition("=")[::2] for pair in pairs)
    given |= {"key": list(keys) or None, "properties": properties}
    return _decide("Accept", kgcomplete.accept, **given)


@click.command()
@_deciding
@by
def reject(**given: Any) -> Result:
    """Take suggestions out of the queue for good: by ID, or in bulk."""
    return _decide("Reject", kgcomplete.reject, **given)


@click.command()
@_deciding
def undo(**given: Any) -> Result:
    """Take decisions back, and restore the graph: by ID, or in bulk."""
    return _decide("Undo", kgcomplete.undo, **given)


def _decide(
    word: str, verb: Verb, ids: Sequence[str], yes: bool, target: Target, **given: Any
) -> Result:
    def confirm(found: pd.DataFrame) -> bool:
        rows: list[Any] = found.sort_values("confidence", ascending=False).to_dict("records")
        lines, covered = output.suggestion_lines(rows, reasons=0), counted(len(rows), "suggestion")
        if len(lines) > 2 * _PREVIEWED:
            lines[_PREVIEWED:-_PREVIEWED] = ["  …"]
        if not output.interactive():
            output.say(*lines, err=True)
            raise InputError(f"This covers {covered}. To go on, pass --yes.")
        return output.confirm(*lines, f"{word} {covered}?")

    given |= {"confirm": None if yes else confirm, "state": target.state}
    return _result(target.call(verb, ids or None, **given))


def failures(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [row for row in rows if row["outcome"] in FAILURES]


def outcome_line(row: dict[str, Any]) -> str:
    detail = f" ({row['detail']})" if row["detail"] else ""
    return f"{row['outcome'].capitalize()}: {row['text'] or row['id']}{detail}"


def remark_lines(rows: list[dict[str, Any]]) -> list[str]:
    """What was said of the decisions that were made, where they are too many to list."""
    made = ("accepted", "undone")
    remarks = Counter(row["detail"] for row in rows if row["detail"] and row["outcome"] in made)
    return [f"For {count:,}: {remark}." for remark, count in remarks.most_common(_PREVIEWED)]


def _result(outcomes: pd.DataFrame) -> Result:
    rows = records(outcomes)
    failed = failures(rows)
    shown = rows if len(rows) <= 2 * _PREVIEWED else failed
    lines = [f"{outcome_line(row)}. {_HINTS.get(row['needs'], '')}".rstrip() for row in shown]
    if shown is failed or not rows:
        lines += remark_lines(rows)
        counts = Counter(row["outcome"] for row in rows).items()
        lines.append("; ".join(f"{what}: {n:,}" for what, n in counts) or "Nothing was changed.")
    error = ConflictError if any(row["outcome"] == "conflict" for row in failed) else InputError
    return Result(rows, lines, error.exit_code if failed else 0)


@click.group()
def decisions() -> None:
    """Save the decisions in a graph, or bring them into another."""


@decisions.command("export")
@click.argument("file", type=options.FILE)
@options.connection
def save(file: Path, target: Target) -> Result:
    """Save every decision in FILE, a .jsonl file."""
    with target.open() as (driver, database):
        count = len(kgcomplete.decisions(driver, out=file, database=database))
    return Result({"decisions": count}, [f"Saved {counted(count, 'decision')} in {file}."])


@decisions.command("import")
@click.argument("file", type=options.FILE)
@options.connection
def restore(file: Path, target: Target) -> Result:
    """Record the decisions in FILE, and make the accepted facts that the graph lacks."""
    return _result(target.call(kgcomplete.import_decisions, file, state=target.state))
