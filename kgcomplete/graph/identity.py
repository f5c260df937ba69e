"""Which node is which. Internal ids move, so a node is known by a unique key or a fingerprint."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, Self

from kgcomplete.config.settings import Settings
from kgcomplete.data import terms
from kgcomplete.errors import RefusedError
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Database, Rows, Run, is_forbidden
from kgcomplete.progress import chunks

KEY_NAMES = ("id", "uu?id", "{label}_?id", "key|code|ur[il]", ".*_?(id|code|key)", "name|title")
_LOOKED_UP = 20_000  # Keys in one query. Bounds the server's memory.

Located = tuple[str, list[str], list[Any]]
"""A node's element id, and the labels and the pairs of key and value that it is known by."""


Screen = dict[str, Any]
"""The parameters that keep private properties on the server."""


@dataclass(frozen=True)
class Naming:
    """Each label's key properties. A node goes by the first of these labels that it has."""

    keys: dict[str, list[str]]
    sees_constraints: bool = True

    @classmethod
    def of(
        cls, database: Database, labels: list[str], settings: Settings, loaded: Collection[str] = ()
    ) -> Self:
        """A key is declared, or a uniqueness constraint, or an id-like property that is unique."""
        constraints, privacy = _constraints(database), settings.privacy
        keys: dict[str, list[str]] = {}
        for label, own in sorted(constraints or [], key=lambda row: (row[0], len(row[1]), row[1])):
            if not any(privacy.why_hidden(key, [label]) for key in own):
                keys.setdefault(label, own)
        given = {label: ["id"] for label in loaded}
        for rules in (settings.labels, settings.statements):
            given |= {label: each.key for label, each in rules.items() if each.key is not None}
        for label in sorted(set(labels) - keys.keys()):
            if label in given:
                keys[label] = given[label]
            elif label not in settings.exclude_labels:
                present = database.read(statement("nodes/sample_properties", label=label))
                readable = [key for (key,) in present if not privacy.why_hidden(key, [label])]
                for key in named_like(KEY_NAMES, label, readable):
                    if database.read(statement("nodes/is_unique_key", label=label, key=key))[0][0]:
                        keys[label] = [key]
                        break
        keys = {label: key for label, key in (keys | given).items() if key}
        return cls(keys, constraints is not None)

    def term(self, labels: Sequence[str], properties: dict[str, Any]) -> str:
        for label, keys in self.keys.items():
            if label in labels and all(isinstance(properties.get(key), str | int) for key in keys):
                return terms.node_term(label, {key: properties[key] for key in keys})
        return terms.print_term(labels, properties)


def _constraints(database: Database) -> list[list[Any]] | None:
    """None if the user may not see them. Any other failure must not pass for there being none."""
    try:
        return database.show(statement("server/list_unique_keys"))
    except RefusedError as error:
        if not is_forbidden(error):
            raise
        return None


def named_like(patterns: Iterable[str], label: str, properties: Iterable[str]) -> list[str]:
    """The properties that match any of the patterns, in the order of the patterns."""
    found = (
        name
        for pattern in patterns
        for name in sorted(properties)
        if re.fullmatch(pattern.format(label=re.escape(label)), name, re.IGNORECASE)
        and not name.startswith("kgc_")
    )
    return list(dict.fromkeys(found))


def locate(run: Run, wanted: Iterable[str], screen: Screen) -> dict[str, Located]:
    """Find nodes by their terms. A term that now fits no node, or several, is left out.

    Each comes with what `confirm` must check, since its internal id may pass to another.
    """
    found = holders(run, wanted, screen)
    return {term: own[0] for term, own in found.items() if len(own) == 1}


def holders(run: Rows, wanted: Iterable[str], screen: Screen) -> dict[str, list[Located]]:
    """All the nodes that each term fits."""
    by_key: dict[tuple[str, ...], dict[tuple[Any, ...], str]] = defaultdict(dict)
    label_sets, wanted = set(), list(dict.fromkeys(wanted))
    for term, (form, labels, key, *_) in zip(wanted, terms.parse_all(wanted), strict=True):
        if form == "node":
            by_key[labels, *key][tuple(key.values())] = term
        else:
            label_sets.add(tuple(labels))

    found: dict[str | None, list[Located]] = defaultdict(list)
    for (label, *keys), term_of in by_key.items():
        query = statement("nodes/find_by_key", label=label, key=keys[0])
        firsts, labels = list(dict.fromkeys(values[0] for values in term_of)), [label]
        for part in chunks(len(firsts), _LOOKED_UP):
            ((rows,),) = run(query, values=firsts[part], keys=keys)
            for element, values in rows:
                if all(value is not False for value in values):
                    pairs = list(zip(keys, values, strict=True))
                    found[term_of.get(tuple(values))].append((element, labels, pairs))
    if label_sets:
        query = statement("nodes/find_by_labels")
        rows = run(query, label_sets=list(label_sets), **screen)
        for _, element, labels, pairs in sorted(rows, key=itemgetter(0)):
            found[terms.print_term(labels, dict(pairs))].append((element, labels, pairs))
        for term, twins in [(term, own) for term, own in found.items() if term and len(own) > 1]:
            for copy, twin in enumerate(twins, 1):  # In the order of their ids, as in an export.
                found[terms.twin_term(twin[1], term, copy)].append(twin)
    return {term: found[term] for term in wanted}


def confirm(run: Run, located: Mapping[str, Located], wanted: Iterable[str]) -> dict[str, str]:
    """The element ids of those wanted nodes that, in this transaction, are still as located."""
    known = [term for term in dict.fromkeys(wanted) if term in located]
    rows = [located[term] for term in known]
    return {known[at]: rows[at][0] for at in run(statement("nodes/check"), rows=rows)[0][0]}
