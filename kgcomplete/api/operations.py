"""Leaving `sync` alone: `schedule` and `status`."""

from dataclasses import dataclass, fields
from datetime import UTC, datetime, timedelta
from pathlib import Path
from threading import Event

import pandas as pd

from kgcomplete.config.settings import DEFAULTS, STATE, Settings
from kgcomplete.curation import runs
from kgcomplete.data.runs import RunRecord
from kgcomplete.graph import lease
from kgcomplete.graph.database import Driver, Login, opened
from kgcomplete.io.state import State
from kgcomplete.operations import health, metrics
from kgcomplete.operations.journal import local_records
from kgcomplete.operations.timetable import Timetable
from kgcomplete.pipeline.sync import Sync
from kgcomplete.progress import Progress, silent


@dataclass(frozen=True)
class Status:
    """
    Attributes:
        problem: Why the job needs attention, or None.
        runs: Newest first, from the graph and the state folder.
        queue: Pending `facts` and `qualifiers`; edges `marked` in Cypher and not yet carried out;
            `conflicts`; and the decisions on record, `accepted` and `rejected`.
    """

    problem: str | None
    runs: pd.DataFrame
    queue: dict[str, int]
    next_due: datetime | None


def status(
    driver: Driver | Login,
    *,
    max_age: timedelta | None = None,
    database: str | None = None,
    state: str | Path = STATE,
) -> Status:
    """The last runs and the queue. With `max_age`, a run must have succeeded that recently."""
    folder = State(state)
    local = local_records(folder)
    with opened(driver, database) as graph:
        alive = {held["run"] for held, is_good in lease.leases(graph) if is_good}
        in_graph, queue = runs.records(graph), runs.queue_counts(graph)
    # For this folder's own runs, its lock is better evidence than a lease that has yet to expire.
    if local and not folder.is_in_use():
        alive -= {run.id for run in local}
    elif local:
        alive.add(local[0].id)
    found = health.merged(in_graph, local, alive)
    frame = pd.DataFrame(
        map(vars, found), columns=[f.name for f in fields(RunRecord)], dtype=object
    )
    problem = health.problem(found, datetime.now(UTC), max_age)
    return Status(problem, frame, queue, health.next_due(found))


def schedule(
    driver: Driver,
    cron: str,
    settings: Settings = DEFAULTS,
    *,
    timezone: str | None = None,
    now: bool = False,
    stop: Event | None = None,
    metrics_file: str | Path | None = None,
    database: str | None = None,
    state: str | Path = STATE,
    progress: Progress = silent,
) -> int:
    """Run `sync` in this process whenever `cron` is due, until `stop` is set. Counts the runs."""
    from kgcomplete.operations.scheduler import Stopped, repeat

    timetable, stopping = Timetable.checked(cron, timezone), stop or Event()
    path = metrics.checked(metrics_file)

    def watching(task: str, done: int, total: int) -> None:
        if stopping.is_set():
            raise Stopped
        progress(task, done, total)

    def job() -> None:
        sync = Sync(State(state), settings, watching, metrics_file=path, timetable=timetable)
        sync.run(driver, database)

    return repeat(job, timetable, now, stopping)
