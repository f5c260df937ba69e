"""Keeping stored decisions true to the graph: on their own nodes, and free of what is hidden."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from kgcomplete.config import sensitive
from kgcomplete.config.privacy import Privacy
from kgcomplete.curation import changes, profiles
from kgcomplete.curation.profiles import Profile, Profiler
from kgcomplete.curation.recognition import recognise
from kgcomplete.curation.stored import Stored, ends_of, row_of, spec_of, suggestion_of, traces_of
from kgcomplete.data import terms
from kgcomplete.data.scrubbing import reworded, without_hidden
from kgcomplete.data.suggestions import Suggestion
from kgcomplete.data.vocabulary import Vocabulary
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Database, Rows
from kgcomplete.graph.records import FORMAT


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
        lost = [term for term in self.suggestion.mentioned if term not in self.found]
        gone = {term: terms.lost_term(term, at) for at, term in enumerate(lost)}
        return self.suggestion.with_nodes(gone | self.present)


def track(
    run: Rows,
    privacy: Privacy,
    decisions: Sequence[Stored],
    edges: Sequence[Sequence[Any]],
    terms_of: Callable[[list[str]], Mapping[str, str]],
) -> list[Tracked]:
    """An edge comes with its two nodes. `terms_of` names those elements that the export read."""
    if not decisions and not edges:
        return []
    records = [(stored, suggestion_of(stored), dict[str, str]()) for stored in decisions]
    for stored, start, end in edges:
        records.append((stored, each := suggestion_of(stored), ends_of(each, start, end)))
    sought = [[t for t in traces_of(stored) if t[0] not in ends] for stored, _, ends in records]
    found = recognise(run, Profiler(run, privacy), (trace for own in sought for trace in own))
    on_edges = (element for _, _, ends in records for element in ends.values())
    names = terms_of(sorted({*(each.element for each in found.values()), *on_edges}))
    tracked = []
    for (stored, suggestion, ends), traces in zip(records, sought, strict=True):
        own = {trace[0]: found[trace] for trace in traces if trace in found}
        elements = ends | {term: each.element for term, each in own.items()}
        present = {term: names[at] for term, at in elements.items() if at in names}
        sure = {term: each.sighting.kept for term, each in own.items() if each.is_sure}
        tracked.append(Tracked(stored, suggestion, bool(ends), present, set(elements), sure))
    return tracked


def refresh(
    database: Database,
    tracked: Iterable[Tracked],
    vocab: Vocabulary,
    privacy: Privacy,
    has_secrets: bool,
) -> int:
    """Store what has changed. Returns how many records were scrubbed."""
    rows: dict[str | None, list[dict[str, Any]]] = defaultdict(list)
    scrubbed = 0
    for each in tracked:
        stored = each.stored
        if privacy.forbids(stored["kgc_privacy"], has_secrets) or _shows_address(stored):
            row, scrubbed = _scrubbed(each, vocab, privacy), scrubbed + 1
        elif each.is_edge:
            continue
        else:
            row = {"stored": _followed(each), "properties": []}
        row["stored"]["kgc_privacy"] = privacy.stamp
        if not each.is_edge:
            row["stored"]["kgc_present_id"] = _present_id(each)
        if any(stored.get(name) != value for name, value in row["stored"].items()):
            guard = {"id": stored["id"], "change": stored["kgc_change"]}
            rows[stored["kgc_suggestion"] if each.is_edge else None].append(row | guard)
    for kind, own in rows.items():
        query = statement("queue/update", type=kind) if kind else statement("decisions/update")
        database.write_rows(query, own, "Updating decisions")
    return scrubbed


def _shows_address(stored: Stored) -> bool:
    """Before format 3, a person with no name was shown by their email address."""
    texts = (stored["text"], *stored["reasons"])
    return stored["kgc_privacy"] is None and any(map(sensitive.has_address, texts))


def _present_id(each: Tracked) -> str | None:
    """The id that its suggestion would have today, if that is another."""
    now = each.now
    if changes.is_withheld(now):
        return None
    present = now.id_as(now.head, now.relation, now.tail)
    return None if present == now.id else present


def _followed(each: Tracked) -> Stored:
    """A doubtful match is made afresh in each run, so that it never hardens into a sure one."""
    moves = {term: each.present.get(term, term) for term in each.sure}
    known = dict(traces_of(each.stored)) | each.sure
    if len({moves.get(term, term) for term in known}) < len(known):
        return {}
    return {
        "kgc_format": FORMAT,
        "kgc_spec": spec_of(each.suggestion.with_nodes(moves)),
        "kgc_nodes": profiles.dumps({moves.get(term, term): own for term, own in known.items()}),
    }


def _scrubbed(each: Tracked, vocab: Vocabulary, privacy: Privacy) -> dict[str, Any]:
    stored, moves, known = each.stored, {}, {}
    for at, (term, profile) in enumerate(traces_of(stored)):
        labels, key = terms.labels_of(term), terms.key_of(term)
        is_clean = key and not any(privacy.why_hidden(name, labels) for name in key)
        if term in each.present and (term in each.sure or each.is_edge or not is_clean):
            moves[term] = each.present[term]
        elif not is_clean:
            moves[term] = terms.lost_term(term, at)
        values = (
            pair for pair in profile.values if not privacy.why_hidden(pair[0], profile.labels)
        )
        bare = replace(profile, values=tuple(values), neighbours=(), name="")
        known[moves.get(term, term)] = each.sure.get(term, bare)
    numbers = {term: vocab.entity_numbers.get(now) for term, now in each.present.items()}
    names = {moves.get(t, t): vocab.names[at] for t, at in numbers.items() if at is not None}
    suggestion = reworded(without_hidden(each.suggestion.with_nodes(moves), privacy), names)
    row = row_of(suggestion, stored["model"], stored["run"])
    row["stored"] |= dict.fromkeys(("kgc_value", "kgc_qualifiers", "kgc_pin"))
    if changes.is_withheld(suggestion) or not terms.is_value(suggestion.answer):
        row["stored"] |= dict.fromkeys(("correction", "supplied_value"))
    if not each.is_edge:
        change = changes.without_hidden(json.loads(stored["kgc_change"]), suggestion, privacy)
        row["stored"] |= {"kgc_nodes": profiles.dumps(known), "kgc_change": json.dumps(change)}
        row["stored"] |= dict.fromkeys(("supplied_key", "supplied_value"))
    return row
