"""`evaluate` and `slices`."""

from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

import kgcomplete
from kgcomplete.config.models import MODELS
from kgcomplete.config.settings import STUDIED_SLICES, TASKS, Settings

from . import options, output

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
def evaluate(
    folder: Path, task: str, join_valid: bool, settings: Settings, state: Path, as_json: bool
) -> None:
    """Train on a folder of train, valid and test files, and report metrics."""
    with output.progress() as progress:
        report = kgcomplete.evaluate(
            folder, task, settings, join_valid=join_valid, progress=progress
        )
    output.report(as_json, report, list(_lines(report)))


@click.command()
@click.argument("sources", nargs=-1, type=options.FILE, metavar="[DIR | FILE...]")
@click.option("--min-slices", type=int, default=STUDIED_SLICES[0], help="The first count to try.")
@click.option("--max-slices", type=int, default=STUDIED_SLICES[-1], help="The last count to try.")
@click.option(
    "--plot",
    type=options.FILE,
    default="slices.png",
    metavar="FILE",
    help="Where the plot goes, as .png, .svg or .pdf.",
)
@click.option("--names", type=options.FILE, metavar="FILE", help="Display names, for FILES.")
@options.columns
@options.settings("seed", "device", *_HELD_CONSTANT, model="ntn")
@options.connection
@options.common
def slices(
    sources: tuple[Path, ...],
    min_slices: int,
    max_slices: int,
    plot: Path,
    names: Path | None,
    settings: Settings,
    target: options.Target,
    state: Path,
    as_json: bool,
    **columns: Any,
) -> None:
    """Find how many slices suit the NTN: on the graph, an evaluate folder or statement files."""
    from kgcomplete.api.frames import records

    given = sources[0] if len(sources) == 1 else sources
    with (
        nullcontext((given, None)) if sources else target.open() as (source, database),
        output.progress() as progress,
    ):
        frame = kgcomplete.slices(
            source,
            settings,
            counts=range(min_slices, max_slices + 1),
            plot=plot,
            names=names,
            database=database,
            progress=progress,
            **columns,
        )
    rows = records(frame)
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
    output.report(as_json, {"best": best, "plot": str(plot), "trials": rows}, lines)


def _lines(report: dict[str, Any], indent: str = "") -> Iterator[str]:
    for name, value in report.items():
        if isinstance(value, dict):
            yield f"{indent}{name}"
            yield from _lines(value, indent + "  ")
        else:
            yield f"{indent + name:<30} {f'{value:.3f}' if isinstance(value, float) else value}"
