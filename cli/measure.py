"""`evaluate`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

import kgcomplete
from kgcomplete.settings import TASKS, Settings

from . import options, output


@click.command()
@click.argument("folder", type=options.FILE, metavar="DIR")
@click.option("--task", type=click.Choice(TASKS), default="entity", help="What to measure.")
@click.option(
    "--join-valid/--no-join-valid",
    default=True,
    help="Whether valid joins the graph after fitting, for the ranking tasks.",
)
@options.settings("model", "seed", "device")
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


def _lines(report: dict[str, Any], indent: str = "") -> Iterator[str]:
    for name, value in report.items():
        if isinstance(value, dict):
            yield f"{indent}{name}"
            yield from _lines(value, indent + "  ")
        else:
            yield f"{indent + name:<30} {f'{value:.3f}' if isinstance(value, float) else value}"
