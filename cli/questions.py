"""`ask` and `audit`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

import kgcomplete
from kgcomplete.config.settings import Settings

from . import options, output


@click.command()
@click.argument("head")
@click.argument("relation")
@click.argument("tail")
@click.argument("qualifiers", nargs=-1, metavar="[KEY=VALUE]...")
@click.option("--limit", type=click.IntRange(1), default=10, help="The most answers to show.")
@options.settings("device")
@options.common
def ask(
    head: str,
    relation: str,
    tail: str,
    qualifiers: tuple[str, ...],
    limit: int,
    settings: Settings,
    state: Path,
    as_json: bool,
) -> None:
    """Fill in the element given as '?', or say how likely a statement is."""
    for text in qualifiers:
        if "=" not in text:
            raise click.UsageError(f"A qualifier is written KEY=VALUE, not {text!r}.")
    pairs = [text.partition("=")[::2] for text in qualifiers]
    with output.progress() as progress:
        frame = kgcomplete.ask(
            head, relation, tail, pairs, settings, limit=limit, state=state, progress=progress
        )
    from kgcomplete.api.frames import records

    rows = records(frame)
    shown = [
        row
        | {
            "confidence": row["probability"],
            "text": row["answer"] + " (in the graph)" * row["known"] + _scores(row),
        }
        for row in rows
    ]
    output.report(as_json, rows, output.suggestion_lines(shown) or ["Nothing fits."])


def _scores(row: dict[str, Any]) -> str:
    names = [name for name in ("validity", "compatibility") if row.get(name) is not None]
    return f"  [{', '.join(f'{name} {row[name]:.2f}' for name in names)}]" if names else ""


@click.command()
@click.argument("files", nargs=-1, type=options.FILE)
@click.option("--limit", type=click.IntRange(1), default=100, help="The most statements to list.")
@click.option(
    "--out",
    type=options.FILE,
    metavar="FILE",
    help="Also save them as .csv, .tsv, .parquet or .jsonl.",
)
@options.naming
@options.columns
@options.settings("seed", "device", *options.MODEL)
@options.connection
@options.common
def audit(
    files: tuple[Path, ...],
    limit: int,
    out: Path | None,
    names: Path | None,
    label: str,
    settings: Settings,
    target: options.Target,
    state: Path,
    as_json: bool,
    **columns: Any,
) -> None:
    """List the statements that look wrong, in the graph or in FILES. Writes nothing to Neo4j."""
    from kgcomplete.api.frames import records

    with (
        nullcontext((files, None)) if files else target.open() as (source, database),
        output.progress() as progress,
    ):
        frame = kgcomplete.audit(
            source,
            settings,
            limit=limit,
            out=out,
            names=names,
            label=label,
            database=database,
            progress=progress,
            **columns,
        )
    rows = records(frame)
    output.report(
        as_json, rows, ["  doubt", *(f"  {row['doubt']:.2f}   {row['text']}" for row in rows)]
    )
