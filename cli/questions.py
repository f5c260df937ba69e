"""`gaps`, `ask`, `audit`, `evaluate` and `slices`."""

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
@click.argument("files", nargs=-1, type=options.FILE)
@options.out
@options.reading
@options.settings()
@options.connection
def gaps(files: tuple[Path, ...], target: Target, **given: Any) -> Result:
    """List what the graph, or FILES, visibly lack. Writes nothing to Neo4j."""
    verb = partial(kgcomplete.gaps, state=target.state, **given)
    rows = records(output.call(verb, files) if files else target.call(verb))
    return Result(rows, output.gap_lines(rows) or ["No gap can be seen."])


@click.command()
@click.argument("head")
@click.argument("relation")
@click.argument("tail")
@click.argument("qualifiers", nargs=-1, metavar="[KEY=VALUE]...")
@click.option("--limit", type=click.IntRange(1), default=10, help="The most answers to show.")
@click.option(
    "--description",
    metavar="TEXT",
    help="Ask about a node that is not in the graph: HEAD, or TAIL if HEAD is '?', is its name.",
)
@click.option("--label", help="That node's label. By default the commonest at its end.")
@options.settings("device")
@options.common
def ask(qualifiers: tuple[str, ...], **given: Any) -> Result:
    """Fill in the element given as '?', or say how likely a statement is."""
    for text in qualifiers:
        if "=" not in text:
            raise click.UsageError(f"A qualifier is written KEY=VALUE, not {text!r}.")
    pairs = [text.partition("=")[::2] for text in qualifiers]
    rows = records(output.call(kgcomplete.ask, qualifiers=pairs, **given))
    shown = [row | {"confidence": row["probability"], "text": _answer_text(row)} for row in rows]
    return Result(rows, output.suggestion_lines(shown) or ["Nothing fits."])


def _answer_text(row: dict[str, Any]) -> str:
    names = [name for name in ("validity", "compatibility") if row.get(name) is not None]
    scores = f"  [{', '.join(f'{name} {row[name]:.2f}' for name in names)}]" if names else ""
    return f"{row['answer']}{' (in the graph)' * row['known']}{scores}"


@click.command()
@click.argument("files", nargs=-1, type=options.FILE)
@click.option("--limit", type=click.IntRange(1), default=100, help="The most statements to list.")
@options.out
@options.reading
@options.texts
@options.settings("seed", "device", *options.MODEL)
@options.connection
def audit(files: tuple[Path, ...], target: Target, **given: Any) -> Result:
    """List the statements that look wrong, in the graph or in FILES. Writes nothing to Neo4j."""
    verb = partial(kgcomplete.audit, **given)
    rows = records(output.call(verb, files) if files else target.call(verb))
    return Result(rows, ["  doubt", *(f"  {row['doubt']:.2f}   {row['text']}" for row in rows)])


@click.command()
@click.argument("folder", type=options.FILE, metavar="DIR")
@click.option("--task", type=click.Choice(TASKS), default="entity", help="What to measure.")
@click.option(
    "--join-valid/--no-join-valid",
    default=True,
    help="Whether valid joins the graph after fitting, for the ranking tasks.",
)
@options.texts
@options.settings(
    "missing_share", "seed", "device", "time_budget", *options.MODEL, reads_config=False
)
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
