"""`sync` and its steps, with `init`, `load` and `purge`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

import pandas as pd

from kgcomplete import pipeline, tables
from kgcomplete.api.curation import outcome_frame
from kgcomplete.data import sources
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.sources import Names, Source
from kgcomplete.data.suggestions import Queue
from kgcomplete.data.tabular import Columns
from kgcomplete.data.terms import LOADED_LABEL
from kgcomplete.errors import InputError
from kgcomplete.graph import load as loading
from kgcomplete.graph import purge as purging
from kgcomplete.graph import write as writing
from kgcomplete.graph.database import Database, Driver
from kgcomplete.graph.decide import Decider
from kgcomplete.progress import Progress, silent
from kgcomplete.settings import DEFAULTS, STATE, Settings
from kgcomplete.shaping.draft import draft
from kgcomplete.shaping.survey import Survey
from kgcomplete.state import State


@dataclass(frozen=True)
class Synced:
    """
    Attributes:
        quality: What the backtest found for each relation and qualifier key.
        notes: What was not read or suggested, and why.
        written: None after a dry run, or if the first write was not approved.
        decisions: The outcome of each status that had been set in Cypher.
    """

    run: str
    statements: int
    suggestions: pd.DataFrame
    quality: pd.DataFrame
    notes: list[str]
    written: writing.Written | None
    decisions: pd.DataFrame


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
    if out is not None:
        tables.check_output(Path(out), [".toml"])
    _, survey = pipeline.read(Database(driver, database, progress), DEFAULTS)
    text = draft(survey)
    if out is not None:
        with (
            tables.writing(Path(out)),
            Path(out).open("w" if force else "x", encoding="utf-8") as file,
        ):
            file.write(text)
    return Draft(text, survey)


def load(
    driver: Driver,
    source: Source,
    *,
    names: Names = None,
    label: str = LOADED_LABEL,
    database: str | None = None,
    progress: Progress = silent,
    **columns: Unpack[Columns],
) -> loading.Loaded:
    """Put statements into Neo4j. All input is checked before anything is written."""
    snapshot = sources.read(source, names, label, columns)
    return loading.load(Database(driver, database, progress), snapshot)


def export(
    driver: Driver,
    settings: Settings = DEFAULTS,
    *,
    database: str | None = None,
    state: str | Path = STATE,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Save a snapshot of the graph in the state folder, and return its statements."""
    graph = Database(driver, database, progress)
    with State(state).locked() as folder:
        return tables.statements(pipeline.export(graph, folder, settings))


def train(
    source: Source | None = None,
    settings: Settings = DEFAULTS,
    *,
    names: Names = None,
    label: str = LOADED_LABEL,
    state: str | Path = STATE,
    progress: Progress = silent,
    **columns: Unpack[Columns],
) -> pd.DataFrame:
    """Train on the last export, or on `source`. Returns the quality of each relation and key."""
    with State(state).locked() as folder:
        if source is None:
            snapshot = Snapshot.load(folder.snapshot)
        else:
            snapshot = pipeline.shaped(sources.read(source, names, label, columns), settings)
        trained = pipeline.train(snapshot, folder, settings, progress)
        if source is not None:
            snapshot.save(folder.snapshot)
        return tables.quality(trained)


def suggest(
    settings: Settings = DEFAULTS,
    *,
    out: str | Path | None = None,
    state: str | Path = STATE,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Suggest what the last snapshot lacks, best first. `attrs["notes"]` says what was skipped."""
    if out is not None:
        tables.check_output(Path(out))
    with State(state).locked() as folder:
        queue = pipeline.suggest(pipeline.restore(folder, settings, progress), folder, settings)
    frame = tables.suggestions(queue)
    if out is not None:
        tables.save(frame, Path(out))
    return frame


def write(
    driver: Driver,
    suggestions: pd.DataFrame | None = None,
    settings: Settings = DEFAULTS,
    *,
    approve: pipeline.Approval | None = None,
    database: str | None = None,
    state: str | Path = STATE,
    progress: Progress = silent,
) -> writing.Written | None:
    """Make the last suggestions, or those of them in `suggestions`, the graph's pending queue."""
    graph = Database(driver, database, progress)
    with State(state).locked() as folder:
        queue = Queue.load(folder.suggestions)
        if suggestions is not None:
            ids = set(suggestions.get("id", [None]))
            queue = replace(queue, suggestions=[s for s in queue.suggestions if s.id in ids])
            if len(queue.suggestions) < len(ids):
                raise InputError("Every row to write needs an `id` from the last `suggest`.")
        return pipeline.write(graph, queue, settings, approve)


def sync(
    driver: Driver,
    settings: Settings = DEFAULTS,
    *,
    dry_run: bool = False,
    approve: pipeline.Approval | None = None,
    database: str | None = None,
    state: str | Path = STATE,
    progress: Progress = silent,
) -> Synced:
    """Carry out decisions made in Cypher; export, train, suggest and write.

    A dry run changes nothing in the database.
    """
    graph = Database(driver, database, progress)
    writing.check_type(graph, settings.suggestion_type)
    with State(state).locked() as folder:
        decided = outcome_frame([] if dry_run else Decider(graph).carry_out_marked())
        snapshot = pipeline.export(graph, folder, settings)
        trained = pipeline.train(snapshot, folder, settings, progress)
        queue = pipeline.suggest(trained, folder, settings)
        written = None if dry_run else pipeline.write(graph, queue, settings, approve)
    frames = tables.suggestions(queue), tables.quality(trained)
    return Synced(queue.run, len(snapshot.facts), *frames, queue.notes, written, decided)


def purge(
    driver: Driver,
    *,
    drop_decisions: bool | Callable[[int], bool] = False,
    database: str | None = None,
    progress: Progress = silent,
) -> purging.Purged:
    """Remove our suggestions, records and indexes. Loaded data and accepted facts stay.

    Refuses if some suggestions were decided on, unless `drop_decisions` is true or, given their
    number, returns true.
    """
    allowed = drop_decisions if callable(drop_decisions) else lambda _: drop_decisions
    return purging.purge(Database(driver, database, progress), allowed)
