"""`sync` and its steps, with `init`, `load`, `purge` and `report`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

import pandas as pd

from kgcomplete import launch
from kgcomplete.api import frames
from kgcomplete.api.curation import outcome_frame
from kgcomplete.config.settings import DEFAULTS, STATE, Settings
from kgcomplete.curation import purge as purging
from kgcomplete.curation.backup import Backup
from kgcomplete.curation.write import Written as Written
from kgcomplete.data.runs import RunRecord
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.data.terms import LOADED_LABEL
from kgcomplete.errors import InputError
from kgcomplete.graph import load as loading
from kgcomplete.graph.database import Database, Driver, Login
from kgcomplete.graph.edit.lookup import OBSTACLES as OBSTACLES
from kgcomplete.io import sources
from kgcomplete.io.descriptions import Described, Descriptions
from kgcomplete.io.sources import Names, Source
from kgcomplete.io.state import State
from kgcomplete.io.tabular import Columns
from kgcomplete.operations import metrics
from kgcomplete.pipeline import model_file, steps, workers
from kgcomplete.pipeline.gate import mean_mrr as mean_mrr
from kgcomplete.pipeline.sizing import within_gpu_memory
from kgcomplete.pipeline.steps import Approval as Approval
from kgcomplete.pipeline.sync import Sync
from kgcomplete.progress import Progress, silent
from kgcomplete.reporting import page
from kgcomplete.schema.draft import draft
from kgcomplete.schema.survey import Survey
from kgcomplete.suggesting.kinds import KINDS as KINDS
from kgcomplete.suggesting.kinds import statement_kinds as statement_kinds
from kgcomplete.suggesting.queue import Queue
lazy from kgcomplete.suggesting import account


@dataclass(frozen=True)
class Synced:
    """
    Attributes:
        quality: What the backtest found for each relation, qualifier key and node property.
        notes: What was not read or suggested, and why.
        written: None after a dry run, or if the first write was not approved.
        decisions: The outcome of each status that had been set in Cypher.
        training: `full`, `update` if it went on from the last model, or `none`.
        unchanged: Whether the queue in the graph was up to date, so that nothing was written.
        gaps: What the graph visibly lacks, and what became of it, as from `gaps`.
        events: Those of the notes that are about this run, and not about its queue.
    """

    run: str
    statements: int
    suggestions: pd.DataFrame
    quality: pd.DataFrame
    notes: list[str]
    written: Written | None
    decisions: pd.DataFrame
    training: str
    unchanged: bool
    events: list[str]
    gaps: pd.DataFrame


@dataclass(frozen=True)
class Draft:
    toml: str
    survey: Survey


def init(
    driver: Driver,
    *,
    out: str | Path | None = None,
    force: bool = False,
    database: str | None = None,
    progress: Progress = silent,
) -> Draft:
    """Inspect the graph, read-only, and draft settings that say what a bare `sync` would do."""
    frames.check_output(out, [".toml"])
    _, survey = steps.read(Database(driver, database, progress), DEFAULTS)
    text, mode = draft(survey), "wb" if force else "xb"
    if out is not None:
        with InputError.on_os_error(f"Cannot write {out}"), Path(out).open(mode) as file:
            file.write(text.encode())
    return Draft(text, survey)


def load(
    driver: Driver,
    source: Source,
    *,
    names: Names = None,
    texts: Described = None,
    label: str = LOADED_LABEL,
    database: str | None = None,
    progress: Progress = silent,
    **columns: Unpack[Columns],
) -> loading.Loaded:
    """Put statements into Neo4j. All input is checked before anything is written."""
    described = Descriptions.read(texts)
    snapshot = sources.read(source, names, label, columns, described)
    descriptions = described.of_nodes(snapshot.vocabulary)
    return loading.load(Database(driver, database, progress), snapshot, descriptions)


def export(
    driver: Driver,
    settings: Settings = DEFAULTS,
    *,
    rows: bool = True,
    database: str | None = None,
    state: str | Path = STATE,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Save a snapshot of the graph in the state folder, and return its statements.

    `attrs` sums them up. Without `rows` that is all, which is quicker on a large graph.
    """
    with State(state).locked() as folder:
        snapshot, _ = steps.take_snapshot(Database(driver, database, progress), folder, settings)
        snapshot.save(folder.snapshot)
    snapshot = snapshot.with_facts(Statements.concat([snapshot.facts, snapshot.same_as]))
    frame = frames.statements(snapshot) if rows else pd.DataFrame()
    frame.attrs = {
        "statements": len(snapshot.facts),
        "qualifiers": len(snapshot.facts.qualifiers),
        "nodes": snapshot.n_nodes,
        "left_out": snapshot.left_out,
        "snapshot": str(folder.snapshot),
        "notes": snapshot.remarks,
    }
    return frame


@within_gpu_memory()
def train(
    source: Source | None = None,
    settings: Settings = DEFAULTS,
    *,
    names: Names = None,
    texts: Described = None,
    label: str = LOADED_LABEL,
    state: str | Path = STATE,
    progress: Progress = silent,
    **columns: Unpack[Columns],
) -> pd.DataFrame:
    """Train on the last export, or on `source`. Returns the quality of each relation and key."""
    with State(state).locked() as folder:
        if source is None:
            snapshot = Snapshot.load(folder.snapshot)
            if snapshot.is_only_nodes:
                return pd.DataFrame()
        else:
            snapshot = steps.shaped(
                sources.as_exported(source, names, label, columns, texts), settings
            )
        trained = steps.train(snapshot, settings, progress, folder)
        model_file.save(trained, folder.model, settings)
        if source is not None:
            snapshot.save(folder.snapshot)
    return pd.DataFrame(account.quality(trained))


@within_gpu_memory()
def suggest(
    settings: Settings = DEFAULTS,
    *,
    out: str | Path | None = None,
    state: str | Path = STATE,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Suggest what the last snapshot lacks, best first. `attrs["notes"]` says what was skipped.

    Missing shares that the settings give take the place of those that the model was trained with.
    """
    frames.check_output(out)
    with State(state).locked() as folder:
        snapshot, notes = Snapshot.load(folder.snapshot), list[str]()
        if snapshot.is_only_nodes:
            runtime = steps.runtime_of(settings, progress)
            queue = steps.suggest_for_nodes(snapshot, folder, settings, runtime)
        else:
            trained, notes = steps.restore(folder, settings, progress, True, snapshot)
            queue = steps.suggest(trained.told(settings, keep=True), folder, settings)
    frame = frames.suggestions(replace(queue, notes=notes + queue.notes))
    frames.save(frame, out)
    return frame


def write(
    driver: Driver,
    suggestions: pd.DataFrame | None = None,
    settings: Settings = DEFAULTS,
    *,
    approve: Approval | None = None,
    accept_change: bool = False,
    database: str | None = None,
    state: str | Path = STATE,
    progress: Progress = silent,
) -> Written | None:
    """Make the last suggestions, or those of them in `suggestions`, the graph's pending queue."""
    graph = Database(driver, database, progress)
    with State(state).locked() as folder:
        queue = Queue.load(folder.suggestions)
        if suggestions is not None:
            ids = set(suggestions.get("id", [None]))
            queue = replace(queue, suggestions=[s for s in queue.suggestions if s.id in ids])
            if len(queue.suggestions) < len(ids):
                raise InputError("Every row to write needs an `id` from the last `suggest`.")
        return steps.write(graph, queue, settings, approve, accept_change, settle=True)


def sync(
    driver: Driver | Login,
    settings: Settings = DEFAULTS,
    *,
    dry_run: bool = False,
    retrain: bool = False,
    accept_change: bool = False,
    approve: Approval | None = None,
    metrics_file: str | Path | None = None,
    database: str | None = None,
    state: str | Path = STATE,
    progress: Progress = silent,
) -> Synced:
    """Carry out decisions made in Cypher; export, train, suggest and write.

    A dry run changes nothing in the database. `retrain` starts from nothing, however little has
    changed. `accept_change` publishes from a graph that has shrunk, or from a worse model.
    Under torchrun, all workers but the first return an empty result.
    """
    path = metrics.checked(metrics_file)
    job = Sync(State(state), settings, progress, dry_run, approve, retrain, accept_change, path)
    if launch.is_leader():
        run = job.run(driver, database).run
    else:
        workers.follow(settings)
        run = RunRecord("", "", "")
    return Synced(
        job.queue.run,
        run.statements or 0,
        frames.suggestions(job.queue),
        pd.DataFrame([*job.queue.account.get(part, ()) for part in ("quality", "node_quality")]),
        job.notes + job.queue.notes,
        job.written,
        outcome_frame(job.decided),
        run.training or "none",
        run.status == "unchanged",
        job.notes,
        frames.gaps(job.queue.account.get("gaps", [])),
    )


def purge(
    driver: Driver,
    *,
    drop_decisions: bool | Callable[[int], bool] = False,
    database: str | None = None,
    state: str | Path = STATE,
    progress: Progress = silent,
) -> purging.Purged:
    """Remove our suggestions, records and indexes. Loaded data and accepted facts stay.

    Refuses if some suggestions were decided on, unless `drop_decisions` is true or, given their
    number, returns true. The state folder's copy of the decisions goes too.
    """
    allowed = drop_decisions if callable(drop_decisions) else lambda _: drop_decisions
    graph = Database(driver, database, progress)
    with steps.leased(graph, "purge"):
        purged = purging.purge(graph, allowed)
        Backup(State(state), graph).drop()
        return purged


def report(out: str | Path = "kgcomplete-report.html", *, state: str | Path = STATE) -> Path:
    """Write one self-contained page about the last run. Needs no database."""
    frames.check_output(out, [".html", ".htm"])
    text = page.render(Queue.load(State(state).suggestions))
    with InputError.on_os_error(f"Cannot write {out}"):
        Path(out).write_text(text, encoding="utf-8", errors="replace")
    return Path(out)
