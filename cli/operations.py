"""`schedule` and `status`."""

import logging
import multiprocessing
import signal
from datetime import timedelta
from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING, Any

import click

import kgcomplete
from kgcomplete.config.settings import Settings
from kgcomplete.io.state import State
from kgcomplete.progress import log, silent

from . import logs, options, output, process

if TYPE_CHECKING:
    from kgcomplete.operations.timetable import Timetable

_UNWELL = 14
_GRACE_SECONDS = 20


@click.command()
@click.option("--cron", required=True, envvar="KGCOMPLETE_CRON", help="When, as in a crontab.")
@click.option(
    "--timezone",
    envvar="KGCOMPLETE_TIMEZONE",
    help="Such as Europe/Oslo. By default the machine's.",
)
@click.option("--now", is_flag=True, help="Also run once at the start.")
@options.metrics_file
@options.settings(*options.SYNC)
@options.connection
@options.common
def schedule(
    cron: str,
    timezone: str | None,
    now: bool,
    metrics_file: Path | None,
    settings: Settings,
    target: options.Target,
    state: Path,
    as_json: bool,
) -> None:
    """Run sync whenever a cron expression is due, until stopped."""
    from kgcomplete.operations import metrics
    from kgcomplete.operations.scheduler import repeat
    from kgcomplete.operations.timetable import Timetable

    log_format = "json" if logs.is_json() else "text"
    logs.configure(log_format, is_service=True)
    timetable, stop = Timetable.checked(cron, timezone), Event()
    metrics.checked(metrics_file)
    target.login()
    for number in (signal.SIGTERM, signal.SIGINT):
        # The interrupted code may hold the event's lock.
        signal.signal(number, lambda *_: Thread(target=stop.set).start())

    def job() -> None:
        """A process for each run returns its memory, and may crash without ending this one."""
        given = settings, target, state, metrics_file, timetable, log_format
        child = multiprocessing.get_context("spawn").Process(target=_sync, args=given)
        child.start()
        while child.is_alive() and not stop.is_set():
            child.join(0.2)
        child.terminate()
        child.join(_GRACE_SECONDS)
        child.kill()
        child.join()
        if child.exitcode and child.exitcode < 0 and not stop.is_set():
            log("error", f"The run was killed by signal {-child.exitcode}.", logging.ERROR)

    output.report(as_json, {"runs": repeat(job, timetable, now, stop)}, [])


def _sync(
    settings: Settings,
    target: options.Target,
    state: Path,
    metrics_file: Path | None,
    timetable: "Timetable",
    log_format: str,
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The scheduler passes Ctrl-C on as SIGTERM.
    with process.running():
        from kgcomplete.pipeline.sync import Sync

        logs.configure(log_format, is_service=True)
        sync = Sync(State(state), settings, silent, metrics_file=metrics_file, timetable=timetable)
        sync.run(target.login(), None)


@click.command()
@click.option(
    "--max-age",
    type=options.duration,
    metavar="TIME",
    help="Also fail unless a run has succeeded this recently, such as 26h.",
)
@click.option("--runs", "count", type=click.IntRange(0), default=10, help="How many runs to show.")
@options.connection
@options.common
def status(
    max_age: float | None, count: int, target: options.Target, state: Path, as_json: bool
) -> None:
    """Show the last runs and the queue. Exits with 14 if the last run failed or one is overdue."""
    from kgcomplete.api.frames import records

    age = None if max_age is None else timedelta(seconds=max_age)
    found = kgcomplete.status(target.login(), max_age=age, state=state)
    runs, due = records(found.runs)[:count], found.next_due and found.next_due.isoformat()
    lines = [
        *(_run_lines(runs) if len(found.runs) else ["No run is on record."]),
        "Pending: {facts:,} fact and {qualifiers:,} qualifier suggestions. Marked in Cypher: "
        "{marked:,}. In conflict: {conflicts:,}.".format(**found.queue),
        "Decided: {accepted:,} accepted and {rejected:,} rejected.".format(**found.queue),
        *([f"The next run is due at {due}."] if due and not found.problem else []),
        *filter(None, [found.problem]),
    ]
    value = {"ok": not found.problem, "problem": found.problem, "next_due": due}
    output.report(as_json, value | {"queue": found.queue, "runs": runs}, lines)
    if found.problem:
        raise click.exceptions.Exit(_UNWELL)


def _run_lines(runs: list[dict[str, Any]]) -> list[str]:
    columns = {"status": "", "training": "", "statements": ",", "mrr": ".2f"}
    columns |= {"written": ",", "retired": ","}
    rows = [
        [
            run["id"],
            *(
                "-" if run[name] is None else format(run[name], form)
                for name, form in columns.items()
            ),
            f"{sum(run['seconds'].values()):,.0f}" if run["seconds"] else "-",
        ]
        for run in runs
    ]
    return output.table_lines([["run", *columns, "seconds"], *rows]) if rows else []
