"""Terms: the text that identifies an entity, the same in every run.

A term is a compact JSON array of one of these forms:

    ["node", label, {property: value}]     the node with this label and unique key
    ["print", labels, fingerprint, copy]   a node with no key; `copy` is 0 unless it has doubles
    ["value", value]                       a property value

A value is a string, integer, float or boolean, or `{"type": ..., "value": ...}` for Neo4j's
temporal and spatial types. So `7`, `7.0`, `"7"` and `"007"` are four terms.
Two more types are our own: a RANGE holds its two bounds, and UNREAD says what was too big to read.
For a long text, the latter also has the `words` that it starts with.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from hashlib import blake2b
from json.encoder import encode_basestring_ascii
from math import isfinite
from typing import Any

from kgcomplete.config import sensitive
lazy from kgcomplete.data.arrays import Hashes, hash_texts

Value = str | int | float | bool | dict[str, Any]

LOADED_LABEL = "Entity"
EMBEDDING = "an embedding"
LONGEST_NAME = 1000
"""Names are indexed, and an index takes about 8,000 bytes."""

_encode = json.JSONEncoder(separators=(",", ":"), sort_keys=True).encode


def node_term(label: str, key: dict[str, Value]) -> str:
    pairs = ",".join([f"{spelled(name)}:{spelled(key[name])}" for name in sorted(key)])
    return f'["node",{spelled(label)},{{{pairs}}}]'


def node_terms(label: str, key: dict[str, list[Value]]) -> list[str]:
    """The same for many nodes, from a column for each part of their key."""
    pairs = [map(f"{spelled(name)}:".__add__, map(spelled, key[name])) for name in sorted(key)]
    start = f'["node",{spelled(label)},{{'
    return [f"{start}{own}}}]" for own in map(",".join, zip(*pairs, strict=True))]


def print_term(labels: Sequence[str], properties: dict[str, Any], copy: int = 0) -> str:
    return _encode(["print", sorted(labels), digest(properties), copy])


def twin_term(labels: Sequence[str], term: str, copy: int) -> str:
    """For one of several nodes that would all have this term, counted from 1."""
    return print_term(labels, {"double of": term}, copy)


def value_term(value: Value) -> str:
    return f'["value",{spelled(value)}]'


def spelled(value: Value) -> str:
    """As JSON. Setting up the encoder costs ten times as much as a plain value does."""
    if type(value) is str:
        return encode_basestring_ascii(value)
    is_plain = type(value) is int or (type(value) is float and isfinite(value))
    return repr(value) if is_plain else _encode(value)


def gone_term(number: int) -> str:
    """Holds the place of a deleted entity in a model."""
    return _encode(["gone", number])


def hashed_term(term: str) -> str:
    """Gives nothing of an entity away, yet `hashes_of` knows it."""
    return _encode(["hash", int(hash_texts([term])[0])])


def hashes_of(terms: Sequence[str]) -> Hashes:
    hashes = hash_texts(terms)
    for at, term in enumerate(terms):
        if term.startswith('["hash"'):
            hashes[at] = parse(term)[1]
    return hashes


def lost_term(term: str, number: int) -> str:
    """Stands for a node that was not found: it keeps the labels, and fits no node."""
    return print_term(labels_of(term), {"kgc_lost": number})


def lost_terms(lost: Iterable[str]) -> dict[str, str]:
    return {term: lost_term(term, at) for at, term in enumerate(lost)}


def between(low: Value, high: Value) -> Value:
    return {"type": "RANGE", "value": [low, high]}


def bounds(value: Value) -> list[Value] | None:
    """The two ends, if this is a range."""
    return value["value"] if isinstance(value, dict) and value["type"] == "RANGE" else None


def unread(value: Value) -> str:
    """What this stands in for, such as "an embedding"; empty for a real value."""
    return value["value"] if isinstance(value, dict) and value["type"] == "UNREAD" else ""


def unread_term(what: str) -> str:
    return value_term({"type": "UNREAD", "value": what})


def words_of(term: str) -> str:
    """The start of a text that was too long to be a value; empty for anything else unread."""
    return str(parse(term)[1].get("words", ""))


def digest(content: object) -> str:
    """Twenty hex digits that stand for any JSON content."""
    return blake2b(_encode(content).encode(), digest_size=10).hexdigest()


def is_value(term: str) -> bool:
    return term.startswith('["value"')


def is_string(term: str) -> bool:
    return term.startswith('["value","')


def spelling(term: str) -> str:
    """The JSON of the value that a term stands for."""
    return term.removeprefix('["value",').removesuffix("]")


def is_integer(text: str) -> bool:
    """Whether this is how Neo4j would spell one."""
    return bool(re.fullmatch(r"-?(0|[1-9][0-9]{0,17})", text))


def is_range(term: str) -> bool:
    return term.startswith('["value",{"type":"RANGE"')


def is_unread(term: str) -> bool:
    return term.startswith('["value",{"type":"UNREAD"')


def is_ambiguous(term: str) -> bool:
    """Whether this is one of several nodes that nothing but an internal id tells apart."""
    return term.startswith('["print"') and not term.endswith(",0]")


def parse(term: str) -> list[Any]:
    return json.loads(term)  # type: ignore[no-any-return]


def parse_all(terms: Sequence[str]) -> list[list[Any]]:
    """Several times faster than one by one."""
    return parse(f"[{','.join(terms)}]")


def labels_of(node: str) -> list[str]:
    """The labels that a node's term has."""
    labels = parse(node)[1]
    return [labels] if isinstance(labels, str) else labels


def key_of(term: str) -> dict[str, Value]:
    """Empty unless it is a node with a key."""
    return parse(term)[2] if term.startswith('["node"') else {}


def plain(term: str) -> Value:
    """What a property would hold to name this entity: the value, or the node's key."""
    form, *parts = parse(term)
    if form != "node":
        return parts[form == "print"]  # type: ignore[no-any-return]
    key: list[Value] = list(parts[1].values())
    return key[0] if len(key) == 1 else ", ".join(map(display, key))


def shown_key(term: str) -> str:
    """What tells a node apart in a text. A contact detail does so through a digest."""
    key, text = key_of(term), display(plain(term))
    is_contact = key and (any(map(sensitive.is_contact, key)) or sensitive.has_address(text))
    return digest(term)[:8] if is_contact else shortened(text)


def name_among(term: str, names: Mapping[str, str]) -> str:
    """A value as a person reads it, or a node's name. One that has none goes by its labels."""
    if is_value(term):
        return display(plain(term))
    return names.get(term) or f"a {':'.join(labels_of(term))} node"


def shortened(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…"


def display(value: Value) -> str:
    """A value as a person reads it."""
    if isinstance(value, str):
        return value
    if type(value) is int:
        return str(value)
    if ends := bounds(value):
        return " to ".join(map(display, ends))
    if isinstance(value, dict):
        inner = value["value"]
        return inner if isinstance(inner, str) else f"point({_encode(inner)})"
    return str(value).lower() if isinstance(value, bool) else str(value)
