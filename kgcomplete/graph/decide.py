"""Decisions. Each is one transaction, is safe to repeat, and is kept on a `KgcDecision` node."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from kgcomplete.data.magnitudes import is_iso_date
from kgcomplete.data.suggestions import Suggestion
from kgcomplete.errors import ConflictError, MissingValueError
from kgcomplete.graph import changes, queue
from kgcomplete.graph.changes import Verdict
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Database, Run
from kgcomplete.graph.identity import Naming, confirm, locate
from kgcomplete.graph.matching import OPEN, Match, match
from kgcomplete.graph.records import FORMAT
from kgcomplete.graph.stored import Stored, row_of, spec_of, suggestion_of
from kgcomplete.settings import DEFAULTS

ACCEPTED, REJECTED = "accepted", "rejected"
CONFLICT, UNKNOWN, INCOMPLETE = FAILURES = "conflict", "unknown", "incomplete"


@dataclass(frozen=True)
class Outcome:
    """
    Attributes:
        outcome: `accepted`, `rejected`, `undone`, `unchanged`, or one of the `FAILURES`.
        needs: For an incomplete one, what the user must supply: `key` or `value`.
    """

    id: str
    outcome: str
    text: str = ""
    detail: str = ""
    needs: str | None = None


class Decider:
    def __init__(self, database: Database) -> None:
        self.database, self.types = database, queue.suggestion_types(database.read)

    def _attempt(self, id: str, work: Callable[[Run], Outcome]) -> Outcome:
        """A refusal rolls the whole transaction back."""
        self._text = ""
        try:
            return self.database.writing(work)
        except MissingValueError as error:
            return Outcome(id, INCOMPLETE, self._text, str(error), error.needs)
        except ConflictError as error:
            return Outcome(id, CONFLICT, self._text, str(error))

    def _edge(self, run: Run, id: str) -> tuple[Stored, str, str, str] | None:
        """The suggested edge, locked: what it stores, its two nodes and its element id."""
        for kind in self.types:
            for stored, start, end, element in run(statement("lock_suggestion", type=kind), id=id):
                self._text = stored["text"]
                return stored, start, end, element
        return None

    def _decision(self, run: Run, id: str) -> Stored | None:
        for (stored,) in run(statement("lock_decision"), id=id):
            self._text = stored["text"]
            return dict(stored)
        return None

    @cached_property
    def _naming(self) -> Naming:
        return Naming.of(self.database, self.database.read(statement("list_names"))[0][0], DEFAULTS)

    def decide(self, id: str, verdict: Verdict, if_marked: bool = False) -> Outcome:
        """With `if_marked`, only if the edge still has the verdict as its status."""

        def work(run: Run) -> Outcome:
            edge, earlier = self._edge(run, id), self._decision(run, id)
            if earlier:
                return _repeated(earlier, verdict)
            if not edge:
                return Outcome(id, UNKNOWN, detail="there is no such suggestion")
            stored, start, end, element = edge
            if (status := str(stored["status"]).lower()) != verdict.status:
                if if_marked:
                    return Outcome(id, "unchanged", stored["text"], "its status was set back")
                if status in (ACCEPTED, REJECTED):
                    raise ConflictError(f"it was {status} in Cypher; undo that first")
            ends = (
                [] if stored["kgc_spec"] else [self._naming.term_of(run, n) for n in (start, end)]
            )
            suggestion, change = suggestion_of(stored, *ends), {}
            if verdict.status == ACCEPTED:
                # The edge itself is on the right nodes, whatever has been edited since.
                known = {suggestion.head: start, suggestion.tail: end}
                if suggestion.role and suggestion.addition:
                    known = {suggestion.addition[1]: end}
                nodes = _elements(run, set(suggestion.nodes) - known.keys()) | known
                change = changes.carry_out(run, suggestion, nodes, verdict)
            record = _record(suggestion, verdict, change)
            query = statement("record_decision", type=stored["kgc_suggestion"])
            run(query, edge=element, decision=record, at=verdict.at)
            detail = "it was already in the graph" * (verdict.status == ACCEPTED and not change)
            return Outcome(id, verdict.status, stored["text"], detail)

        return self._attempt(id, work)

    def undo(self, id: str) -> Outcome:
        """Take back what a decision did, and put its suggestion back in the queue."""

        def work(run: Run) -> Outcome:
            edge, stored = self._edge(run, id), self._decision(run, id)
            if not stored:
                if not edge:
                    return Outcome(id, UNKNOWN, detail="there is no such decision")
                run(statement("set_status"), edge=edge[3], status="pending", conflict=None)
                outcome = "unchanged" if edge[0]["status"] == "pending" else "undone"
                return Outcome(id, outcome, self._text)
            changes.reverse(run, id, json.loads(stored["kgc_change"]))
            suggestion, kind = suggestion_of(stored), stored["kgc_suggestion"]
            (found,) = match(run, [suggestion], _elements(run, set(suggestion.nodes)))
            found = found if found.outcome == OPEN else Match(found.outcome)
            query = statement("reopen_decision", type=kind)
            run(query, id=id, type=kind, start=found.start, end=found.end)
            return Outcome(id, "undone", stored["text"])

        return self._attempt(id, work)

    def restore_all(self, decisions: Mapping[str, Stored]) -> list[Outcome]:
        """A graph that was never written to first needs a record of their types, and an index."""
        self.database.attempt(statement("index_decisions"))
        for kind in {stored["kgc_suggestion"] for stored in decisions.values()} - set(self.types):
            self.database.write(statement("record_import"), type=kind, format=FORMAT)
        return self.each("Importing", lambda id: self._restore(decisions[id]), list(decisions))

    def _restore(self, stored: Stored) -> Outcome:
        """Take in an exported decision. An accepted fact that the graph lacks is made again."""
        id, earlier_change = stored["id"], json.loads(stored["kgc_change"])
        supplied = {name: earlier_change.get(name) for name in ("key", "value")}
        verdict = Verdict(stored["status"], stored["decided_by"], stored["decided_at"], **supplied)
        verdict, suggestion = replace(verdict, bulk=bool(stored["bulk"])), suggestion_of(stored)

        def work(run: Run) -> Outcome:
            edge, earlier, change = self._edge(run, id), self._decision(run, id), changes.Change()
            if earlier:
                return _repeated(earlier, verdict)
            self._text = stored["text"]
            if verdict.status == ACCEPTED:
                nodes = _elements(run, set(suggestion.nodes))
                change = changes.carry_out(run, suggestion, nodes, verdict) or earlier_change
            row = row_of(suggestion, stored["model"], stored["run"])
            row["stored"] |= _record(suggestion, verdict, change)
            row["stored"]["kgc_suggestion"] = stored["kgc_suggestion"]
            run(
                statement("import_decision"),
                row=row,
                at=verdict.at,
                suggested_at=stored["suggested_at"],
            )
            if edge:
                run(statement("purge_suggestions"), rows=[edge[3]])
            return Outcome(id, verdict.status, stored["text"])

        return self._attempt(id, work)

    def each(self, task: str, act: Callable[[str], Outcome], ids: Sequence[str]) -> list[Outcome]:
        outcomes = []
        for id in ids:
            outcomes.append(act(id))
            self.database.progress(task, len(outcomes), len(ids))
        return outcomes

    def carry_out_marked(self) -> list[Outcome]:
        """Act on each status that was set in Cypher. A failure gets the status `conflict`."""
        marked = {
            stored["id"]: stored
            for kind in self.types
            for stored, *_ in self.database.read(statement("list_marked", type=kind))
            if str(stored["status"]).lower() in (ACCEPTED, REJECTED)
        }

        def act(id: str) -> Outcome:
            stored = marked[id]
            at = stored["decided_at"] if is_iso_date(stored["decided_at"] or "") else None
            supplied = stored["supplied_key"], stored["supplied_value"], bool(stored["bulk"])
            by = str(stored["decided_by"] or "Cypher")
            outcome = self.decide(id, Verdict(stored["status"].lower(), by, at, *supplied), True)
            if outcome.outcome in (CONFLICT, INCOMPLETE):
                self.database.writing(lambda run: self._flag(run, outcome))
            return outcome

        return self.each("Carrying out decisions", act, sorted(marked))

    def _flag(self, run: Run, outcome: Outcome) -> None:
        if edge := self._edge(run, outcome.id):
            run(statement("set_status"), edge=edge[3], status=CONFLICT, conflict=outcome.detail)


def _elements(run: Run, wanted: set[str]) -> dict[str, str]:
    return confirm(run, locate(run, wanted), wanted) if wanted else {}


def _repeated(earlier: Stored, verdict: Verdict) -> Outcome:
    said = f"{earlier['decided_by']} {earlier['status']} it earlier"
    if earlier["status"] != verdict.status:
        raise ConflictError(f"{said}; undo that first")
    return Outcome(earlier["id"], "unchanged", earlier["text"], said)


def _record(suggestion: Suggestion, verdict: Verdict, change: changes.Change) -> Stored:
    return {
        "status": verdict.status,
        "decided_by": verdict.by,
        "bulk": verdict.bulk,
        "conflict": None,
        "kgc_format": FORMAT,
        "kgc_spec": spec_of(suggestion),
        "kgc_change": json.dumps(change),
    }
