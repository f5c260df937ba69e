"""Suggestions as properties in the graph, and back."""

import json
from collections.abc import Collection, Iterable
from typing import Any

from kgcomplete.data import terms
from kgcomplete.data.magnitudes import is_iso_date
from kgcomplete.data.schema import role_parts
from kgcomplete.data.suggestions import Suggestion
from kgcomplete.graph.records import FORMAT, require_known_format

Stored = dict[str, Any]
Property = tuple[str, list[terms.Value], bool]
"""A key, its values, and whether they are stored as a list."""

_PLAIN = ("id", "kind", "text", "relation", "confidence", "reasons")
_UNSPECIFIED = {*_PLAIN, "evidence"}


def spec_of(suggestion: Suggestion) -> str:
    """All that it takes to carry a suggestion out, beyond its plain properties."""
    return json.dumps({k: v for k, v in vars(suggestion).items() if k not in _UNSPECIFIED})


def row_of(suggestion: Suggestion, model: str, run: str) -> dict[str, Any]:
    """`stored` is set as it is. `properties` has the value, which the server must give its type."""
    readable = [text for _, _, text in suggestion.qualifiers]
    stored = {name: getattr(suggestion, name) for name in (*_PLAIN, "head_name", "tail_name")}
    stored |= {"model": model, "run": run, "kgc_format": FORMAT, "kgc_spec": spec_of(suggestion)}
    if not suggestion.addition:
        return {"stored": stored | {"qualifiers": readable}, "properties": []}
    key, term, _ = suggestion.addition
    value, (kind, incoming) = terms.plain(term), role_parts(key)
    ends = terms.bounds(value)
    stored |= {"statement": readable, "key": key, "is_range": bool(ends)}
    if suggestion.role:
        stored |= {"key": kind, "direction": "in" if incoming else "out"}
    return {"stored": stored, "properties": [("value", ends or [value], bool(ends))]}


def suggestion_of(stored: Stored, head: str = "", tail: str = "") -> Suggestion:
    """Format 1 did not store the terms of the two ends, so they are given."""
    require_known_format(stored["kgc_format"])
    plain = {name: stored[name] for name in _PLAIN}
    if stored["kgc_spec"]:
        return Suggestion(**plain, **json.loads(stored["kgc_spec"]))
    return Suggestion(
        **plain,
        head=head,
        tail=tail,
        head_name="",
        tail_name="",
        qualifiers=[[*pair, ""] for pair in json.loads(stored["kgc_qualifiers"] or "[]")],
        addition=stored["key"] and [stored["key"], stored["kgc_value"], ""],
        mirror=None,
    )


def checked_decision(stored: Stored) -> Stored:
    """Raises one of Python's own errors unless this is a whole decision."""
    suggestion = suggestion_of(stored)
    row_of(suggestion, stored["model"], stored["run"])
    texts = [stored[name] for name in ("id", "decided_by", "kgc_suggestion", "kgc_spec")]
    if not (
        all(isinstance(text, str) and text for text in texts)
        and stored["status"] in ("accepted", "rejected")
        and stored["bulk"] in (True, False)
        and 0 <= suggestion.confidence <= 1
        and all(map(terms.parse, suggestion.nodes))
        and all(is_iso_date(stored[name]) for name in ("decided_at", "suggested_at"))
        and isinstance(json.loads(stored["kgc_change"]), dict)
    ):
        raise ValueError
    return stored


def properties_of(
    pairs: Iterable[tuple[str, terms.Value]], lists: Collection[str]
) -> list[Property]:
    grouped: dict[str, list[terms.Value]] = {}
    for key, value in pairs:
        grouped.setdefault(key, []).append(value)
    return [(key, values, key in lists or len(values) > 1) for key, values in grouped.items()]
