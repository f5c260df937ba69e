"""`KgcRun` nodes: the record of each run, and what the last write left behind."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import Any

from kgcomplete.config.settings import Settings
from kgcomplete.data.plural import plural
from kgcomplete.data.runs import KEPT, RunRecord
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Database
from kgcomplete.graph.records import FORMAT, require_known_format, suggestion_types
from kgcomplete.suggesting.kinds import KINDS
from kgcomplete.suggesting.queue import Queue


def record(database: Database, run: RunRecord, type: str) -> None:
    """Needs no lease: a run that lost it may still say so."""
    stored = {name: value for name, value in vars(run).items() if value is not None}
    stored |= {"seconds": json.dumps(run.seconds), "format": FORMAT, "type": type}
    database.briefly(statement("runs/record"), record=stored)
    if run.finished_at:
        database.briefly(statement("runs/prune"), kept=KEPT)


def records(database: Database) -> list[RunRecord]:
    found = []
    for (stored,) in database.read(statement("runs/list")):
        require_known_format(stored["format"])
        known = {name: stored[name] for name in stored.keys() & RunRecord.__annotations__.keys()}
        found.append(RunRecord(**known | {"seconds": json.loads(stored.get("seconds", "{}"))}))
    return found


def _last_write(database: Database, settings: Settings, complete: bool) -> list[list[Any]]:
    """Jobs that read different parts of a graph each have their own."""
    given = {"type": settings.suggestion_type, "scopes": settings.scope_digests}
    return database.read(statement("runs/last_write"), complete=complete, **given)


def baseline(
    database: Database, settings: Settings, relations: Iterable[tuple[str, int]] = ()
) -> dict[str, Any] | None:
    """The figures of the last complete write.

    None also if the settings have made a label one of the present `relations` since, which folds
    several relationships into each of its statements.
    """
    for (run,) in _last_write(database, settings, complete=True):
        figures: dict[str, Any] = json.loads(run["figures"])
        new = dict(relations).keys() - dict(figures["relations"]).keys()
        return figures if new.isdisjoint(settings.statements) else None
    return None


def is_in_place(database: Database, queue: Queue, settings: Settings) -> bool:
    """Whether the last write was all of this queue, and its edges are all still there."""
    edges = statement("queue/count_of_run", type=settings.suggestion_type)
    return any(
        (run["id"], run["status"]) == (queue.run, "complete")
        and run["written"] + run["skipped"] == len(queue.suggestions)
        and run["written"] == database.read(edges, run=queue.run)[0][0]
        for (run,) in _last_write(database, settings, complete=False)
    )


def queue_counts(database: Database) -> dict[str, int]:
    counts = Counter[str]()
    for type in suggestion_types(database.read):
        for status, kind, count in database.read(statement("queue/count", type=type)):
            column = {"pending": plural(str(kind)), "conflict": "conflicts"}
            counts[column.get(status, "marked")] += count
    counts.update(dict(database.read(statement("decisions/count"))))
    names = (*map(plural, KINDS), "marked", "conflicts", "accepted", "rejected")
    return {name: counts[name] for name in names}
