"""Bringing saved decisions into a graph: from an exported file, or from the state folder's copy."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from kgcomplete.curation.decide import FAILURES, Decider, Outcome, as_found, record_of, repeated
from kgcomplete.curation.profiles import Trace
from kgcomplete.curation.recognition import Recognition, recognise
from kgcomplete.curation.stored import Stored, is_whole, row_of, suggestion_of, traces_of
from kgcomplete.data import terms
from kgcomplete.errors import ConflictError
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Database, ManagedTransaction, Run, streaming
from kgcomplete.graph.edit.editor import ACCEPTED, Change, Verdict
from kgcomplete.graph.edit.lookup import OBSTACLES
from kgcomplete.graph.identity import confirm
from kgcomplete.graph.records import FORMAT, suggestion_types

_CARRIED = ("kgc_suggestion", "kgc_nodes", "kgc_privacy", "kgc_start", "kgc_end", "correction")
_SUPPLIED = ("key", "value", "properties")  # The parts of a change that the curator gave.
_UNSURE = "its key no longer shows for sure which node is meant"


def imported(database: Database, decisions: Mapping[str, Stored]) -> list[Outcome]:
    """Record each, and make the accepted facts that the graph lacks. Any doubt is a conflict."""
    return _Restorer(database, list(decisions.values()), may_follow=False).each("Importing")


def restored(database: Database, lost: Sequence[Stored]) -> None:
    """Record all that this graph had before it was wiped, since its nodes may be yet to come.

    An accepted fact is made again, or else waits with its `conflict` for `retried`.
    """
    present = {id for (id,) in database.read(statement("decisions/list_ids"))}
    lost = [stored for stored in lost if stored["id"] not in present]
    _make_room(database, lost)
    waits = "it has yet to be made again"
    rows = [_row(s, _supplied(s), waits) if s["status"] == ACCEPTED else _row(s, {}) for s in lost]
    database.write_rows(statement("decisions/import"), rows, "Restoring decisions")


def retried(database: Database) -> list[Outcome]:
    """Carry out the restored acceptances that wait, as far as the graph now allows."""
    rows = database.read(statement("decisions/list_waiting"))
    if not (waiting := [stored for (stored,) in rows if is_whole(stored)]):
        return []
    outcomes = _Restorer(database, waiting, may_follow=True).each("Making accepted facts again")
    failed = [[each.id, each.detail] for each in outcomes if each.outcome in FAILURES]
    database.write_rows(statement("decisions/set_conflicts"), failed, "")
    return outcomes


def _make_room(database: Database, decisions: Sequence[Stored]) -> None:
    """A graph that was never written to first needs a record of their types, and an index."""
    database.attempt(statement("decisions/index"))
    known = suggestion_types(database.read)
    for type in {stored["kgc_suggestion"] for stored in decisions} - set(known):
        database.write(statement("decisions/record_import"), type=type, format=FORMAT)


def _supplied(stored: Stored) -> Change:
    change = json.loads(stored["kgc_change"])
    return {name: change[name] for name in _SUPPLIED if name in change}


def _verdict(stored: Stored) -> Verdict:
    given = _supplied(stored)
    if not terms.is_range(suggestion_of(stored).answer):
        given.pop("value", None)
    said = stored["status"], stored["decided_by"], stored["decided_at"]
    return Verdict(*said, bulk=bool(stored["bulk"]), **given)


def _row(stored: Stored, change: Change, conflict: str | None = None) -> dict[str, Any]:
    suggestion = suggestion_of(stored)
    row = row_of(suggestion, stored["model"], stored["run"])
    row["stored"] |= record_of(suggestion, _verdict(stored), change) | {"conflict": conflict}
    row["stored"] |= {name: stored[name] for name in _CARRIED}
    return row | {"decided_at": stored["decided_at"], "suggested_at": stored["suggested_at"]}


class _Restorer:
    def __init__(self, database: Database, decisions: Sequence[Stored], may_follow: bool) -> None:
        """With `may_follow`, a node that has another key now will do, if all else is conclusive."""
        _make_room(database, decisions)
        self.decider, self.may_follow = Decider(database), may_follow
        self.decisions = {stored["id"]: stored for stored in decisions}
        self.found = database.reading(self._recognised)

    def _recognised(self, transaction: ManagedTransaction) -> dict[Trace, Recognition]:
        run, found = streaming(transaction), dict[Trace, Recognition]()
        for stamp in {stored["kgc_privacy"] for stored in self.decisions.values()}:
            own = [each for each in self.decisions.values() if each["kgc_privacy"] == stamp]
            profiler = self.decider.profiler(run, own[0])
            found |= recognise(run, profiler, (t for each in own for t in traces_of(each)))
        return found

    def each(self, task: str) -> list[Outcome]:
        def act(id: str) -> Outcome:
            stored = self.decisions[id]
            return self.decider.attempt(id, partial(self._restore, stored), stored["text"])

        return self.decider.each(task, act, list(self.decisions))

    def _restore(self, stored: Stored, run: Run) -> Outcome:
        id, verdict, change = stored["id"], _verdict(stored), Change()
        edge, earlier = self.decider.edge(run, id), self.decider.decision(run, id)
        if earlier and not (earlier["conflict"] and verdict.status == ACCEPTED):
            return repeated(earlier, replace(verdict, value=None))
        if self.may_follow and not earlier:
            return Outcome(id, "unchanged", stored["text"], "it was undone")
        original = suggestion_of(stored)
        found = self._nodes(run, stored)
        for trace in traces_of(stored):
            if trace[0] not in found and trace in self.found:
                raise ConflictError(_UNSURE)
            # An intermediate node may be one that an earlier acceptance has only just made again.
            if trace[0] not in found and trace[0] != original.own_node:
                raise ConflictError(OBSTACLES["node_not_found"])
        if verdict.status == ACCEPTED:
            suggestion, nodes = as_found(original, found)
            change = suggestion.accept(self.decider.editor(run, stored), nodes, verdict)
            change = change or json.loads(stored["kgc_change"])
        run(statement("decisions/import"), rows=[_row(stored, change)])
        if edge and not self.may_follow:
            run(statement("queue/purge"), rows=[edge.element])
        return Outcome(id, verdict.status, stored["text"])

    def _nodes(self, run: Run, stored: Stored) -> dict[str, Recognition]:
        """Those that are sure, and in this transaction still as they were seen."""
        found = [(t[0], self.found[t]) for t in traces_of(stored) if t in self.found]
        sure = {t: x for t, x in found if x.is_sure and (self.may_follow or not x.has_moved)}
        located = {term: each.sighting.located for term, each in sure.items()}
        return {term: sure[term] for term in confirm(run, located, sure)}
