"""Which node is which. Internal ids move, so a node is known by a unique key or a fingerprint."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from kgcomplete.data import terms
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Database, Run
from kgcomplete.settings import Settings

_KEY_NAMES = ("id", "uu?id", "{label}_?id", "key|code|ur[il]", ".*_?(id|code|key)", "name|title")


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


def locate(run: Run, wanted: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Find nodes by their terms. A term that now fits no node, or several, is left out.

    Each comes with what `confirm` must check, since its internal id may pass to another.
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
        for element, _, pairs in run(query, values=values, wanted=keys):
            node = {"element": element, "labels": [label], "properties": pairs}
            found[terms.node_term(label, dict(pairs))].append(node)
    if label_sets:
        query = statement("find_nodes_by_labels")
        for element, labels, pairs in run(query, label_sets=list(label_sets)):
            node = {"element": element, "labels": labels, "properties": pairs}
            found[terms.print_term(labels, dict(pairs))].append(node)
    return {term: nodes[0] for term, nodes in found.items() if len(nodes) == 1 and term in wanted}


def confirm(
    run: Run, located: Mapping[str, dict[str, Any]], wanted: Iterable[str]
) -> dict[str, str]:
    """The element ids of those wanted nodes that, in this transaction, are still as located."""
    rows = [located[term] | {"term": term} for term in set(wanted) & located.keys()]
    return dict(run(statement("check_nodes"), rows=rows))
