"""`load` and `purge`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

import kgcomplete

from . import options, output


@click.command()
@click.argument("files", nargs=-1, required=True, type=options.FILE)
@options.naming
@options.columns
@options.connection
@options.common
def load(
    files: tuple[Path, ...],
    names: Path | None,
    label: str,
    target: options.Target,
    state: Path,
    as_json: bool,
    **columns: Any,
) -> None:
    """Load FILES: statement files, or tables with a header. Loading again adds nothing."""
    with target.open() as (driver, database), output.progress() as progress:
        loaded = kgcomplete.load(
            driver, files, names=names, label=label, database=database, progress=progress, **columns
        )
    line = "Loaded {statements:,} statements on {nodes:,} nodes; {created:,} were new."
    output.report(as_json, asdict(loaded), [line.format(**asdict(loaded))])


@click.command()
@options.yes
@options.connection
@options.common
def purge(yes: bool, target: options.Target, state: Path, as_json: bool) -> None:
    """Remove our suggestions, records and indexes. Loaded data and accepted facts stay."""

    def may_drop(decided: int) -> bool:
        question = f"Accepted or rejected suggestions: {decided:,}. Drop those decisions too?"
        return yes or (output.interactive() and output.confirm(question))

    with target.open() as (driver, database), output.progress() as progress:
        purged = kgcomplete.purge(
            driver, drop_decisions=may_drop, database=database, state=state, progress=progress
        )
    counts = "; ".join(f"{what}: {count:,}" for what, count in asdict(purged).items())
    output.report(as_json, asdict(purged), [f"Removed {counts}."])
