"""`ask` and `audit`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

import kgcomplete
lazy from kgcomplete.api.frames import records

from . import options, output
from .options import Target
from .output import Result


@click.command()
@click.argument("head")
@click.argument("relation")
@click.argument("tail")
@click.argument("qualifiers", nargs=-1, metavar="[KEY=VALUE]...")
@click.option("--limit", type=click.IntRange(1), default=10, help="The most answers to show.")
@options.settings("device")
@options.common
def ask(qualifiers: tuple[str, ...], **given: Any) -> Result:
    """Fill in the element given as '?', or say how likely a statement is."""
    for text in qualifiers:
        if "=" not in text:
            raise click.UsageError(f"A qualifier is written KEY=VALUE, not {text!r}.")
    pairs = [text.partition("=")[::2] for text in qualifiers]
    rows = records(output.call(kgcomplete.ask, qualifiers=pairs, **given))
    shown = [
        row
        | {
            "confidence": row["probability"],
            "text": row["answer"] + " (in the graph)" * row["known"] + _scores(row),
        }
        for row in rows
    ]
    return Result(rows, output.suggestion_lines(shown) or ["Nothing fits."])


def _scores(row: dict[str, Any]) -> str:
    names = [name for name in ("validity", "compatibility") if row.get(name) is not None]
    return f"  [{', '.join(f'{name} {row[name]:.2f}' for name in names)}]" if names else ""


@click.command()
@click.argument("files", nargs=-1, type=options.FILE)
@click.option("--limit", type=click.IntRange(1), default=100, help="The most statements to list.")
@options.out
@options.reading
@options.settings("seed", "device", *options.MODEL)
@options.connection
def audit(files: tuple[Path, ...], target: Target, **given: Any) -> Result:
    """List the statements that look wrong, in the graph or in FILES. Writes nothing to Neo4j."""
    verb = partial(kgcomplete.audit, **given)
    rows = records(output.call(verb, files) if files else target.call(verb))
    return Result(rows, ["  doubt", *(f"  {row['doubt']:.2f}   {row['text']}" for row in rows)])
