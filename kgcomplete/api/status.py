"""`status`: the last runs and the queue."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pandas as pd

from kgcomplete.config.settings import STATE
from kgcomplete.curation import runs, track_record
from kgcomplete.data.feedback import TALLIED, tallied
from kgcomplete.data.runs import RunRecord
from kgcomplete.graph import lease
from kgcomplete.graph.database import Driver, Login, opened
from kgcomplete.io.state import State
from kgcomplete.operations import health
from kgcomplete.operations.journal import local_records


@dataclass(frozen=True)
class Status:
    """
    Attributes:
        problem: Why the job needs attention, or None.
        runs: Newest first, from the graph and the state folder.
        queue: Pending suggestions by the plural of their kind, such as `facts`; edges `marked` in
            Cypher and not yet carried out; `conflicts`; and the decisions on record, `accepted`
            and `rejected`.
        track_record: For each relation and key, the pending suggestions that the graph `gained`
            and `contradicted` by other means, and how many of those were `promised` to be right.
    """

    problem: str | None
    runs: pd.DataFrame
    queue: dict[str, int]
    next_due: datetime | None
    track_record: pd.DataFrame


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
        outcomes = track_record.recorded(graph.read).values()
    # For this folder's own runs, its lock is better evidence than a lease that has yet to expire.
    if local and not folder.is_in_use():
        alive -= {run.id for run in local}
    elif local:
        alive.add(local[0].id)
    found = health.merged(in_graph, local, alive)
    frame = pd.DataFrame(map(vars, found), columns=list(RunRecord.__annotations__), dtype=object)
    problem = health.problem(found, datetime.now(UTC), max_age)
    record = pd.DataFrame(tallied(outcomes), columns=TALLIED)
    return Status(problem, frame, queue, health.next_due(found), record)
