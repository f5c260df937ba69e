"""`load` and `purge`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

import kgcomplete

from . import options, output
from .options import Target
from .output import Result


@click.command()
@click.argument("files", nargs=-1, required=True, type=options.FILE)
@options.reading
@options.connection
def load(files: tuple[Path, ...], target: Target, **reading: Any) -> Result:
    """Load FILES: statement files, or tables with a header. Loading again adds nothing."""
    loaded = asdict(target.call(kgcomplete.load, files, **reading))
    line = "Loaded {statements:,} statements on {nodes:,} nodes; {created:,} were new."
    return Result(loaded, [line.format_map(loaded)])


@click.command()
@options.yes
@options.connection
def purge(yes: bool, target: Target) -> Result:
    """Remove our suggestions, records and indexes. Loaded data and accepted facts stay."""

    def may_drop(decided: int) -> bool:
        question = f"Accepted or rejected suggestions: {decided:,}. Drop those decisions too?"
        return yes or (output.interactive() and output.confirm(question))

    purged = asdict(target.call(kgcomplete.purge, drop_decisions=may_drop, state=target.state))
    counts = "; ".join(f"{what}: {count:,}" for what, count in purged.items())
    return Result(purged, [f"Removed {counts}."])
