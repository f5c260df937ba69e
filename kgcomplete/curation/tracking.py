"""An export together with our own records, each traced to the nodes that it is about now."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from kgcomplete.config.settings import Settings
from kgcomplete.curation import marks, track_record
from kgcomplete.curation.profiles import Profile, Profiler
from kgcomplete.curation.queue import parameters
from kgcomplete.curation.recognition import recognise
from kgcomplete.curation.stored import Stored, is_whole, status_of, suggestion_of, traces_of
from kgcomplete.data import terms
from kgcomplete.data.feedback import Feedback
from kgcomplete.data.plural import counted
from kgcomplete.data.source_graph import SourceGraph
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Database, ManagedTransaction, Rows, streaming
from kgcomplete.graph.edit.editor import ACCEPTED, DAMAGED, REJECTED
from kgcomplete.graph.read.export import Reader, SizeCheck, in_one_read
from kgcomplete.suggesting.kinds import Suggestion

type Records = Sequence[Stored]


@dataclass(frozen=True)
class Tracked:
    """A decision or a suggested edge, with where its nodes are now.

    Attributes:
        present: By each node's stored term, the one that it has in this export, if it was read.
        found: The stored terms of the nodes that are in the graph, read or not.
        sure: The present profile of each node of which there is no doubt.
    """

    stored: Stored
    suggestion: Suggestion
    is_edge: bool
    present: dict[str, str]
    found: set[str]
    sure: dict[str, Profile]

    @property
    def now(self) -> Suggestion:
        """A node that was not found gets a term that fits none, as its own may be another's."""
        gone = terms.lost_terms(t for t in self.suggestion.mentioned if t not in self.found)
        return self.suggestion.with_nodes(gone | self.present)


def export(
    database: Database, settings: Settings, check: SizeCheck | None = None, lost: Records = ()
) -> tuple[SourceGraph, list[Tracked]]:
    """`lost` has decisions that count although the graph lacks them."""
    reader = Reader(database, settings, check_size=check)

    def read(transaction: ManagedTransaction) -> tuple[SourceGraph, list[Tracked]]:
        source, run = reader.read(transaction), streaming(transaction)
        decisions = [stored for (stored,) in run(statement("decisions/list"), **parameters({}))]
        known = {stored["id"] for stored in decisions}
        decisions += [stored for stored in lost if stored["id"] not in known]
        edges = _edges(run, reader.suggestion_types, settings, source.has_secrets)
        whole = list(filter(is_whole, decisions)), [row for row in edges if is_whole(row[0])]
        tracked = _track(run, reader, *whole)
        tracked.sort(key=lambda each: each.stored["id"])
        if damaged := len(decisions) + len(edges) - len(tracked):
            source.remarks.append(f"Passed over {counted(damaged, 'decision')}, where {DAMAGED}.")
        feedback = track_record.joined(_feedback(tracked), track_record.recorded(run))
        snapshot = replace(source.snapshot, feedback=feedback)
        return replace(source, snapshot=snapshot), tracked

    return in_one_read(database, read)


def _edges(
    run: Rows, types: list[str], settings: Settings, has_secrets: bool
) -> list[Sequence[Any]]:
    """The suggested edges that someone has marked, or that must be scrubbed."""
    edges: list[Sequence[Any]] = []
    for type in types:
        edges += run(statement("queue/list_marked", type=type))
        stamps = [
            stamp or ""
            for (stamp,) in run(statement("queue/list_stamps", type=type))
            if (stamp is None or type == settings.suggestion_type)
            and settings.privacy.forbids(stamp, has_secrets)
        ]
        edges += run(statement("queue/list_stamped", type=type), stamps=stamps) if stamps else ()
    return edges


def _track(run: Rows, reader: Reader, decisions: Records, edges: Sequence[Any]) -> list[Tracked]:
    """An edge comes with its two nodes."""
    if not decisions and not edges:
        return []
    records = [(stored, suggestion_of(stored), dict[str, str]()) for stored in decisions]
    for stored, start, end in edges:
        records.append((stored, each := suggestion_of(stored), each.edge_nodes(start, end)))
    sought = [[t for t in traces_of(stored) if t[0] not in ends] for stored, _, ends in records]
    found = recognise(run, Profiler(run, reader.privacy), (*own for own in sought))
    on_edges = (element for _, _, ends in records for element in ends.values())
    names = reader.terms_of(run, sorted({*(each.element for each in found.values()), *on_edges}))
    tracked = []
    for (stored, suggestion, ends), traces in zip(records, sought, strict=True):
        own = {trace[0]: found[trace] for trace in traces if trace in found}
        elements = ends | {term: each.element for term, each in own.items()}
        present = {term: names[at] for term, at in elements.items() if at in names}
        sure = {term: each.sighting.kept for term, each in own.items() if each.is_sure}
        tracked.append(Tracked(stored, suggestion, bool(ends), present, set(elements), sure))
    return tracked


def _feedback(tracked: list[Tracked]) -> list[Feedback]:
    """From the verdicts on single suggestions that know the confidence that they began with."""
    marked, found = marks.verdicts_of(each.stored for each in tracked if each.is_edge), []
    for each in tracked:
        status, is_bulk, now = status_of(each.stored), each.stored["bulk"], each.now
        if each.is_edge and each.stored["id"] in marked:
            is_bulk = marked[each.stored["id"]].bulk
        if status in (ACCEPTED, REJECTED) and not is_bulk and now.first_confidence is not None:
            is_right = status == ACCEPTED and not now.correction
            found.append(now.feedback(now.first_confidence, is_right))
    return found
