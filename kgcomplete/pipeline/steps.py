"""One function for each step from a graph to its suggestions. Each saves what the next one needs.

The lease, the gate and the size checks are applied here, for `sync` and the single steps alike.
What needs torch is imported lazily, so that the other steps start quickly.
"""

import logging
import time
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace

from kgcomplete import launch
from kgcomplete.config.settings import DEFAULTS, Settings
from kgcomplete.curation import runs, track_record, tracking
from kgcomplete.curation import write as writing
from kgcomplete.curation.backup import Backup
from kgcomplete.curation.upkeep import refresh
from kgcomplete.data.model_input import ModelInput
from kgcomplete.data.plural import counted
from kgcomplete.data.runs import new_run
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.source_graph import SourceGraph
from kgcomplete.errors import InputError, NoDataError, OutdatedModelError, StateError
from kgcomplete.graph import lease
from kgcomplete.graph.database import Database
from kgcomplete.graph.read import export as exporting
from kgcomplete.io.state import State
from kgcomplete.pipeline import model_file
from kgcomplete.pipeline.encoding import encoded
from kgcomplete.pipeline.gate import Gate, figures_of
from kgcomplete.pipeline.sizing import Size
from kgcomplete.progress import Progress, log
from kgcomplete.schema.shape import shape
from kgcomplete.schema.survey import Survey
from kgcomplete.suggesting.queue import Queue
lazy from kgcomplete.learn.budget import TimeBudget
lazy from kgcomplete.learn.distributed import WorkerGroup
lazy from kgcomplete.learn.runtime import Runtime, choose_device
lazy from kgcomplete.suggesting import account, backtest, compose
lazy from kgcomplete.suggesting.confidence.estimate import Estimate
lazy from kgcomplete.suggesting.gaps import account as gap_account
lazy from kgcomplete.suggesting.gaps.census import census
lazy from kgcomplete.suggesting.nodes import gaps as node_gaps
lazy from kgcomplete.suggesting.nodes.index import Nodes
lazy from kgcomplete.suggesting.nodes.slots import slots_of
lazy from kgcomplete.suggesting.trained import Trained

Approval = Callable[[Queue, str], bool]
"""Is shown the queue and the database's name before the first write there, and may say no."""


def leased(
    database: Database, run: str, needs_approval: bool = False, dead: Collection[str] = ()
) -> AbstractContextManager[None]:
    """Keeps other writers out. Until a first write is approved, not even a lease is written."""
    if needs_approval and not writing.has_written(database):
        return nullcontext()
    return lease.held(database, run, dead)


def enter_gate(
    database: Database,
    settings: Settings,
    relations: list[tuple[str, int]],
    accept_change: bool,
    warn: Callable[[str], None] | None = None,
) -> Gate:
    """Checks the graph's size against the last write. The result can check the model's quality."""
    gate = Gate(None if accept_change else runs.baseline(database, settings, relations), warn)
    gate.check_size(relations)
    return gate


def require_fit(snapshot: Snapshot, settings: Settings, spent: float = 0) -> None:
    """Refuses to train what will not fit in memory, or in the seconds not yet `spent`."""
    size = Size.of(snapshot)
    size.require_room(settings)
    size.require_time(settings, spent)


def runtime_of(
    settings: Settings, progress: Progress, seconds: float | None = None, shared: bool = False
) -> Runtime:
    """`seconds` count from now. If the work can be `shared`, it is, under torchrun."""
    called = time.monotonic()
    workers, device = WorkerGroup(), settings.device
    if shared and launch.workers() > 1:
        if settings.model != "evidence" or device == "cuda":
            raise InputError("Several workers can share only the evidence model, on CPUs.")
        workers, device = WorkerGroup.join(), "cpu"
    budget = TimeBudget(seconds and seconds - (time.monotonic() - called), workers)
    return Runtime(settings.seed, choose_device(device), progress, workers, budget)


def read(database: Database, settings: Settings) -> tuple[Snapshot, Survey]:
    return _shaped(*tracking.export(database, settings), database, settings)


def _shaped(
    source: SourceGraph, tracked: list[tracking.Tracked], database: Database, settings: Settings
) -> tuple[Snapshot, Survey]:
    is_empty = not len(source.snapshot.facts) and not len(source.snapshot.attributes)
    if is_empty and (settings.scope_digest == DEFAULTS.scope_digest or not source.types):
        raise NoDataError(
            f"The database {database.name!r} has no relationships or properties to learn from. "
            "Load some, or check NEO4J_DATABASE."
        )
    return shape(source, settings, [s.now for s in tracked if s.stored["status"] != "pending"])


def shaped(statements: Snapshot, settings: Settings) -> Snapshot:
    """Files go through the same choices as a graph."""
    return shape(SourceGraph(statements), settings)[0]


def take_snapshot(
    database: Database,
    state: State,
    settings: Settings,
    check_memory: bool = False,
    upkeep: bool = False,
) -> tuple[Snapshot, list[str]]:
    """Also scrubs the state folder and, with `upkeep`, our records in the graph, and says so."""
    lost, _ = Backup(state, database).lost()

    def require_room(nodes: int, relationships: int) -> None:
        if check_memory:
            Size(nodes, 2 * relationships).require_room(settings)

    source, tracked = tracking.export(database, settings, require_room, lost)
    snapshot, notes = _shaped(source, tracked, database, settings)[0], []
    privacy = settings.privacy
    if state.drop_if_hidden(privacy, source.has_secrets):
        notes.append("Deleted the last model and snapshot, which may have held what is now hidden.")
    tracked = tracked if upkeep else []
    if count := refresh(database, tracked, snapshot.vocabulary, privacy, source.has_secrets):
        notes += [
            f"Scrubbed hidden properties from {counted(count, 'suggestion')}, decided or not."
        ]
    if lost:
        lacking = counted(len(lost), "decision")
        notes.append(f"The graph lacks {lacking} that a real sync will restore.")
    return snapshot, notes


def fit(snapshot: Snapshot, settings: Settings, runtime: Runtime, then_suggest: bool) -> Trained:
    with runtime.budget.share(0.8 if then_suggest else 0.95):  # The rest is to suggest and save.
        return backtest.train(snapshot, settings, runtime)


def with_text_model(
    snapshot: Snapshot, settings: Settings, progress: Progress, state: State | None = None
) -> Snapshot:
    """With the vectors of the settings' text model, if they name one and the result will fit."""
    if not settings.text_model:
        return snapshot
    Size.of(snapshot, to_encode=True).require_room(settings)
    cache = state.encodings if state else None
    return encoded(snapshot, settings.text_model, runtime_of(settings, progress), cache)


def train(
    snapshot: Snapshot, settings: Settings, progress: Progress, state: State | None = None
) -> Trained:
    require_fit(snapshot, settings)
    runtime = runtime_of(settings, progress, settings.time_budget)
    snapshot = with_text_model(snapshot, settings, progress, state)
    return fit(snapshot, settings, runtime, then_suggest=False)


def restore(
    state: State,
    settings: Settings,
    progress: Progress,
    has_lock: bool = False,
    snapshot: Snapshot | None = None,
) -> tuple[Trained, list[str]]:
    """The saved model, with the latest snapshot in view. If it is refitted, the notes say so."""
    stamp = state.stamp(state.model, state.snapshot)
    snapshot, runtime = snapshot or Snapshot.load(state.snapshot), runtime_of(settings, progress)
    try:
        return model_file.load(state.model, snapshot, runtime, state.encodings), []
    except OutdatedModelError as outdated:
        why = f"the model from the last snapshot, because {outdated}."
    log("refitting", f"Refitting {why}", logging.WARNING)
    original = model_file.settings_to_refit(state.model, snapshot, settings)
    trained, notes = train(snapshot, original, progress, state), [f"Refitted {why}"]
    try:
        with nullcontext() if has_lock else state.locked():
            if state.stamp(state.model, state.snapshot) == stamp:  # Else a run has overtaken us.
                model_file.save(trained, state.model, original)
    except StateError as error:
        notes.append(f"The refitted model was not saved. {error}")
        log("unsaved", notes[-1], logging.WARNING)
    # As if it were loaded: free of the training's seed and time budget.
    return trained.from_tree(trained.to_tree(), trained.model_input.exact, runtime), notes


def suggest(
    trained: Trained, state: State, settings: Settings, run: str = "", made_from: str = ""
) -> Queue:
    return _saved(compose.suggest(trained, settings, run or new_run()), state, made_from)


def suggest_for_nodes(
    snapshot: Snapshot,
    state: State,
    settings: Settings,
    runtime: Runtime,
    run: str = "",
    made_from: str = "",
) -> Queue:
    queue = compose.suggest_for_nodes(snapshot, settings, runtime, run or new_run())
    return _saved(queue, state, made_from)


def _saved(queue: Queue, state: State, made_from: str) -> Queue:
    queue = replace(queue, made_from=made_from)
    with suppress(StateError):
        earlier = Queue.load(state.suggestions)
        queue = queue.after(earlier)
        queue.account["changes"] = account.changes(earlier, queue)
    queue.save(state.suggestions)
    return queue


def gaps(snapshot: Snapshot, settings: Settings, state: State) -> list[gap_account.Row]:
    rows, states = list[gap_account.Row](), set[str]()
    if len(snapshot.facts):
        binned = ModelInput.of(snapshot).binned
        slots = census(binned, settings.required)
        rows += gap_account.account(slots, Estimate(binned, slots, stated=settings.stated_shares))
        states.update(map(gap_account.slot_state, slots))
    for slot in slots_of(Nodes(snapshot.nodes), settings):
        rows += node_gaps.slot_rows(slot)
        states.add(node_gaps.slot_state(slot))
    populations = Nodes(snapshot.nodes, apart=True).by_widest_label()
    states.update(map(node_gaps.duplicates_state, populations))
    earlier = []
    with suppress(StateError):
        if (last := Queue.load(state.suggestions)).source == snapshot.source:
            earlier = last.account.get("gaps", [])
    return gap_account.with_earlier(rows, earlier, states)


def write(
    database: Database,
    queue: Queue,
    settings: Settings,
    approve: Approval | None,
    accept: bool,
    settle: bool = False,
) -> writing.Written | None:
    """None if a first write was not approved.

    To `accept` a change passes the gate. To `settle` first adds to the track record.
    """
    if queue.source and queue.privacy is None and exporting.has_secrets(database):
        raise StateError(
            "These suggestions are from a release that read secrets, and the graph has some. "
            "Run `kgcomplete sync`, or `export`, `train` and `suggest` again."
        )
    is_first = queue.suggestions and not writing.has_written(database)
    if approve and is_first and not approve(queue, database.name or ""):
        return None
    with leased(database, queue.run):
        figures = figures_of(queue.account)
        if figures and queue.source == database.id:
            gate = enter_gate(database, settings, figures["relations"], accept)
            gate.check_quality(figures["quality"])
        if settle:
            writing.check_type(database, settings.suggestion_type)
            track_record.settle(database, settings)
        figures = figures if queue.source else None
        return writing.write(database, queue, settings.suggestion_type, settings, figures)
