"""Which node is which. Internal ids move, so a node is known by a unique key or a fingerprint."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from kgcomplete.data import terms
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Database, Run
from kgcomplete.progress import chunks
from kgcomplete.settings import Settings

_KEY_NAMES = ("id", "uu?id", "{label}_?id", "key|code|ur[il]", ".*_?(id|code|key)", "name|title")
_LOOKED_UP = 20_000

Located = tuple[str, list[str], list[Any]]
"""A node's element id, and the labels and the pairs of key and value that it is known by."""


@dataclass(frozen=True)
class Naming:
    """Each label's key properties. A node goes by the first of these labels that it has."""

    keys: dict[str, list[str]]

    @classmethod
    def of(
        cls, database: Database, labels: list[str], settings: Settings, loaded: Collection[str] = ()
    ) -> Self:
        """A key is declared, or a uniqueness constraint, or an id-like property that is unique."""
        constraints = database.attempt(statement("list_unique_keys")) or []
        keys: dict[str, list[str]] = {}
        for label, properties in sorted(constraints, key=lambda row: (row[0], len(row[1]), row[1])):
            keys.setdefault(label, properties)
        given = {label: ["id"] for label in loaded} | {
            label: chosen.key
            for group in (settings.labels, settings.statements)
            for label, chosen in group.items()
            if chosen.key is not None
        }
        for label in sorted(set(labels) - keys.keys()):
            if label in given:
                keys[label] = given[label]
            elif label not in settings.exclude_labels:
                present = [
                    key for (key,) in database.read(statement("sample_properties", label=label))
                ]
                for key in _named_like(
                    _KEY_NAMES, label, set(present) - {*settings.exclude_properties}
                ):
                    if database.read(statement("is_unique_key", label=label, key=key))[0][0]:
                        keys[label] = [key]
                        break
        return cls({label: key for label, key in (keys | given).items() if key})

    @property
    def wanted(self) -> list[str]:
        return sorted({key for keys in self.keys.values() for key in keys})

    def term(self, labels: Sequence[str], properties: dict[str, Any]) -> str:
        for label, keys in self.keys.items():
            if label in labels and all(isinstance(properties.get(key), str | int) for key in keys):
                return terms.node_term(label, {key: properties[key] for key in keys})
        return terms.print_term(labels, properties)

    def term_of(self, run: Run, element: str) -> str:
        labels, pairs = run(statement("find_node"), element=element)[0]
        return self.term(labels, dict(pairs))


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


def locate(run: Run, wanted: Iterable[str]) -> dict[str, Located]:
    """Find nodes by their terms. A term that now fits no node, or several, is left out.

    Each comes with what `confirm` must check, since its internal id may pass to another.
    """
    by_key: dict[tuple[str, ...], dict[tuple[Any, ...], str]] = defaultdict(dict)
    label_sets, wanted = set(), list(dict.fromkeys(wanted))
    for term, (form, labels, key, *_) in zip(wanted, terms.parse_all(wanted), strict=True):
        if form == "node":
            by_key[labels, *key][tuple(key.values())] = term
        else:
            label_sets.add(tuple(labels))

    found: dict[str | None, list[Located]] = defaultdict(list)
    for (label, *keys), term_of in by_key.items():
        query = statement("find_nodes_by_key", label=label, key=keys[0])
        firsts, labels = list(dict.fromkeys(values[0] for values in term_of)), [label]
        for part in chunks(len(firsts), _LOOKED_UP):
            for element, values in run(query, values=firsts[part], keys=keys)[0][0]:
                if all(value is not False for value in values):
                    pairs = list(zip(keys, values, strict=True))
                    found[term_of.get(tuple(values))].append((element, labels, pairs))
    if label_sets:
        query = statement("find_nodes_by_labels")
        for element, labels, pairs in run(query, label_sets=list(label_sets)):
            found[terms.print_term(labels, dict(pairs))].append((element, labels, pairs))
    return {term: found[term][0] for term in wanted if len(found[term]) == 1}


def confirm(run: Run, located: Mapping[str, Located], wanted: Iterable[str]) -> dict[str, str]:
    """The element ids of those wanted nodes that, in this transaction, are still as located."""
    known = [term for term in dict.fromkeys(wanted) if term in located]
    rows = [located[term] for term in known]
    return {known[at]: rows[at][0] for at in run(statement("check_nodes"), rows=rows)[0][0]}
