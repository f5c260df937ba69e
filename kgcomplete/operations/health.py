"""Whether the job is in good order, going by its records."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime, timedelta

from kgcomplete.data.runs import GOOD, OPEN, RunRecord
from kgcomplete.operations.timetable import Timetable

GRACE = timedelta(minutes=5)  # For a run that is due to show itself.


def merged(
    in_graph: list[RunRecord], local: list[RunRecord], alive: Collection[str]
) -> list[RunRecord]:
    """Newest first. Of two records of a run, the later counts. An open one must be alive."""
    runs = {run.id: run for run in sorted([*local, *in_graph], key=lambda run: run.end)}
    return [
        replace(run, status="interrupted") if run.status in OPEN and run.id not in alive else run
        for run in sorted(runs.values(), key=lambda run: run.start, reverse=True)
    ]


def next_due(runs: list[RunRecord]) -> datetime | None:
    """By the last scheduled run's timetable, unless a run by hand has since taken its place."""
    for run in runs:
        if run.cron and run.timezone and run.status not in OPEN:
            due = Timetable(run.cron, run.timezone).after(run.end)
            return due if runs[0].start < due else None
    return None


def problem(runs: list[RunRecord], now: datetime, max_age: timedelta | None) -> str | None:
    ended = [run for run in runs if run.status not in (*OPEN, "skipped")]
    if ended and (last := ended[0]).status not in GOOD:
        ending = f"failed: {last.error}" if last.error else "was interrupted."
        return f"The last run {ending}"
    if max_age is not None and not (ended and now - ended[0].end <= max_age):
        return f"A run is overdue: none has succeeded in the last {max_age}."
    due = next_due(runs)
    if due and now > due + GRACE and not any(run.status in OPEN for run in runs):
        return f"A run is overdue: one was due at {due:%Y-%m-%d %H:%M} UTC."
    return None
