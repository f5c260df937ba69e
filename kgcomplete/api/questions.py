"""Questions about a graph or a model: `ask`, `gaps`, `audit`, `evaluate` and `slices`."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from itertools import chain
from pathlib import Path
from threading import Lock
from typing import Any, Unpack

import numpy as np
import pandas as pd

from kgcomplete.api import frames
from kgcomplete.config.settings import DEFAULTS, STATE, STUDIED_SLICES, TASKS, Settings
from kgcomplete.data import archive
from kgcomplete.data.arrays import Floats
from kgcomplete.data.roles import HEAD, TAIL, role_of
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.terms import LOADED_LABEL, display
from kgcomplete.data.wording import statement_text
from kgcomplete.errors import InputError, NoDataError, StateError, require_one_of
from kgcomplete.graph.database import Database, Driver
from kgcomplete.io import sources
from kgcomplete.io.descriptions import Described
from kgcomplete.io.sources import Names, Source
from kgcomplete.io.state import State
from kgcomplete.io.tabular import Columns
from kgcomplete.pipeline import steps
from kgcomplete.pipeline.encoding import encoded, encoder_of, with_encodings
from kgcomplete.pipeline.sizing import within_gpu_memory
from kgcomplete.progress import Progress, silent
lazy from kgcomplete.evaluation import discover, slice_study, tasks
lazy from kgcomplete.evaluation.dataset import Dataset
lazy from kgcomplete.suggesting.ask import BLANK, Answer, Asker
lazy from kgcomplete.suggesting.audit import doubts
lazy from kgcomplete.suggesting.nodes import audit as node_audit
lazy from kgcomplete.suggesting.nodes.ask import NodeAsker, is_about_node
lazy from kgcomplete.suggesting.stranger import with_stranger

type _Reading = tuple[Names, str, Columns, Described]


class _LastModel:
    """The last model asked stays in memory, for as long as its files stay the same."""

    def __init__(self) -> None:
        self.lock = Lock()
        self._key: object = None
        self._asker: Asker | None = None
        self._node_asker: NodeAsker | None = None

    def look_at(self, state: State, settings: Settings, progress: Progress) -> Snapshot:
        self._state, self._settings, self._progress = state, settings, progress
        key = state.stamp(state.model), state.stamp(state.snapshot), settings.device, settings.seed
        if key != self._key:
            self._key, self._asker, self._node_asker = None, None, None
            self._snapshot, self._key, self.stamp = Snapshot.load(state.snapshot), key, key[0]
        return self._snapshot

    def _report(self, task: str, done: int, total: int) -> None:
        self._progress(task, done, total)

    def asker(self) -> tuple[Asker, list[str]]:
        """Also returns the notes of a refit. `stamp` is then empty: it was not this model's."""
        notes: list[str] = []
        if not self._asker:
            if self._snapshot.is_only_nodes:
                raise NoDataError(f"There is no model to ask: {self._snapshot.too_few_links}.")
            given = self._state, self._settings, self._report
            trained, notes = steps.restore(*given, snapshot=self._snapshot)
            self._asker, self.stamp = Asker(trained), "" if notes else self.stamp
        return self._asker, notes

    def node_asker(self) -> NodeAsker:
        if not self._node_asker or self._node_asker.settings != self._settings:
            runtime = steps.runtime_of(self._settings, self._report)
            self._node_asker = NodeAsker(self._snapshot, self._settings, runtime)
        return self._node_asker


_LAST = _LastModel()


def _prepare(asker: Asker, state: State, stamp: str) -> None:
    """Train or load the network that fills in relations. Its file is written without the lock."""
    with suppress(StateError):
        kept = archive.load(state.predicates, "predicates")
        if stamp and kept["stamp"] == stamp:
            asker.model.take_preparation(kept["network"])
            return
    asker.model.prepare("predicate")
    with suppress(StateError):
        tree = {"stamp": stamp, "network": asker.model.preparation()}
        archive.save(state.predicates, "predicates", tree)


def _with_stranger(
    asker: Asker, elements: list[str], description: str, label: str | None
) -> tuple[Asker, list[str]]:
    """A copy of the model with the described node in view, and the question with its address."""
    trained, runtime, exact = asker.trained, asker.model.runtime, asker.trained.model_input.exact
    if not asker.model.reads_texts:
        raise InputError(
            f"The {asker.model.name} model reads no descriptions. Train the default one."
        )
    head, relation, tail, *rest = elements
    end, name, role = *((TAIL, tail) if head == BLANK else (HEAD, head)), None
    if relation != BLANK:
        stored = asker.snapshot.vocabulary.predicates[asker.lookup.predicate(relation)]
        role = role_of(exact.vocabulary.predicate_numbers.get(stored, -1), end)
    snapshot, term = with_stranger(exact, name, description, role, label)
    snapshot = encoded(snapshot, encoder_of(snapshot), runtime)
    asker = Asker(trained.from_tree(trained.to_tree(), snapshot, runtime))
    address = asker.lookup.address(asker.snapshot.vocabulary.entity_numbers[term])
    head, tail = (address, tail) if end == HEAD else (head, address)
    return asker, [head, relation, tail, *rest]


def _snapshot(
    source: Driver | Source, settings: Settings, how: _Reading, name: str | None, progress: Progress
) -> Snapshot:
    if isinstance(source, Driver):
        return steps.read(Database(source, name, progress), settings)[0]
    return steps.shaped(sources.as_exported(source, *how), settings)


@within_gpu_memory()
def ask(
    head: str,
    relation: str,
    tail: str,
    qualifiers: Mapping[str, object] | Sequence[tuple[str, object]] = (),
    settings: Settings = DEFAULTS,
    *,
    limit: int = 10,
    description: str | None = None,
    label: str | None = None,
    state: str | Path = STATE,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Fill in the one element given as `"?"`. With none, say how likely the statement is.

    In place of a relation, a node property, `":label"` or `"SAME_AS"` asks about the head itself.
    With a `description`, the head is a node that the graph does not have, or the tail is if the
    head is `"?"`. Its `label` is by default the commonest at that end.
    """
    if description is not None and head == tail == BLANK:
        raise InputError(f"Only one element can be {BLANK}.")
    if label is not None and description is None:
        raise InputError("A label goes with the description of a new node.")
    pairs = qualifiers.items() if isinstance(qualifiers, Mapping) else qualifiers
    elements = [display(part) for part in (head, relation, tail, *chain(*pairs))]
    with _LAST.lock:
        snapshot, notes = _LAST.look_at(State(state), settings, progress), list[str]()
        if is_about_node(snapshot, elements[1]):
            if len(elements) > 3 or description is not None or elements.count(BLANK) > 1:
                raise InputError(
                    f"Ask for {relation} of one node in the graph, with no qualifiers."
                )
            answers = _LAST.node_asker().ask(elements[0], elements[1], elements[2], limit)
        else:
            asker, notes = _LAST.asker()
            if BLANK in elements[1::2] and not asker.model.is_prepared("predicate"):
                _prepare(asker, State(state), _LAST.stamp)
            if description is not None:
                asker, elements = _with_stranger(asker, elements, description, label)
            answers = asker.ask(elements, limit)
    columns = [field.name for field in fields(Answer) if field.name != "scores"]
    rows = [[*(getattr(each, name) for name in columns), *each.scores.values()] for each in answers]
    frame = pd.DataFrame(rows, columns=[*columns, *(answers[0].scores if answers else ())])
    frame.attrs["notes"] = notes
    return frame


def gaps(
    source: Driver | Source,
    settings: Settings = DEFAULTS,
    *,
    out: str | Path | None = None,
    names: Names = None,
    label: str = LOADED_LABEL,
    database: str | None = None,
    state: str | Path = STATE,
    progress: Progress = silent,
    **columns: Unpack[Columns],
) -> pd.DataFrame:
    """What a graph, or files, visibly lack: a row for each label or type, and slot.

    It only counts. Where the state folder's last run saw the same gaps, a row says what came of it.
    """
    frames.check_output(out)
    snapshot = _snapshot(source, settings, (names, label, columns, None), database, progress)
    frame = frames.gaps(steps.gaps(snapshot, settings, State(state)))
    frames.save(frame, out)
    return frame


@within_gpu_memory()
def audit(
    source: Driver | Source,
    settings: Settings = DEFAULTS,
    *,
    limit: int = 100,
    out: str | Path | None = None,
    names: Names = None,
    texts: Described = None,
    label: str = LOADED_LABEL,
    database: str | None = None,
    progress: Progress = silent,
    **columns: Unpack[Columns],
) -> pd.DataFrame:
    """What looks most wrong in a graph, or in files, each with its `doubt` and its `kind`."""
    frames.check_output(out)
    snapshot = _snapshot(source, settings, (names, label, columns, texts), database, progress)
    runtime = steps.runtime_of(settings, progress)
    doubt: Floats = np.zeros(0)
    if not snapshot.is_only_nodes:
        doubt = doubts(steps.with_text_model(snapshot, settings, progress), settings, runtime)
    rows = (-doubt).argsort(kind="stable")[:limit]
    worst = snapshot.facts.take(rows)
    said = [statement_text(snapshot.vocabulary, worst, row) for row in range(len(worst))]
    frame = frames.statements(snapshot.with_facts(worst))
    frame = frame.assign(text=said, doubt=doubt[rows], kind="fact")
    if on_nodes := node_audit.doubts(snapshot, settings, runtime, limit):
        others = pd.DataFrame([x._asdict() | {"qualifiers": []} for x in on_nodes], dtype=object)
        frame = pd.concat([frame, others]).astype({"doubt": float})
        frame = frame.sort_values("doubt", ascending=False, kind="stable", ignore_index=True)[
            :limit
        ]
    frames.save(frame, out)
    return frame


@within_gpu_memory()
def evaluate(
    folder: str | Path,
    task: str = "entity",
    settings: Settings = DEFAULTS,
    *,
    join_valid: bool = True,
    texts: Described = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Train on a folder's `train` file, choose on `valid`, and report metrics on `test`."""
    require_one_of("task", task, TASKS)
    data = Dataset.read(Path(folder), texts)
    runtime = steps.runtime_of(settings, progress, settings.time_budget, shared=True)
    started, encoding = time.perf_counter(), {}
    if settings.text_model:
        data = replace(data, contents=with_encodings(data.contents, settings.text_model, runtime))
        encoding = {"encode_seconds": time.perf_counter() - started}
    if task == "classify":
        report = tasks.classify(data, settings, runtime)
    elif task == "discover":
        marks = discover.discover(discover.withhold_test(data), settings, runtime)
        report = {"missing_share": data.share("test"), **marks}
    else:
        report = tasks.rank(data, task, settings, runtime, join_valid)
    return {"task": task, "model": settings.model, **report, **encoding}


@within_gpu_memory()
def slices(
    source: Driver | Source,
    settings: Settings = DEFAULTS,
    *,
    counts: Sequence[int] = STUDIED_SLICES,
    plot: str | Path | None = None,
    names: Names = None,
    database: str | None = None,
    progress: Progress = silent,
    **columns: Unpack[Columns],
) -> pd.DataFrame:
    """Train the NTN with each number of slices, on a graph, on files or on an `evaluate` folder.

    Returns a row for each, with `best` true for the one that is most accurate on valid.
    """
    trials = [Settings(**vars(settings) | {"model": "ntn", "slices": count}) for count in counts]
    if not trials:
        raise InputError("Give at least one number of slices.")
    frames.check_output(plot, slice_study.PLOT_ENDINGS)
    runtime = steps.runtime_of(settings, progress)
    if isinstance(source, str | Path) and Path(source).is_dir():
        data = Dataset.read(Path(source))
    else:
        reading = names, LOADED_LABEL, columns, None
        data = Dataset.drawn(_snapshot(source, settings, reading, database, progress), runtime)
    frame = slice_study.study(data.with_false(runtime), trials, runtime)
    if plot is not None:
        slice_study.save_plot(frame, Path(plot))
    return frame
