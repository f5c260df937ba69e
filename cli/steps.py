"""`sync` and its four steps, with `load` and `purge`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

import kgcomplete
from kgcomplete.config.settings import Settings
from kgcomplete.data.plural import counted, plural
lazy from kgcomplete.api.frames import gaps as gap_frame
lazy from kgcomplete.api.frames import records
lazy from kgcomplete.api.steps import KINDS, OBSTACLES, Approval, Written, mean_mrr, statement_kinds

from . import options, output
from .decisions import failures, outcome_line, remark_lines
from .options import Target
from .output import Result

_SHOWN = 10  # Suggestions: with a reason each, one screen.
_GAPS_SHOWN = 8
_TRAINED = {"full": [], "update": ["Updated the last model."], "none": ["Kept the last model."]}


@click.command()
@click.option("--dry-run", is_flag=True, help="Show the suggestions and write nothing.")
@click.option("--retrain", is_flag=True, help="Train a new model, however little has changed.")
@options.accept_change
@options.yes
@options.metrics_file
@options.settings(*options.SYNC)
@options.connection
def sync(dry_run: bool, yes: bool, settings: Settings, target: Target, **given: Any) -> Result:
    """Export, train, suggest and write: the main job."""
    given |= {"dry_run": dry_run, "approve": _approval(yes, settings), "state": target.state}
    synced = output.call(kgcomplete.sync, target.login(), settings, **given)
    rows, quality, gaps = map(records, (synced.suggestions, synced.quality, synced.gaps))
    kinds, decided = [row["kind"] for row in rows], records(synced.decisions)
    value = {
        "run": synced.run,
        "statements": synced.statements,
        **output.kind_counts(kinds),
        "dry_run": dry_run,
        "training": synced.training,
        "unchanged": synced.unchanged,
        **_written_value(synced.written),
        "decisions": decided,
        "notes": synced.notes,
        "quality": quality,
        "gaps": gaps,
        "suggestions": rows,
    }
    if synced.unchanged:
        lines = [*synced.events, "Nothing has changed, so nothing was trained or written."]
    else:
        lines = [
            f"Read {synced.statements:,} statements.",
            *(_TRAINED[synced.training] if any(row["kind"] == "fact" for row in quality) else ()),
            *_quality_lines(quality),
            *_queue_lines(rows, synced.notes, gaps),
            *(["Dry run: nothing was written."] if dry_run else _written_lines(synced.written)),
        ]
    return Result(value, _decided_lines(decided) + lines)


@click.command()
@options.settings()
@options.connection
def export(settings: Settings, target: Target) -> Result:
    """Save a snapshot of the graph in the state folder."""
    found = target.call(kgcomplete.export, settings, rows=False, state=target.state).attrs
    lines = [
        "Exported {statements:,} statements with {qualifiers:,} qualifiers on {nodes:,} nodes "
        "to {snapshot}.".format_map(found),
        *(f"Left out: {count:,} {what}." for what, count in found["left_out"].items()),
        *found.pop("notes"),
    ]
    return Result(found, lines)


@click.command()
@click.argument("files", nargs=-1, type=options.FILE)
@options.reading
@options.texts
@options.settings(*options.TRAINING)
@options.common
def train(files: tuple[Path, ...], state: Path, **given: Any) -> Result:
    """Train on the last export, or on FILES: statement files, or tables with a header."""
    if not files and any(given[name] for name in given.keys() - {"settings", "label"}):
        raise click.UsageError("--names, --texts and the names of columns go with FILES.")
    quality = records(output.call(kgcomplete.train, files or None, state=state, **given))
    done = f"The model is in {state}." if quality else "Too few relationships: nothing to train."
    return Result({"quality": quality}, [*_quality_lines(quality), done])


@click.command()
@options.out
@options.settings("limit", "min_confidence", "missing_share", "device")
@options.common
def suggest(out: Path | None, **given: Any) -> Result:
    """Find what the last snapshot lacks. Needs no database."""
    frame = output.call(kgcomplete.suggest, out=out, **given)
    rows, notes = records(frame), frame.attrs["notes"]
    gaps = records(gap_frame(frame.attrs["gaps"]))
    lines = _queue_lines(rows, notes, gaps) + ([f"Saved to {out}."] if out else [])
    return Result({"notes": notes, "gaps": gaps, "suggestions": rows}, lines)


@click.command()
@options.accept_change
@options.yes
@options.settings("suggestion_type")
@options.connection
def write(yes: bool, target: Target, **given: Any) -> Result:
    """Write the last suggestions, and retire stale ones."""
    approve = _approval(yes, given["settings"])
    written = target.call(kgcomplete.write, approve=approve, state=target.state, **given)
    return Result(_written_value(written), _written_lines(written))


def _approval(yes: bool, settings: Settings) -> Approval | None:
    def approve(queue: Any, database: str) -> bool:
        return output.confirm(
            f"This is the first write to {database!r}. It adds "
            f"{output.count_line(output.kind_counts([s.kind for s in queue.suggestions]))} as "
            f"{settings.suggestion_type} relationships, indexes and a KgcRun node. The best:",
            *output.suggestion_lines([vars(s) for s in queue.suggestions[:5]], reasons=0),
            "They show up in untyped patterns and make a plain DELETE of their nodes fail. "
            "`kgcomplete purge` removes them.",
            "Write them?",
        )

    return approve if output.interactive() and not yes else None


def _decided_lines(outcomes: list[dict[str, Any]]) -> list[str]:
    failed = [f"{outcome_line(row)}." for row in failures(outcomes)]
    done = counted(len(outcomes) - len(failed), "decision")
    lines = [f"Carried out {done} made in Cypher.", *remark_lines(outcomes), *failed]
    return lines if outcomes else []


def _quality_lines(quality: list[dict[str, Any]]) -> list[str]:
    lines = []
    for name, kind in KINDS.items():
        rows = [row for row in quality if row["kind"] == name]
        vouched = sum(not row["refusal"] for row in rows)
        line = f"The backtest vouches for {vouched} of {len(rows)} {plural(kind.completes)}"
        if name in statement_kinds() and (mrr := mean_mrr(rows)) is not None:
            line += f" (MRR {mrr:.2f}; popularity {mean_mrr(rows, 'popularity_mrr'):.2f})"
        lines += [f"{line}."] if rows else []
    return lines


def _queue_lines(
    rows: list[dict[str, Any]], notes: list[str], gaps: list[dict[str, Any]]
) -> list[str]:
    found = f"Found {output.count_line(output.kind_counts([row['kind'] for row in rows]))}."
    best = [found + " The best:" * bool(rows), *output.suggestion_lines(rows[:_SHOWN])]
    return [*notes, *output.gap_lines(gaps, _GAPS_SHOWN), *best]


def _written_value(written: Written | None) -> dict[str, Any]:
    return asdict(written or Written())


def _written_lines(written: Written | None) -> list[str]:
    if written is None:
        return ["Nothing was written. `kgcomplete write` can still write these suggestions."]
    lines = [f"Wrote {written.written:,} and retired {written.retired:,} stale."]
    lines += [f"Skipped {n:,}, where {OBSTACLES[reason]}." for reason, n in written.skipped.items()]
    lines += filter(None, [written.refusal])
    if written.missing_indexes:
        lines += ["This user may not create indexes. For fast look-ups, have an administrator run:"]
    return lines + [f"  {index};" for index in written.missing_indexes]


@click.command()
@click.argument("files", nargs=-1, required=True, type=options.FILE)
@options.reading
@options.texts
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
