"""Which node is which. Internal ids move, so a node is known by a unique key or a fingerprint."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from kgcomplete.data import terms
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Database

_KEY_NAMES = ("id", "uu?id", "{label}_?id", "key|code|ur[il]", ".*_?(id|code|key)", "name|title")
_DISPLAY_NAMES = ("name", "title", "display_?name|full_?name|label", "{label}_?name", ".*name")


@dataclass(frozen=True)
class Naming:
    """
    Attributes:
        keys: Each label's key properties. A node goes by the first of these labels that it has.
        names: The property that holds each label's display name.
    """

    keys: dict[str, list[str]]
    names: dict[str, str]

    @classmethod
    def of(cls, database: Database) -> Self:
        """A key is a uniqueness constraint, or else an id-like property that proves unique."""
        declared = database.attempt(statement("list_unique_keys")) or []
        keys: dict[str, list[str]] = {}
        for label, properties in sorted(declared, key=lambda row: (row[0], len(row[1]), row[1])):
            keys.setdefault(label, properties)
        names = {}
        for (label,) in database.read(statement("list_labels")):
            present = [key for (key,) in database.read(statement("sample_properties", label=label))]
            for key in _named_like(_KEY_NAMES, label, present):
                if (
                    label not in keys
                    and database.read(statement("is_unique_key", label=label, key=key))[0][0]
                ):
                    keys[label] = [key]
            for name in _named_like(_DISPLAY_NAMES, label, present)[:1]:
                names[label] = name
        return cls(keys, names)

    @property
    def wanted(self) -> list[str]:
        return sorted({*self.names.values(), *(key for keys in self.keys.values() for key in keys)})

    def term(self, labels: Sequence[str], properties: dict[str, Any]) -> str:
        for label, keys in self.keys.items():
            if label in labels and all(isinstance(properties.get(key), str | int) for key in keys):
                return terms.node_term(label, {key: properties[key] for key in keys})
        return terms.print_term(labels, properties)

    def name(self, labels: Sequence[str], properties: dict[str, Any], term: str) -> str:
        for label in labels:
            if isinstance(name := properties.get(self.names.get(label, "")), str) and name:
                return name
        return f"{labels[0] if labels else 'Node'} {terms.display(terms.plain(term))}"


def _named_like(patterns: Iterable[str], label: str, properties: Iterable[str]) -> list[str]:
    """The properties that match any of the patterns, in the order of the patterns."""
    found = (
        name
        for pattern in patterns
        for name in sorted(properties)
        if re.fullmatch(pattern.format(label=re.escape(label)), name, re.IGNORECASE)
        and not name.startswith("kgc_")
    )
    return list(dict.fromkeys(found))


def locate(database: Database, wanted: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Find nodes by their terms. A term that now fits no node, or several, is left out.

    Each comes with what a later statement must check, since its internal id may pass to another.
    """
    by_key: dict[tuple[str, ...], list[Any]] = defaultdict(list)
    label_sets = set()
    for term in (wanted := set(wanted)):
        form, labels, key, *_ = terms.parse(term)
        if form == "node":
            by_key[labels, *key].append(next(iter(key.values())))
        else:
            label_sets.add(tuple(labels))

    found = defaultdict(list)
    for (label, *keys), values in by_key.items():
        query = statement("find_nodes_by_key", label=label, key=keys[0])
        for element, _, pairs in database.read(query, values=values, wanted=keys):
            node = {"element": element, "labels": [label], "properties": pairs}
            found[terms.node_term(label, dict(pairs))].append(node)
    if label_sets:
        query = statement("find_nodes_by_labels")
        for element, labels, pairs in database.read(query, label_sets=list(label_sets)):
            node = {"element": element, "labels": labels, "properties": pairs}
            found[terms.print_term(labels, dict(pairs))].append(node)
    return {term: nodes[0] for term, nodes in found.items() if len(nodes) == 1 and term in wanted}
