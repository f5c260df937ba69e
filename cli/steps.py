"""`sync` and its four steps."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import kgcomplete
from kgcomplete.config.settings import Settings
from kgcomplete.data.plural import counted
from kgcomplete.pipeline import gate

from . import options, output
from .decisions import outcome_line, remark_lines

if TYPE_CHECKING:
    from kgcomplete.curation.write import Written
    from kgcomplete.data.suggestions import Queue
    from kgcomplete.pipeline.steps import Approval

_SHOWN = 10
_TRAINING_LINES = {
    "full": [],
    "update": ["Updated the last model."],
    "none": ["Kept the last model."],
}


@click.command()
@click.option("--dry-run", is_flag=True, help="Show the suggestions and write nothing.")
@click.option("--retrain", is_flag=True, help="Train a new model, however little has changed.")
@options.accept_change
@options.yes
@options.metrics_file
@options.settings(*options.SYNC)
@options.connection
@options.common
def sync(
    dry_run: bool,
    yes: bool,
    settings: Settings,
    target: options.Target,
    as_json: bool,
    **given: Any,
) -> None:
    """Export, train, suggest and write: the main job."""
    with output.progress() as progress:
        synced = kgcomplete.sync(
            target.login(),
            settings,
            dry_run=dry_run,
            approve=_approval(yes, settings),
            progress=progress,
            **given,
        )
    from kgcomplete.api.frames import records

    rows, quality = records(synced.suggestions), records(synced.quality)
    kinds, decided = [row["kind"] for row in rows], records(synced.decisions)
    value = {
        "run": synced.run,
        "statements": synced.statements,
        "facts": kinds.count("fact"),
        "qualifiers": kinds.count("qualifier"),
        "dry_run": dry_run,
        "training": synced.training,
        "unchanged": synced.unchanged,
        **_written_value(synced.written),
        "decisions": decided,
        "notes": synced.notes,
        "quality": quality,
        "suggestions": rows,
    }
    lines = [
        *_decided_lines(decided),
        f"Read {synced.statements:,} statements.",
        *_TRAINING_LINES[synced.training],
        *_quality_lines(quality),
        *_queue_lines(rows, synced.notes),
        *(["Dry run: nothing was written."] if dry_run else _written_lines(synced.written)),
    ]
    if synced.unchanged:
        lines = [
            *_decided_lines(decided),
            *synced.events,
            "Nothing has changed, so nothing was trained or written.",
        ]
    output.report(as_json, value, lines)


@click.command()
@options.settings()
@options.connection
@options.common
def export(settings: Settings, target: options.Target, state: Path, as_json: bool) -> None:
    """Save a snapshot of the graph in the state folder."""
    from kgcomplete.graph.database import Database
    from kgcomplete.io.state import State
    from kgcomplete.pipeline import steps

    with (
        target.open() as (driver, name),
        output.progress() as progress,
        State(state).locked() as folder,
    ):
        snapshot = steps.export(Database(driver, name, progress), folder, settings)
    counts = {
        "statements": len(snapshot.facts),
        "qualifiers": len(snapshot.facts.qualifiers),
        "nodes": int((~snapshot.vocabulary.is_value).sum()),
    }
    line = "Exported {statements:,} statements with {qualifiers:,} qualifiers on {nodes:,} nodes"
    value = counts | {"left_out": snapshot.left_out, "snapshot": str(folder.snapshot)}
    left_out = [f"Left out: {count:,} {what}." for what, count in snapshot.left_out.items()]
    output.report(
        as_json,
        value,
        [f"{line.format(**counts)} to {folder.snapshot}.", *left_out, *snapshot.remarks],
    )


@click.command()
@click.argument("files", nargs=-1, type=options.FILE)
@options.naming
@options.columns
@options.settings(*options.TRAINING)
@options.common
def train(
    files: tuple[Path, ...],
    names: Path | None,
    label: str,
    settings: Settings,
    state: Path,
    as_json: bool,
    **columns: Any,
) -> None:
    """Train on the last export, or on FILES: statement files, or tables with a header."""
    from kgcomplete.api.frames import records

    if not files and (names or any(columns.values())):
        raise click.UsageError("--names and the names of columns go with FILES.")
    with output.progress() as progress:
        frame = kgcomplete.train(
            files or None,
            settings,
            names=names,
            label=label,
            state=state,
            progress=progress,
            **columns,
        )
    quality = records(frame)
    output.report(
        as_json, {"quality": quality}, [*_quality_lines(quality), f"The model is in {state}."]
    )


@click.command()
@click.option(
    "--out",
    type=options.FILE,
    metavar="FILE",
    help="Also save them as .csv, .tsv, .parquet or .jsonl.",
)
@options.settings("limit", "min_confidence", "device")
@options.common
def suggest(out: Path | None, settings: Settings, state: Path, as_json: bool) -> None:
    """Find what the last snapshot lacks. Needs no database."""
    from kgcomplete.api.frames import records

    with output.progress() as progress:
        frame = kgcomplete.suggest(settings, out=out, state=state, progress=progress)
    rows, notes = records(frame), frame.attrs["notes"]
    lines = _queue_lines(rows, notes) + ([f"Saved to {out}."] if out else [])
    output.report(as_json, {"notes": notes, "suggestions": rows}, lines)


@click.command()
@options.accept_change
@options.yes
@options.settings("suggestion_type")
@options.connection
@options.common
def write(
    accept_change: bool,
    yes: bool,
    settings: Settings,
    target: options.Target,
    state: Path,
    as_json: bool,
) -> None:
    """Write the last suggestions, and retire stale ones."""
    approve = _approval(yes, settings)
    with target.open() as (driver, database), output.progress() as progress:
        written = kgcomplete.write(
            driver,
            None,
            settings,
            approve=approve,
            accept_change=accept_change,
            database=database,
            state=state,
            progress=progress,
        )
    output.report(as_json, _written_value(written), _written_lines(written))


def _approval(yes: bool, settings: Settings) -> "Approval | None":
    def approve(queue: "Queue", database: str) -> bool:
        return output.confirm(
            f"This is the first write to {database!r}. It adds "
            f"{output.count_line([s.kind for s in queue.suggestions])} as "
            f"{settings.suggestion_type} relationships, indexes and a KgcRun node. The best:",
            *output.suggestion_lines([vars(s) for s in queue.suggestions[:5]], reasons=0),
            "They show up in untyped patterns and make a plain DELETE of their nodes fail. "
            "`kgcomplete purge` removes them.",
            "Write them?",
        )

    return approve if output.interactive() and not yes else None


def _decided_lines(outcomes: list[dict[str, Any]]) -> list[str]:
    from kgcomplete.curation.decide import FAILURES

    failed = [f"{outcome_line(row)}." for row in outcomes if row["outcome"] in FAILURES]
    done = counted(len(outcomes) - len(failed), "decision")
    lines = [f"Carried out {done} made in Cypher.", *remark_lines(outcomes), *failed]
    return lines if outcomes else []


def _quality_lines(quality: list[dict[str, Any]]) -> list[str]:
    lines = []
    for kind, noun in (("fact", "relations"), ("qualifier", "qualifier keys")):
        rows = [row for row in quality if row["kind"] == kind]
        vouched = sum(not row["refusal"] for row in rows)
        line = f"The backtest vouches for {vouched} of {len(rows)} {noun}"
        if (mrr := gate.mean_mrr(rows)) is not None:
            line += f" (MRR {mrr:.2f}; popularity {gate.mean_mrr(rows, 'popularity_mrr'):.2f})"
        lines += [f"{line}."] if rows else []
    return lines


def _queue_lines(rows: list[dict[str, Any]], notes: list[str]) -> list[str]:
    found = f"Found {output.count_line([row['kind'] for row in rows])}."
    return [*notes, found + " The best:" * bool(rows), *output.suggestion_lines(rows[:_SHOWN])]


def _written_value(written: "Written | None") -> dict[str, Any]:
    from kgcomplete.curation.write import Written

    return asdict(written or Written())


def _written_lines(written: "Written | None") -> list[str]:
    from kgcomplete.graph.edit.matching import OBSTACLES

    if written is None:
        return ["Nothing was written. `kgcomplete write` can still write these suggestions."]
    lines = [f"Wrote {written.written:,} and retired {written.retired:,} stale."]
    lines += [f"Skipped {n:,}, where {OBSTACLES[reason]}." for reason, n in written.skipped.items()]
    lines += filter(None, [written.refusal])
    if written.missing_indexes:
        lines.append(
            "This user may not create indexes. For fast look-ups, have an administrator run:"
        )
    return lines + [f"  {index};" for index in written.missing_indexes]
