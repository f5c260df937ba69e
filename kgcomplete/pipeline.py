"""One function for each step from a graph to its suggestions. Each saves what the next one needs.

Steps that learn import torch themselves, so that the others start quickly.
"""

import secrets
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from kgcomplete.data.raw import Raw
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.suggestions import Queue
from kgcomplete.errors import NoDataError, StateError
from kgcomplete.graph import export as exporting
from kgcomplete.graph import write as writing
from kgcomplete.graph.database import Database
from kgcomplete.progress import Progress
from kgcomplete.settings import Settings
from kgcomplete.shaping.shape import shape
from kgcomplete.shaping.survey import Survey
from kgcomplete.state import State

if TYPE_CHECKING:
    from kgcomplete.discovery.backtest import Trained
    from kgcomplete.learn.runtime import Runtime

Approval = Callable[[Queue, str], bool]
"""Is shown the queue and the database's name before the first write there, and may say no."""


def runtime_of(settings: Settings, progress: Progress) -> "Runtime":
    from kgcomplete.learn.runtime import Runtime, choose_device

    return Runtime(settings.seed, choose_device(settings.device), progress)


def read(database: Database, settings: Settings) -> tuple[Snapshot, Survey]:
    raw = exporting.export(database, settings)
    if not raw.types:
        raise NoDataError(
            f"The database {database.name!r} has no relationships to learn from. "
            "Load some, or check NEO4J_DATABASE."
        )
    return shape(raw, settings)


def shaped(statements: Snapshot, settings: Settings) -> Snapshot:
    """Files go through the same choices as a graph."""
    return shape(Raw(statements), settings)[0]


def export(database: Database, state: State, settings: Settings) -> Snapshot:
    snapshot, _ = read(database, settings)
    snapshot.save(state.snapshot)
    return snapshot


def train(snapshot: Snapshot, state: State, settings: Settings, progress: Progress) -> "Trained":
    from kgcomplete.discovery import backtest

    trained = backtest.train(snapshot, settings, runtime_of(settings, progress))
    trained.save(state.model)
    return trained


def restore(state: State, settings: Settings, progress: Progress) -> "Trained":
    """The saved model, with the latest snapshot in view."""
    from kgcomplete.discovery.backtest import Trained

    return Trained.load(state.model, Snapshot.load(state.snapshot), runtime_of(settings, progress))


def suggest(trained: "Trained", state: State, settings: Settings) -> Queue:
    from kgcomplete.discovery import account, compose

    run = f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{secrets.token_hex(3)}"
    queue = compose.suggest(trained, settings, run)
    with suppress(StateError):
        queue.account["changes"] = account.changes(Queue.load(state.suggestions), queue)
    queue.save(state.suggestions)
    return queue


def write(
    database: Database, queue: Queue, settings: Settings, approve: Approval | None
) -> writing.Written | None:
    """None if the first write to this database was not approved."""
    is_first = queue.suggestions and not writing.has_written(database)
    if approve and is_first and not approve(queue, database.name or ""):
        return None
    return writing.write(database, queue, settings.suggestion_type)
