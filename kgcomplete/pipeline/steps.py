"""One function for each step from a graph to its suggestions. Each saves what the next one needs.

Steps that learn import torch themselves, so that the others start quickly.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from kgcomplete import launch
from kgcomplete.config.settings import DEFAULTS, Settings
from kgcomplete.curation import runs
from kgcomplete.curation import write as writing
from kgcomplete.curation.backup import Backup
from kgcomplete.curation.upkeep import refresh
from kgcomplete.data.plural import counted
from kgcomplete.data.runs import new_run
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.source_graph import SourceGraph
from kgcomplete.data.suggestions import Queue
from kgcomplete.errors import InputError, NoDataError, StateError
from kgcomplete.graph import lease
from kgcomplete.graph.database import Database
from kgcomplete.graph.read import export as exporting
from kgcomplete.io.state import State
from kgcomplete.pipeline import gate
from kgcomplete.pipeline.sizing import Size
from kgcomplete.progress import Progress
from kgcomplete.schema.shape import shape
from kgcomplete.schema.survey import Survey

if TYPE_CHECKING:
    from kgcomplete.learn.runtime import Runtime
    from kgcomplete.suggesting.backtest import Trained

Approval = Callable[[Queue, str], bool]
"""Is shown the queue and the database's name before the first write there, and may say no."""


def runtime_of(
    settings: Settings, progress: Progress, seconds: float | None = None, shared: bool = False
) -> "Runtime":
    """`seconds` count from now. If the work can be `shared`, it is, under torchrun."""
    called = time.monotonic()
    from kgcomplete.learn.budget import TimeBudget
    from kgcomplete.learn.distributed import WorkerGroup
    from kgcomplete.learn.runtime import Runtime, choose_device

    workers, device = WorkerGroup(), settings.device
    if shared and launch.workers() > 1:
        if settings.model != "evidence" or device == "cuda":
            raise InputError("Several workers can share only the evidence model, on CPUs.")
        workers, device = WorkerGroup.join(), "cpu"
    budget = TimeBudget(seconds and seconds - (time.monotonic() - called), workers)
    return Runtime(settings.seed, choose_device(device), progress, workers, budget)


def read(database: Database, settings: Settings) -> tuple[Snapshot, Survey]:
    return _shaped(exporting.export(database, settings), database, settings)


def _shaped(raw: SourceGraph, database: Database, settings: Settings) -> tuple[Snapshot, Survey]:
    if not raw.types or (
        not len(raw.snapshot.facts) and settings.scope_digest == DEFAULTS.scope_digest
    ):
        raise NoDataError(
            f"The database {database.name!r} has no relationships to learn from. "
            "Load some, or check NEO4J_DATABASE."
        )
    return shape(raw, settings)


def shaped(statements: Snapshot, settings: Settings) -> Snapshot:
    """Files go through the same choices as a graph."""
    return shape(SourceGraph(statements), settings)[0]


def take_snapshot(
    database: Database,
    state: State,
    settings: Settings,
    estimate: bool = False,
    upkeep: bool = False,
) -> tuple[Snapshot, list[str]]:
    """Also scrubs the state folder and, with `upkeep`, our records in the graph, and says so."""
    lost, _ = Backup(state, database).lost()

    def require_room(nodes: int, relationships: int) -> None:
        if estimate:
            Size(nodes, 2 * relationships).require_room(settings)

    raw = exporting.export(database, settings, check_size=require_room, lost=lost)
    snapshot, said = _shaped(raw, database, settings)[0], []
    privacy = settings.privacy
    if state.screen(privacy, raw.has_secrets):
        said.append("Deleted the last model and snapshot, which may have held what is now hidden.")
    tracked = raw.tracked if upkeep else []
    if count := refresh(database, tracked, snapshot.vocabulary, privacy, raw.has_secrets):
        said.append(
            f"Scrubbed hidden properties from {counted(count, 'suggestion')}, decided or not."
        )
    if lost:
        said.append(
            f"The graph lacks {counted(len(lost), 'decision')} that a real sync will restore."
        )
    return snapshot, said


def export(database: Database, state: State, settings: Settings) -> Snapshot:
    snapshot, _ = take_snapshot(database, state, settings)
    snapshot.save(state.snapshot)
    return snapshot


def fit(
    snapshot: Snapshot, settings: Settings, runtime: "Runtime", then_suggest: bool
) -> "Trained":
    from kgcomplete.suggesting import backtest

    with runtime.budget.share(0.8 if then_suggest else 0.95):
        return backtest.train(snapshot, settings, runtime)


def train(snapshot: Snapshot, state: State, settings: Settings, progress: Progress) -> "Trained":
    size = Size.of(snapshot)
    size.require_room(settings)
    size.require_time(settings, 0)
    runtime = runtime_of(settings, progress, settings.time_budget)
    trained = fit(snapshot, settings, runtime, then_suggest=False)
    from kgcomplete.pipeline import model_file

    model_file.save(trained, state.model)
    return trained


def restore(state: State, settings: Settings, progress: Progress) -> "Trained":
    """The saved model, with the latest snapshot in view."""
    from kgcomplete.pipeline import model_file

    return model_file.load(
        state.model, Snapshot.load(state.snapshot), runtime_of(settings, progress)
    )


def suggest(
    trained: "Trained", state: State, settings: Settings, run: str = "", basis: str = ""
) -> Queue:
    from kgcomplete.suggesting import account, compose

    queue = replace(compose.suggest(trained, settings, run or new_run()), basis=basis)
    with suppress(StateError):
        earlier = Queue.load(state.suggestions)
        queue = queue.after(earlier)
        queue.account["changes"] = account.changes(earlier, queue)
    queue.save(state.suggestions)
    return queue


def write(
    database: Database,
    queue: Queue,
    settings: Settings,
    approve: Approval | None,
    accept_change: bool,
) -> writing.Written | None:
    """None if the first write to this database was not approved."""
    if queue.source and queue.privacy is None and exporting.has_secrets(database):
        raise StateError(
            "These suggestions are from a release that read secrets, and the graph has some. "
            "Run `kgcomplete sync`, or `export`, `train` and `suggest` again."
        )
    is_first = queue.suggestions and not writing.has_written(database)
    if approve and is_first and not approve(queue, database.name or ""):
        return None
    with lease.held(database, queue.run):
        figures = gate.figures_of(queue.account)
        if figures and queue.source == database.id and not accept_change:
            baseline = runs.baseline(database, settings, figures["relations"])
            gate.require_size(figures["relations"], baseline)
            gate.require_quality(figures["quality"], baseline)
        figures = figures if queue.source else None
        return writing.write(database, queue, settings.suggestion_type, settings, figures)
