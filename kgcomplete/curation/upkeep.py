"""Keeping stored decisions true to the graph: on their own nodes, and free of what is hidden."""

import json
from collections import defaultdict
from dataclasses import replace
from typing import Any

from kgcomplete.config import sensitive
from kgcomplete.config.privacy import Privacy
from kgcomplete.curation import profiles
from kgcomplete.curation.stored import Stored, row_of, spec_of, traces_of
from kgcomplete.curation.tracking import Tracked
from kgcomplete.data import terms
from kgcomplete.data.vocabulary import Vocabulary
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Database
from kgcomplete.graph.records import FORMAT


def refresh(
    database: Database, tracked: list[Tracked], vocab: Vocabulary, privacy: Privacy, secrets: bool
) -> int:
    """Store what has changed, and count the records scrubbed. `secrets`: if the graph has any."""
    rows: dict[str | None, list[dict[str, Any]]] = defaultdict(list)
    scrubbed = 0
    for each in tracked:
        stored = each.stored
        if privacy.forbids(stored["kgc_privacy"], secrets) or _shows_address(stored):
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
    for type, own in rows.items():
        query = statement("queue/update", type=type) if type else statement("decisions/update")
        database.write_rows(query, own, "Updating decisions")
    return scrubbed


def _shows_address(stored: Stored) -> bool:
    """Before format 3, a person with no name was shown by their email address."""
    texts = (stored["text"], *stored["reasons"])
    return stored["kgc_privacy"] is None and any(map(sensitive.has_address, texts))


def _present_id(each: Tracked) -> str | None:
    """The id that its suggestion would have today, if that is another."""
    now = each.now
    if now.is_withheld:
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
        values = ((k, v) for k, v in profile.values if not privacy.why_hidden(k, profile.labels))
        bare = replace(profile, values=tuple(values), neighbours=(), name="")
        known[moves.get(term, term)] = each.sure.get(term, bare)
    numbers = {term: vocab.entity_numbers.get(now) for term, now in each.present.items()}
    names = {moves.get(t, t): vocab.names[at] for t, at in numbers.items() if at is not None}
    suggestion = each.suggestion.with_nodes(moves).without_hidden(privacy).reworded(names)
    row = row_of(suggestion, stored["model"], stored["run"])
    row["stored"] |= dict.fromkeys(("kgc_value", "kgc_qualifiers", "kgc_pin"))
    if suggestion.is_withheld or not terms.is_value(suggestion.answer):
        row["stored"] |= dict.fromkeys(("correction", "supplied_value"))
    if not each.is_edge:
        change = suggestion.change_without_hidden(json.loads(stored["kgc_change"]), privacy)
        row["stored"] |= {"kgc_nodes": profiles.dumps(known), "kgc_change": json.dumps(change)}
        row["stored"] |= dict.fromkeys(("supplied_key", "supplied_value"))
    return row
