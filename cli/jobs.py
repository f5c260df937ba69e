"""`schedule` and `status`."""

from datetime import timedelta
from functools import partial
from typing import Any

import click

import kgcomplete
from kgcomplete.data.plural import counted
lazy from kgcomplete.api.frames import records

from . import logs, options, output, process
from .options import Target
from .output import Result

_UNHEALTHY = 14  # The exit code after those of errors.py.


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
def schedule(target: Target, **given: Any) -> Result:
    """Run sync whenever a cron expression is due, until stopped."""
    log_format = "json" if logs.is_json() else "text"
    logs.configure(log_format, is_service=True)
    target.login()  # So that a bad env file fails now, and not at the first run.
    given |= {"stop": process.stop_on_signals(), "runner": partial(process.in_child, log_format)}
    return Result({"runs": kgcomplete.schedule(target.login, state=target.state, **given)}, [])


@click.command()
@click.option(
    "--max-age",
    type=options.duration,
    metavar="TIME",
    help="Also fail unless a run has succeeded this recently, such as 26h.",
)
@click.option("--runs", "count", type=click.IntRange(0), default=10, help="How many runs to show.")
@options.connection
def status(max_age: float | None, count: int, target: Target) -> Result:
    """Show the last runs and the queue. Exits with 14 if the last run failed or one is overdue."""
    age = None if max_age is None else timedelta(seconds=max_age)
    found = kgcomplete.status(target.login(), max_age=age, state=target.state)
    runs, due = records(found.runs)[:count], found.next_due and found.next_due.isoformat()
    outcomes = records(found.track_record)
    lines = [
        *(_run_lines(runs) if len(found.runs) else ["No run is on record."]),
        f"Pending: {output.count_line(found.queue)}. "
        + "Marked in Cypher: {marked:,}. In conflict: {conflicts:,}.".format(**found.queue),
        "Decided: {accepted:,} accepted and {rejected:,} rejected.".format(**found.queue),
        *_track_lines(outcomes),
        *([f"The next run is due at {due}."] if due and not found.problem else []),
        *filter(None, [found.problem]),
    ]
    health = {"ok": not found.problem, "problem": found.problem, "next_due": due}
    value = {**health, "queue": found.queue, "track_record": outcomes, "runs": runs}
    return Result(value, lines, _UNHEALTHY if found.problem else 0)


def _track_lines(outcomes: list[dict[str, Any]]) -> list[str]:
    if not outcomes:
        return ["Track record: the graph has yet to gain or contradict a pending suggestion."]
    gained, contradicted = (sum(row[n] for row in outcomes) for n in ("gained", "contradicted"))
    total = f"gained {counted(gained, 'pending suggestion')} and contradicted {contradicted:,}"
    row = "  {name}: {gained:,} gained and {contradicted:,} contradicted; {promised:,.0f} promised."
    return [f"Track record: by other means, the graph has {total}.", *map(row.format_map, outcomes)]


def _run_lines(runs: list[dict[str, Any]]) -> list[str]:
    columns = {"status": "", "training": "", "statements": ",", "mrr": ".2f"}
    columns |= {"written": ",", "retired": ","}
    rows = []
    for run in runs:
        cells = ("-" if run[name] is None else f"{run[name]:{columns[name]}}" for name in columns)
        seconds = f"{sum(run['seconds'].values()):,.0f}" if run["seconds"] else "-"
        rows.append([run["id"], *cells, seconds])
    return output.table_lines([["run", *columns, "seconds"], *rows]) if rows else []
