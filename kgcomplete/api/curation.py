"""Looking at the queue, deciding on it, and keeping the decisions."""

import getpass
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from kgcomplete.api import frames
from kgcomplete.config.settings import STATE
from kgcomplete.curation import queue, restore
from kgcomplete.curation.backup import Backup
from kgcomplete.curation.decide import FAILURES as FAILURES
from kgcomplete.curation.decide import Decider, Outcome
from kgcomplete.curation.queue import Filter
from kgcomplete.curation.stored import MALFORMED, Stored, as_lines, checked_decision
from kgcomplete.data import archive
from kgcomplete.errors import InputError
from kgcomplete.graph.database import Database, Driver
from kgcomplete.graph.edit.editor import ACCEPTED, REJECTED, Verdict
from kgcomplete.io import files
from kgcomplete.io.state import State
from kgcomplete.progress import Progress, silent

Ids = str | Iterable[str] | pd.DataFrame | None
Confirm = Callable[[pd.DataFrame], bool]
"""Is shown what a bulk decision covers, and may say no."""

_SHOWN = ["id", "kind", "relation", "confidence", "text", "reasons", "basis"]
_DECIDED = ["status", "decided_by", "decided_at", "bulk", "correction"]


def pending(
    driver: Driver, *, database: str | None = None, **chosen: Unpack[Filter]
) -> pd.DataFrame:
    """The suggestions that wait for a decision, most confident first."""
    found = queue.pending(Database(driver, database).read, chosen)
    return pd.DataFrame(found, columns=_SHOWN)


def accept(
    driver: Driver,
    ids: Ids = None,
    *,
    key: Any = None,
    value: Any = None,
    properties: Mapping[str, Any] | None = None,
    by: str | None = None,
    confirm: Confirm | None = None,
    database: str | None = None,
    state: str | Path = STATE,
    progress: Progress = silent,
    **chosen: Unpack[Filter],
) -> pd.DataFrame:
    """Make suggestions real. Returns an `outcome` for each; a conflict changes nothing.

    `key` is for a new intermediate node, and `properties` are further ones for a new fact. `value`
    is the exact one for a suggested range, or else the right answer in place of the suggested one.
    """
    verdict = Verdict(ACCEPTED, by or _user(), None, key, value, ids is None, properties or {})
    graph = Database(driver, database, progress)
    return _decide(graph, State(state), ids, chosen, confirm, verdict)


def reject(
    driver: Driver,
    ids: Ids = None,
    *,
    by: str | None = None,
    confirm: Confirm | None = None,
    database: str | None = None,
    state: str | Path = STATE,
    progress: Progress = silent,
    **chosen: Unpack[Filter],
) -> pd.DataFrame:
    """Take suggestions out of the queue for good."""
    verdict = Verdict(REJECTED, by or _user(), bulk=ids is None)
    graph = Database(driver, database, progress)
    return _decide(graph, State(state), ids, chosen, confirm, verdict)


def undo(
    driver: Driver,
    ids: Ids = None,
    *,
    confirm: Confirm | None = None,
    database: str | None = None,
    state: str | Path = STATE,
    progress: Progress = silent,
    **chosen: Unpack[Filter],
) -> pd.DataFrame:
    """Take decisions back. An accepted fact that has been edited since is left, as a conflict."""
    graph = Database(driver, database, progress)
    # Later decisions may rest on earlier ones.
    listed = _ids(ids, chosen, confirm, lambda f: queue.decided(graph.read, f)[::-1])
    decider = Decider(graph)
    try:
        return outcome_frame(decider.each("Undoing", decider.undo, listed))
    finally:
        Backup(State(state), graph).follow()


def _decide(
    graph: Database, state: State, ids: Ids, chosen: Filter, ask: Confirm | None, verdict: Verdict
) -> pd.DataFrame:
    listed, decider = _ids(ids, chosen, ask, partial(queue.pending, graph.read)), Decider(graph)
    if len(listed) > 1 and (verdict.key, verdict.value) != (None, None):
        raise InputError("A key or a value goes with one suggestion at a time.")
    decide = partial(decider.decide, verdict=verdict)
    try:
        return outcome_frame(decider.each("Deciding", decide, listed))
    finally:
        Backup(state, graph).follow(added=listed)


def _ids(
    ids: Ids, chosen: Filter, confirm: Confirm | None, find: Callable[[Filter], list[Stored]]
) -> list[str]:
    if (ids is None) == all(part is None for part in chosen.values()):
        raise InputError("Give either ids, or a relation, kind, node or confidence to choose by.")
    if ids is None:
        found = pd.DataFrame(find(chosen), columns=_SHOWN)
        return list(found["id"]) if not len(found) or not confirm or confirm(found) else []
    if isinstance(ids, pd.DataFrame) and "id" not in ids:
        raise InputError("The DataFrame has no column named 'id'.")
    given = [ids] if isinstance(ids, str) else ids["id"] if isinstance(ids, pd.DataFrame) else ids
    return list(dict.fromkeys(map(str, given)))


def _user() -> str:
    try:
        return getpass.getuser()
    except KeyError, OSError:
        return "unknown"


def outcome_frame(outcomes: list[Outcome]) -> pd.DataFrame:
    return pd.DataFrame(map(vars, outcomes), columns=[each.name for each in fields(Outcome)])


def decisions(
    driver: Driver,
    *,
    out: str | Path | None = None,
    database: str | None = None,
    **chosen: Unpack[Filter],
) -> pd.DataFrame:
    """The decisions on record, oldest first. `out` saves them in the form that can be imported."""
    found = queue.decided(Database(driver, database).read, chosen)
    if out is not None:
        frames.check_output(out, [".jsonl"])
        with InputError.on_os_error(f"Cannot write {out}"), archive.replacing(Path(out)) as file:
            file.write(as_lines(found))
    return pd.DataFrame(found, columns=_SHOWN + _DECIDED)


def import_decisions(
    driver: Driver,
    path: str | Path,
    *,
    database: str | None = None,
    state: str | Path = STATE,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Record saved decisions, and make the accepted facts that the graph lacks."""
    found = {}
    for number, line in enumerate(files.read_lines(Path(path)), 1):
        if line.strip():
            try:
                stored = checked_decision(json.loads(line))
            except MALFORMED:
                problem = "not a decision as `decisions export` saves it"
                raise InputError(f"{path}, line {number}: {problem}.") from None
            found[stored["id"]] = stored
    graph = Database(driver, database, progress)
    outcomes = restore.imported(graph, found)
    Backup(State(state), graph).follow()
    return outcome_frame(outcomes)
