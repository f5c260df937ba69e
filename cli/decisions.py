"""`accept`, `reject`, `undo` and `decisions`."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import kgcomplete
from kgcomplete.data.plural import counted
from kgcomplete.errors import ConflictError, InputError

from . import options, output

if TYPE_CHECKING:
    import pandas as pd

_PREVIEWED = 5
_HINTS = {
    "key": "Give it with --key.",
    "value": "Give it with --value.",
    "properties": "Give it with --set.",
}
by = click.option(
    "--by", metavar="NAME", envvar="KGCOMPLETE_BY", help="Who decides. By default, your login name."
)


def _deciding(command: options.Command) -> options.Command:
    ids = click.argument("ids", nargs=-1, metavar="[ID]...")
    return options.together(ids, options.choice, options.yes, options.connection, options.common)(
        command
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
def accept(keys: tuple[str, ...], pairs: tuple[str, ...], **given: Any) -> None:
    """Make suggestions real: by ID, or in bulk by relation and confidence."""
    for pair in pairs:
        if "=" not in pair:
            raise InputError(f"--set takes NAME=VALUE, not {pair!r}.")
    properties = dict(pair.partition("=")[::2] for pair in pairs)
    _decide("Accept", kgcomplete.accept, key=list(keys) or None, properties=properties, **given)


@click.command()
@_deciding
@by
def reject(**given: Any) -> None:
    """Take suggestions out of the queue for good: by ID, or in bulk."""
    _decide("Reject", kgcomplete.reject, **given)


@click.command()
@_deciding
def undo(**given: Any) -> None:
    """Take decisions back, and restore the graph: by ID, or in bulk."""
    _decide("Undo", kgcomplete.undo, **given)


def _decide(
    word: str,
    verb: Callable[..., "pd.DataFrame"],
    ids: tuple[str, ...],
    yes: bool,
    target: options.Target,
    state: Path,
    as_json: bool,
    **given: Any,
) -> None:
    def confirm(found: "pd.DataFrame") -> bool:
        rows: list[Any] = found.sort_values("confidence", ascending=False).to_dict("records")
        lines = output.suggestion_lines(rows, reasons=0)
        if len(lines) > 2 * _PREVIEWED:
            lines[_PREVIEWED:-_PREVIEWED] = ["  …"]
        if not output.interactive():
            output.say(*lines, err=True)
            raise InputError(
                f"This covers {counted(len(rows), 'suggestion')}. To go on, pass --yes."
            )
        return output.confirm(*lines, f"{word} {counted(len(rows), 'suggestion')}?")

    with target.open() as (driver, database), output.progress() as progress:
        shared = {"confirm": None if yes else confirm, "database": database, "progress": progress}
        _report(verb(driver, ids or None, **shared, state=state, **given), as_json)


def outcome_line(row: dict[str, Any]) -> str:
    detail = f" ({row['detail']})" if row["detail"] else ""
    return f"{row['outcome'].capitalize()}: {row['text'] or row['id']}{detail}"


def remark_lines(rows: list[dict[str, Any]]) -> list[str]:
    """What was said of the decisions that were made, where they are too many to list."""
    made = ("accepted", "undone")
    remarks = Counter(row["detail"] for row in rows if row["detail"] and row["outcome"] in made)
    return [f"For {count:,}: {remark}." for remark, count in remarks.most_common(_PREVIEWED)]


def _report(outcomes: "pd.DataFrame", as_json: bool) -> None:
    from kgcomplete.api.frames import records
    from kgcomplete.curation.decide import CONFLICT, FAILURES

    rows = records(outcomes)
    failed = [row for row in rows if row["outcome"] in FAILURES]
    shown = rows if len(rows) <= 2 * _PREVIEWED else failed
    lines = [f"{outcome_line(row)}. {_HINTS.get(row['needs'], '')}".rstrip() for row in shown]
    if shown is failed or not rows:
        lines += remark_lines(rows)
        counts = Counter(row["outcome"] for row in rows)
        lines.append(
            "; ".join(f"{what}: {n:,}" for what, n in counts.items()) or "Nothing was changed."
        )
    output.report(as_json, rows, lines)
    if failed:
        error = ConflictError if any(row["outcome"] == CONFLICT for row in failed) else InputError
        raise click.exceptions.Exit(error.exit_code)


@click.group()
def decisions() -> None:
    """Save the decisions in a graph, or bring them into another."""


@decisions.command("export")
@click.argument("file", type=options.FILE)
@options.connection
@options.common
def save(file: Path, target: options.Target, state: Path, as_json: bool) -> None:
    """Save every decision in FILE, a .jsonl file."""
    with target.open() as (driver, database):
        count = len(kgcomplete.decisions(driver, out=file, database=database))
    output.report(as_json, {"decisions": count}, [f"Saved {counted(count, 'decision')} in {file}."])


@decisions.command("import")
@click.argument("file", type=options.FILE)
@options.connection
@options.common
def restore(file: Path, target: options.Target, state: Path, as_json: bool) -> None:
    """Record the decisions in FILE, and make the accepted facts that the graph lacks."""
    with target.open() as (driver, database), output.progress() as progress:
        _report(
            kgcomplete.import_decisions(
                driver, file, database=database, state=state, progress=progress
            ),
            as_json,
        )
