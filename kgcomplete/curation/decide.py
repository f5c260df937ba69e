"""Decisions. Each is one transaction, is safe to repeat, and is kept on a `KgcDecision` node."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from kgcomplete.config.privacy import Privacy
from kgcomplete.curation import marks, profiles
from kgcomplete.curation.profiles import Profiler
from kgcomplete.curation.recognition import Recognition, recognise
from kgcomplete.curation.stored import (
    Stored,
    is_whole,
    spec_of,
    status_of,
    suggestion_of,
    traces_of,
)
from kgcomplete.data import terms
from kgcomplete.errors import ConflictError, MissingValueError, RefusedError
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Database, Rows, Run
from kgcomplete.graph.edit import values
from kgcomplete.graph.edit.editor import ACCEPTED, DAMAGED, REJECTED, Change, Editor, Verdict
from kgcomplete.graph.edit.lookup import OBSTACLES, OPEN
from kgcomplete.graph.identity import confirm, locate
from kgcomplete.graph.records import FORMAT, suggestion_types
from kgcomplete.suggesting.kinds.base import WITHHELD, Suggestion

CONFLICT, UNKNOWN, INCOMPLETE = FAILURES = "conflict", "unknown", "incomplete"


@dataclass(frozen=True)
class Outcome:
    """
    Attributes:
        outcome: `accepted`, `rejected`, `undone`, `unchanged`, or one of the `FAILURES`.
        needs: For an incomplete one, what the user must supply: `key`, `value` or `properties`.
    """

    id: str
    outcome: str
    text: str = ""
    detail: str = ""
    needs: str | None = None


class Edge(NamedTuple):
    """A suggested edge: what it stores, and the element ids of its two nodes and itself."""

    stored: Stored
    start: str
    end: str
    element: str


class Decider:
    def __init__(self, database: Database) -> None:
        self.database, self.types = database, suggestion_types(database.read)
        self._profilers: dict[str | None, Profiler] = {}

    def attempt(self, id: str, work: Callable[[Run], Outcome], text: str = "") -> Outcome:
        """A refusal, ours or the server's, rolls the whole transaction back."""
        self._text = text
        try:
            return self.database.writing(work)
        except MissingValueError as error:
            return Outcome(id, INCOMPLETE, self._text, str(error), error.needs)
        except (ConflictError, RefusedError) as error:
            return Outcome(id, CONFLICT, self._text, str(error).rstrip("."))

    def edge(self, run: Run, id: str) -> Edge | None:
        """Locks it."""
        for type in self.types:
            for stored, start, end, element in run(statement("queue/lock", type=type), id=id):
                self._text = str(stored["text"])
                return Edge(stored, start, end, element)
        return None

    def decision(self, run: Run, id: str) -> Stored | None:
        for (stored,) in run(statement("decisions/lock"), id=id):
            self._text = str(stored["text"])
            return dict(stored)
        return None

    def editor(self, run: Run, stored: Stored) -> Editor:
        return Editor(run, Privacy.of(stored["kgc_privacy"]), self.profiler(run, stored).screen)

    def profiler(self, run: Rows, stored: Stored) -> Profiler:
        """It reads no more than the run that made this record."""
        if (stamp := stored["kgc_privacy"]) not in self._profilers:
            self._profilers[stamp] = Profiler(run, Privacy.of(stamp))
        return self._profilers[stamp]

    def decide(self, id: str, verdict: Verdict, if_marked: bool = False) -> Outcome:
        """With `if_marked`, only if the edge still has the verdict as its status."""

        def work(run: Run) -> Outcome:
            edge, earlier = self.edge(run, id), self.decision(run, id)
            if earlier and earlier["status"] == ACCEPTED and verdict.properties:
                return self._completed(run, earlier, verdict)
            if earlier:
                return repeated(earlier, verdict)
            if not edge:
                return Outcome(id, UNKNOWN, detail="there is no such suggestion")
            if (status := status_of(edge.stored)) != verdict.status:
                if if_marked:
                    return Outcome(id, "unchanged", self._text, "its status was set back")
                if status in (ACCEPTED, REJECTED):
                    raise ConflictError(f"it was {status} in Cypher; undo that first")
            return self._decided(run, verdict, *edge)

        return self.attempt(id, work)

    def _decided(
        self, run: Run, verdict: Verdict, stored: Stored, start: str, end: str, edge: str
    ) -> Outcome:
        if not is_whole(stored):
            raise ConflictError(DAMAGED)
        suggestion, profiler = suggestion_of(stored), self.profiler(run, stored)
        # The edge itself is on the right nodes, whatever has been edited since.
        nodes = suggestion.edge_nodes(start, end)
        others = set(suggestion.mentioned) - nodes.keys()
        nodes |= confirm(run, locate(run, others, profiler.screen), others) if others else {}
        change, remarks = Change(), []
        if verdict.status == ACCEPTED:
            if verdict.value is not None and not terms.is_range(suggestion.answer):
                term, element = _correction(run, suggestion, verdict.value)
                if term != suggestion.answer and element != nodes.get(suggestion.answer, ""):
                    suggestion = replace(suggestion, correction=term)
                    nodes |= {term: element} if element else {}
                    remarks.append(f"corrected to {terms.display(verdict.value)}")
            # Element ids hold only while the server keeps them, which the edge's own start shows.
            pin = stored["kgc_pin"] if stored["kgc_written_on"] == start else None
            editor = self.editor(run, stored)
            change = suggestion.accept(editor, nodes, verdict, pin)
            remarks += editor.remarks if change else ["it was already in the graph"]
        sightings = profiler.sight(run, nodes.values())
        known = {term: sightings[at].kept for term, at in nodes.items() if at in sightings}
        record = record_of(suggestion, verdict, change) | {"kgc_nodes": profiles.dumps(known)}
        record["correction"] = suggestion.correction and terms.display(verdict.value)
        query = statement("decisions/record", type=stored["kgc_suggestion"])
        run(query, edge=edge, decision=record, at=verdict.at)
        return Outcome(stored["id"], verdict.status, stored["text"], "; ".join(remarks))

    def _completed(self, run: Run, stored: Stored, verdict: Verdict) -> Outcome:
        """Give further properties to a fact that was accepted earlier."""
        editor = self.editor(run, stored)
        change = json.loads(stored["kgc_change"])
        change = _as_accepted(stored).complete(editor, change, verdict.properties)
        run(statement("decisions/set_change"), id=stored["id"], change=json.dumps(change))
        return Outcome(stored["id"], ACCEPTED, stored["text"], "; ".join(editor.remarks))

    def undo(self, id: str) -> Outcome:
        """Take back what a decision did, and put its suggestion back in the queue."""

        def work(run: Run) -> Outcome:
            edge, stored = self.edge(run, id), self.decision(run, id)
            if not stored:
                if not edge:
                    return Outcome(id, UNKNOWN, detail="there is no such decision")
                query = statement("queue/set_status")
                run(query, edge=edge.element, status="pending", conflict=None)
                outcome = "unchanged" if edge.stored["status"] == "pending" else "undone"
                return Outcome(id, outcome, self._text)
            if not is_whole(stored):
                raise ConflictError(DAMAGED)
            profiler, type = self.profiler(run, stored), stored["kgc_suggestion"]
            editor = self.editor(run, stored)
            _as_accepted(stored).undo(editor, json.loads(stored["kgc_change"]))
            traces = traces_of(stored)
            found = recognise(run, profiler, traces)
            own = {trace[0]: found[trace] for trace in traces if trace in found}
            suggestion, nodes = as_found(replace(suggestion_of(stored), correction=None), own)
            now = suggestion.match_now(editor, nodes)
            is_open = now.outcome == OPEN and not suggestion.is_withheld
            ends = {"start": now.start, "end": now.end} if is_open else {"start": None, "end": None}
            query = statement("decisions/reopen", type=type)
            spec = {"format": FORMAT, "spec": spec_of(suggestion)}
            run(query, id=id, type=type, pin=now.pin, **spec, **ends)
            obstacle = OBSTACLES.get(now.outcome, WITHHELD)
            detail = "" if is_open else f"it is not back in the queue, because {obstacle}"
            return Outcome(id, "undone", stored["text"], detail)

        return self.attempt(id, work)

    def each(self, task: str, act: Callable[[str], Outcome], ids: Sequence[str]) -> list[Outcome]:
        outcomes = []
        for id in ids:
            outcomes.append(act(id))
            self.database.progress(task, len(outcomes), len(ids))
        return outcomes

    def carry_out_marked(self) -> list[Outcome]:
        """Act on each status that was set in Cypher. A failure gets the status `conflict`."""
        queries = (statement("queue/list_marked", type=type) for type in self.types)
        edges = [stored for query in queries for stored, *_ in self.database.read(query)]
        verdicts = marks.verdicts_of(filter(is_whole, edges))

        def act(id: str) -> Outcome:
            outcome = self.decide(id, verdicts[id], if_marked=True)
            if outcome.outcome in (CONFLICT, INCOMPLETE):
                self.attempt(id, lambda run: self._flagged(run, outcome))
            return outcome

        return self.each("Carrying out decisions", act, sorted(verdicts))

    def _flagged(self, run: Run, outcome: Outcome) -> Outcome:
        if edge := self.edge(run, outcome.id):
            query = statement("queue/set_status")
            run(query, edge=edge.element, status=CONFLICT, conflict=outcome.detail)
        return outcome


def _as_accepted(stored: Stored) -> Suggestion:
    """With the id that marks what it made. A decision gives its id up to a newer suggestion."""
    return replace(suggestion_of(stored), id=stored["kgc_first_id"] or stored["id"])


def _correction(run: Run, suggestion: Suggestion, given: terms.Value) -> tuple[str, str | None]:
    """The term of the answer that a curator gave, and its element id if it is a node."""
    answer, text = suggestion.answer, terms.display(given)
    if not terms.is_value(answer):
        if found := values.node_called(run, answer, text):
            return found
        if suggestion.links_answer:
            wanted = f"it needs the key or name of one node, and {text!r} is not that"
            raise MissingValueError("value", wanted)
    return values.value_like(run, answer, given), None


def as_found(
    suggestion: Suggestion, found: Mapping[str, Recognition]
) -> tuple[Suggestion, dict[str, str]]:
    """In the terms that its nodes have now, and with their element ids."""
    nodes = {each.term: each.element for each in found.values()}
    gone = terms.lost_terms(term for term in suggestion.nodes if term not in found)
    return suggestion.with_nodes(gone | {term: each.term for term, each in found.items()}), nodes


def repeated(earlier: Stored, verdict: Verdict) -> Outcome:
    said = f"{earlier['decided_by']} {earlier['status']} it earlier"
    if earlier["status"] != verdict.status:
        raise ConflictError(f"{said}; undo that first")
    if verdict.value is not None and earlier["status"] == ACCEPTED:
        taken = earlier["correction"] or json.loads(earlier["kgc_change"]).get("value", "")
        if terms.display(verdict.value) != terms.display(taken):
            raise ConflictError(f"{said}; to give another value, undo that first")
    return Outcome(earlier["id"], "unchanged", earlier["text"], said)


def record_of(suggestion: Suggestion, verdict: Verdict, change: Change) -> Stored:
    return {
        "status": verdict.status,
        "decided_by": verdict.by,
        "bulk": verdict.bulk,
        "conflict": None,
        "supplied_properties": None,
        "kgc_format": FORMAT,
        "kgc_spec": spec_of(suggestion),
        "kgc_change": json.dumps(change),
    }
