"""`evaluate` and `slices`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import click

import kgcomplete
from kgcomplete.config.models import MODELS
from kgcomplete.config.settings import STUDIED_SLICES, TASKS
lazy from kgcomplete.api.frames import records

from . import options, output
from .options import Target
from .output import Result

_HELD_CONSTANT = [name for name in MODELS["ntn"].option_names if name != "slices"]


@click.command()
@click.argument("folder", type=options.FILE, metavar="DIR")
@click.option("--task", type=click.Choice(TASKS), default="entity", help="What to measure.")
@click.option(
    "--join-valid/--no-join-valid",
    default=True,
    help="Whether valid joins the graph after fitting, for the ranking tasks.",
)
@options.settings("seed", "device", "time_budget", *options.MODEL, reads_config=False)
@options.common
def evaluate(state: Path, **given: Any) -> Result:
    """Train on a folder of train, valid and test files, and report metrics."""
    report = output.call(kgcomplete.evaluate, **given)
    return Result(report, list(_lines(report)))


@click.command()
@click.argument("sources", nargs=-1, type=options.FILE, metavar="[DIR | FILE...]")
@click.option("--min-slices", type=int, default=STUDIED_SLICES[0], help="The first count to try.")
@click.option("--max-slices", type=int, default=STUDIED_SLICES[-1], help="The last count to try.")
@options.file("--plot", "Where the plot goes, as .png, .svg or .pdf.", default="slices.png")
@options.file("--names", "Display names, for FILES.")
@options.columns
@options.settings("seed", "device", *_HELD_CONSTANT, model="ntn")
@options.connection
def slices(
    sources: tuple[Path, ...], min_slices: int, max_slices: int, target: Target, **given: Any
) -> Result:
    """Find how many slices suit the NTN: on the graph, an evaluate folder or statement files."""
    verb = partial(kgcomplete.slices, counts=range(min_slices, max_slices + 1), **given)
    source, plot = sources[0] if len(sources) == 1 else sources, given["plot"]
    rows = records(output.call(verb, source) if sources else target.call(verb))
    best = next(row["slices"] for row in rows if row["best"])
    table = [
        [name, *(format(row[column], form) for row in rows)]
        for name, column, form in (
            ("slices", "slices", "d"),
            ("parameters", "parameters", ","),
            ("of them per relation", "parameters_per_relation", ","),
            ("seconds", "train_seconds", ".0f"),
            ("valid accuracy", "valid_accuracy", ".3f"),
            ("test accuracy", "accuracy", ".3f"),
        )
    ] + [
        [f"  {name}", *(f"{row['accuracy_by_relation'][name]:.3f}" for row in rows)]
        for name in rows[0]["accuracy_by_relation"]
    ]
    lines = [*output.table_lines(table), f"Best on valid: {best} slices. The plot is in {plot}."]
    return Result({"best": best, "plot": str(plot), "trials": rows}, lines)


def _lines(report: dict[str, Any], indent: str = "") -> Iterator[str]:
    for name, value in report.items():
        if isinstance(value, dict):
            yield f"{indent}{name}"
            yield from _lines(value, indent + "  ")
        else:
            yield f"{indent + name:<30} {f'{value:.3f}' if isinstance(value, float) else value}"
