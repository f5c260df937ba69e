"""Suggestions as properties in the graph, and back."""

import json
from collections.abc import Iterable
from operator import itemgetter
from typing import Any

from kgcomplete.config.privacy import Privacy
from kgcomplete.curation import profiles
from kgcomplete.curation.profiles import Profile, Trace
from kgcomplete.data import terms
from kgcomplete.data.magnitudes import is_iso_date
from kgcomplete.graph.edit.editor import ACCEPTED, REJECTED
from kgcomplete.graph.records import FORMAT, require_known_format
from kgcomplete.suggesting.kinds import Suggestion, restored

Stored = dict[str, Any]

MALFORMED = (ValueError, KeyError, IndexError, TypeError, AttributeError, RecursionError)
"""What reading a record raises if it is not as we stored it."""

_SINCE_FORMAT_3 = ("kgc_nodes", "kgc_privacy", "kgc_first_id", "correction", "conflict")
_PLAIN = ("id", "kind", "text", "relation", "confidence", "reasons")
_UNSPECIFIED = {*_PLAIN, "evidence"}


def spec_of(suggestion: Suggestion) -> str:
    """All that it takes to carry a suggestion out, beyond its plain properties."""
    return json.dumps({k: v for k, v in suggestion.to_tree().items() if k not in _UNSPECIFIED})


def row_of(suggestion: Suggestion, model: str, run: str) -> dict[str, Any]:
    """`stored` is set as it is. `properties` has the value, which the server must give its type."""
    stored = {name: getattr(suggestion, name) for name in _PLAIN}
    stored["head_name"] = terms.shortened(suggestion.head_name)
    stored["tail_name"] = terms.shortened(suggestion.tail_name)
    stored["basis"] = suggestion.basis
    stored |= {"model": model, "run": run, "kgc_format": FORMAT, "kgc_spec": spec_of(suggestion)}
    plain, typed = suggestion.edge_properties()
    return {"stored": stored | plain, "properties": typed}


def status_of(stored: Stored) -> str:
    return str(stored["status"]).lower()


def suggestion_of(stored: Stored) -> Suggestion:
    """Format 1 did not store the terms of the two ends. Only its edge shows which they are."""
    require_known_format(stored["kgc_format"])
    plain = {name: stored[name] for name in _PLAIN}
    if stored["kgc_spec"]:
        return restored(json.loads(stored["kgc_spec"]) | plain)
    return restored(plain | {
        "head": terms.print_term([], {"kgc_end": "head"}),
        "tail": terms.print_term([], {"kgc_end": "tail"}),
        "qualifiers": [[*pair, ""] for pair in json.loads(stored["kgc_qualifiers"] or "[]")],
        "addition": stored["key"] and [stored["key"], stored["kgc_value"], ""],
    })  # fmt: skip


def traces_of(stored: Stored) -> list[Trace]:
    """Before format 3 there were no profiles: only the names, and the ends of the edge."""
    own, known = suggestion_of(stored), profiles.loads(stored["kgc_nodes"])
    elements = own.edge_nodes(stored["kgc_start"], stored["kgc_end"])
    names = {own.head: own.head_name, own.tail: own.tail_name}
    return [
        (term, known.get(term) or Profile.bare(term, elements.get(term), names.get(term, "")))
        for term in own.mentioned
    ]


def is_whole(stored: Stored) -> bool:
    """Whether a record can be read. Anyone who may set a status can also set the rest."""
    try:
        suggestion = suggestion_of(stored)
        row_of(suggestion, stored["model"], stored["run"])
        hash(tuple(traces_of(stored)))
        Privacy.of(stored["kgc_privacy"])
        texts = stored["id"], stored["text"], stored["relation"], *stored["reasons"]
        return (
            all(isinstance(text, str) for text in texts)
            and 0 <= suggestion.confidence <= 1
            and isinstance(json.loads(stored["kgc_change"] or "{}"), dict)
        )
    except MALFORMED:
        return False


def as_lines(decisions: Iterable[Stored]) -> bytes:
    return "".join(json.dumps(stored, default=str) + "\n" for stored in decisions).encode()


def checked_decision(stored: Stored) -> Stored:
    """Raises one of `MALFORMED` unless this is a whole decision."""
    stored = dict.fromkeys(_SINCE_FORMAT_3) | stored
    texts = itemgetter("id", "decided_by", "kgc_suggestion", "kgc_spec", "kgc_change")(stored)
    if not (
        is_whole(stored)
        and all(isinstance(text, str) and text for text in texts)
        and stored["status"] in (ACCEPTED, REJECTED)
        and stored["bulk"] in (True, False)
        and all(is_iso_date(stored[name]) for name in ("decided_at", "suggested_at"))
    ):
        raise ValueError
    return stored
