"""The nodes of one export: from internal ids to terms, and then to entity numbers."""

from collections import Counter

import numpy as np
import pandas as pd

from kgcomplete.config import sensitive
from kgcomplete.data import terms
from kgcomplete.data.arrays import Ints
from kgcomplete.data.builder import SnapshotBuilder
from kgcomplete.graph.identity import Naming
from kgcomplete.graph.read.columns import Column, is_key

Labels = tuple[str, ...]


class Nodes:
    def __init__(self, naming: Naming) -> None:
        self._naming = naming
        self.keyless: dict[int, Labels] = {}
        """Those whose columns do not show a key. Each waits for `add_whole`."""
        self._ids: list[int] = []
        self._terms: list[str] = []
        self._names: list[str] = []
        self._labels: list[Labels] = []

    def add(
        self, ids: list[int], labels: Labels, keys: list[str], columns: dict[str, Column]
    ) -> None:
        """Nodes that have the same labels and property keys."""
        for label, own in self._naming.keys.items():
            if label in labels and set(own) <= set(keys):
                if not all(is_key(columns.get(key)) for key in own):
                    break
                key = {name: columns[name] for name in sorted(own)}
                parts = zip(*(map(str, column) for column in key.values()), strict=True)
                named, shown = terms.node_terms(label, key), [*map(", ".join, parts)]
                if any(map(sensitive.is_contact, key)) or "@" in "".join(shown):
                    shown = list(map(terms.shown_key, named))
                self._add(ids, labels, named, shown)
                return
        self.keyless.update(dict.fromkeys(ids, labels))

    def add_whole(self, id: int, properties: dict[str, terms.Value]) -> None:
        term = self._naming.term(self.keyless[id], properties)
        self._add([id], self.keyless[id], [term], [terms.shown_key(term)])

    def _add(self, ids: list[int], labels: Labels, named: list[str], shown: list[str]) -> None:
        label = labels[0] if labels else "Node"
        self._ids += ids
        self._terms += named
        self._names += [f"{label} {key}" for key in shown]
        self._labels += [labels] * len(ids)

    def enter(self, builder: SnapshotBuilder) -> None:
        """Number them all. Those that share a term are told apart by their order."""
        times, copies = Counter(self._terms), Counter[str]()
        for at in np.argsort(self._ids).tolist() if len(times) < len(self._terms) else ():
            if times[term := self._terms[at]] > 1:
                copies[term] += 1
                self._terms[at] = terms.twin_term(self._labels[at], term, copies[term])
        self._numbers = np.append(builder.several(self._terms, self._names, self._labels), -1)
        self._index = pd.Index(np.array(self._ids, np.int64))

    def numbers(self, ids: list[int] | Ints) -> Ints:
        """The entity number of each node, or -1 if it was not read."""
        return self._numbers[self._index.get_indexer(pd.Index(np.asarray(ids, np.int64)))]

    def last_of(self, labels: list[str]) -> Ints:
        """By entity number: the place of the last of these labels that a node has, or -1."""
        places = {
            own: max((at for at, label in enumerate(labels) if label in own), default=-1)
            for own in set(self._labels)
        }
        found = np.full(self._numbers.max() + 1, -1)
        found[self._numbers[:-1]] = list(map(places.__getitem__, self._labels))
        return found
