"""The verbs. The command line calls these, and adds only parsing and printing.

Every verb that uses Neo4j takes the caller's driver and leaves it open. `database` defaults to the
user's home database. `progress` is called with a task's name, the units done and the units in all.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from kgcomplete import pipeline, tables
from kgcomplete.data import files
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.suggestions import Queue
from kgcomplete.data.terms import LOADED_LABEL, display
from kgcomplete.data.wording import statement_words
from kgcomplete.errors import InputError
from kgcomplete.graph import export as exporting
from kgcomplete.graph import load as loading
from kgcomplete.graph import purge as purging
from kgcomplete.graph import write as writing
from kgcomplete.graph.database import Database, Driver
from kgcomplete.progress import Progress, silent
from kgcomplete.settings import DEFAULTS, STATE, STUDIED_SLICES, TASKS, Settings, require_one_of
from kgcomplete.state import State

Source = str | Path | Sequence[str | Path] | pd.DataFrame
"""Statement files, or a DataFrame with `head`, `relation` and `tail` columns."""


@dataclass(frozen=True)
class Synced:
    """
    Attributes:
        quality: What the backtest found for each relation and qualifier key.
        notes: What was not read or suggested, and why.
        written: None after a dry run, or if the first write was not approved.
    """

    run: str
    statements: int
    suggestions: pd.DataFrame
    quality: pd.DataFrame
    notes: list[str]
    written: writing.Written | None


def _read(source: Source, names: str | Path | Mapping[str, str] | None, label: str) -> Snapshot:
    if isinstance(source, pd.DataFrame):
        rows = tables.rows_of(source)
    else:
        paths = [source] if isinstance(source, str | Path) else source
        rows = (row for path in paths for row in files.read_rows(Path(path)))
    if not label:
        raise InputError("The label cannot be empty.")
    named = files.read_names(Path(names)) if isinstance(names, str | Path) else names
    snapshot = files.collect({"facts": rows}, named, label).snapshot()
    if not len(snapshot.facts):
        raise InputError("There are no statements in the input.")
    return snapshot


def _snapshot(
    source: Driver | Source,
    names: str | Path | Mapping[str, str] | None,
    label: str,
    database: str | None,
    progress: Progress,
) -> Snapshot:
    if isinstance(source, Driver):
        return exporting.export(Database(source, database, progress))
    return _read(source, names, label)


def load(
    driver: Driver,
    source: Source,
    *,
    names: str | Path | Mapping[str, str] | None = None,
    label: str = LOADED_LABEL,
    database: str | None = None,
    progress: Progress = silent,
) -> loading.Loaded:
    """Put statements into Neo4j. All input is checked before anything is written."""
    return loading.load(Database(driver, database, progress), _read(source, names, label))


def export(
    driver: Driver,
    *,
    database: str | None = None,
    state: str | Path = STATE,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Save a snapshot of the graph in the state folder, and return its statements."""
    graph = Database(driver, database, progress)
    with State(state).locked() as folder:
        return tables.statements(pipeline.export(graph, folder))


def train(
    source: Source | None = None,
    settings: Settings = DEFAULTS,
    *,
    names: str | Path | Mapping[str, str] | None = None,
    label: str = LOADED_LABEL,
    state: str | Path = STATE,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Train on the last export, or on `source`. Returns the quality of each relation and key."""
    with State(state).locked() as folder:
        snapshot = Snapshot.load(folder.snapshot) if source is None else _read(source, names, label)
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
    """Export, train, suggest and write. A dry run changes nothing in the database."""
    graph = Database(driver, database, progress)
    writing.check_type(graph, settings.suggestion_type)
    with State(state).locked() as folder:
        snapshot = pipeline.export(graph, folder)
        trained = pipeline.train(snapshot, folder, settings, progress)
        queue = pipeline.suggest(trained, folder, settings)
        written = None if dry_run else pipeline.write(graph, queue, settings, approve)
    frames = tables.suggestions(queue), tables.quality(trained)
    return Synced(queue.run, len(snapshot.facts), *frames, queue.notes, written)


def ask(
    head: str,
    relation: str,
    tail: str,
    qualifiers: Mapping[str, object] | Sequence[tuple[str, object]] = (),
    settings: Settings = DEFAULTS,
    *,
    limit: int = 10,
    state: str | Path = STATE,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Fill in the one element given as `"?"`. With none, say how likely the statement is."""
    from kgcomplete.discovery.ask import BLANK, Answer, Asker

    pairs = qualifiers.items() if isinstance(qualifiers, Mapping) else qualifiers
    elements = [display(part) for part in (head, relation, tail, *chain(*pairs))]
    trained = pipeline.restore(State(state), settings, progress)
    if BLANK in elements[1::2] and not trained.model.is_prepared("predicate"):
        with State(state).locked() as folder:
            trained = pipeline.restore(folder, settings, progress)
            trained.model.prepare("predicate")
            trained.save(folder.model)
    answers = Asker(trained).ask(elements, limit)
    columns = [field.name for field in fields(Answer) if field.name != "scores"]
    scores = pd.DataFrame([answer.scores for answer in answers])
    return pd.DataFrame(map(vars, answers), columns=columns).join(scores)


def audit(
    source: Driver | Source,
    settings: Settings = DEFAULTS,
    *,
    limit: int = 100,
    out: str | Path | None = None,
    names: str | Path | Mapping[str, str] | None = None,
    label: str = LOADED_LABEL,
    database: str | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """The statements of a graph, or of files, that look most wrong, each with its `doubt`."""
    from kgcomplete.discovery.audit import doubts

    if out is not None:
        tables.check_output(Path(out))
    snapshot = _snapshot(source, names, label, database, progress)
    doubt = doubts(snapshot, settings, pipeline.runtime_of(settings, progress))
    rows = (-doubt).argsort(kind="stable")[:limit]
    worst = snapshot.facts.take(rows)
    texts = [statement_words(snapshot.vocabulary, worst, row) for row in range(len(worst))]
    frame = tables.statements(snapshot.with_facts(worst)).assign(text=texts, doubt=doubt[rows])
    if out is not None:
        tables.save(frame, Path(out))
    return frame


def purge(
    driver: Driver,
    *,
    drop_decisions: bool | Callable[[int], bool] = False,
    database: str | None = None,
    progress: Progress = silent,
) -> purging.Purged:
    """Remove our suggestions, run records and indexes.

    Refuses if some suggestions were decided on, unless `drop_decisions` is true or, given their
    number, returns true.
    """
    allowed = drop_decisions if callable(drop_decisions) else lambda _: drop_decisions
    return purging.purge(Database(driver, database, progress), allowed)


def evaluate(
    folder: str | Path,
    task: str = "entity",
    settings: Settings = DEFAULTS,
    *,
    join_valid: bool = True,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Train on a folder's `train` file, choose on `valid`, and report metrics on `test`."""
    from kgcomplete.evaluation import discover, tasks
    from kgcomplete.evaluation.dataset import Dataset

    require_one_of("task", task, TASKS)
    runtime, data = pipeline.runtime_of(settings, progress), Dataset.read(Path(folder))
    if task == "classify":
        report = tasks.classify(data, settings, runtime)
    elif task == "discover":
        settings = replace(settings, missing_share=data.share("test"))
        report = discover.discover(discover.withhold_test(data), settings, runtime)
    else:
        report = tasks.rank(data, task, settings, runtime, join_valid)
    return {"task": task, "model": settings.model, **report}


def slices(
    source: Driver | Source,
    settings: Settings = DEFAULTS,
    *,
    counts: Sequence[int] = STUDIED_SLICES,
    plot: str | Path | None = None,
    names: str | Path | Mapping[str, str] | None = None,
    database: str | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Train the NTN with each number of slices, on a graph, on files or on an `evaluate` folder.

    Returns a row for each, with `best` true for the one that is most accurate on valid.
    """
    from kgcomplete.evaluation import plots, slice_study
    from kgcomplete.evaluation.dataset import Dataset

    trials = [replace(settings, model="ntn", slices=count) for count in counts]
    if not trials:
        raise InputError("Give at least one number of slices.")
    if plot is not None:
        tables.check_output(Path(plot), plots.ENDINGS)
    runtime = pipeline.runtime_of(settings, progress)
    if isinstance(source, str | Path) and Path(source).is_dir():
        data = Dataset.read(Path(source))
    else:
        data = Dataset.drawn(_snapshot(source, names, LOADED_LABEL, database, progress), runtime)
    frame = slice_study.study(data.with_false(runtime), trials, runtime)
    if plot is not None:
        plots.save_slice_study(frame, Path(plot))
    return frame
