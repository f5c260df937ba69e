"""From a property graph to a snapshot. Read-only."""

from collections import Counter
from dataclasses import replace
from typing import Any

from kgcomplete.data import terms
from kgcomplete.data.snapshot import Snapshot, SnapshotBuilder
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Database, ManagedTransaction
from kgcomplete.graph.identity import Naming
from kgcomplete.graph.records import load_records
from kgcomplete.progress import chunks

_NODES_A_BATCH = 5000


def export(database: Database, labels: list[str] | None = None) -> Snapshot:
    """Read the whole graph, or the part among nodes with these labels."""
    reader = _Reader(database, labels)
    return replace(database.reading(reader.read), source=database.id)


class _Reader:
    def __init__(self, database: Database, labels: list[str] | None) -> None:
        self.progress, self.labels = database.progress, labels
        self.records = load_records(database)
        naming = Naming.of(database)
        self.naming = replace(naming, keys=naming.keys | {label: ["id"] for label in self.records})
        self.suggestion_types = [
            kind for (kind,) in database.read(statement("list_suggestion_types"))
        ]

    def read(self, transaction: ManagedTransaction) -> Snapshot:
        """All in one transaction, because internal ids hold no longer than that."""
        self.builder = SnapshotBuilder()
        for record in self.records.values():
            self.builder.predicate_names.update(record.names)
        self.nodes: dict[str, int] = {}
        self.entity_keys: dict[int, dict[str, str]] = {}
        self._read_nodes(transaction)
        strays = self._read_relationships(transaction)
        for kind in self.suggestion_types:
            self._read_decided(transaction, kind)
        left_out = {"relationships to nodes that were not read": strays} if strays else {}
        return replace(self.builder.snapshot(), left_out=left_out)

    def _read_nodes(self, transaction: ManagedTransaction) -> None:
        naming, found = self.naming, {}
        query = statement("export_nodes")
        rows = transaction.run(query, labels=self.labels, keys=naming.keys, wanted=naming.wanted)
        for element, labels, pairs in rows:
            labels, properties = tuple(sorted(labels)), dict(pairs)
            term = naming.term(labels, properties)
            found[element] = term, naming.name(labels, properties, term), labels
        doubles = Counter(term for term, _, _ in found.values())
        copies: Counter[str] = Counter()
        for element, (term, name, labels) in found.items():
            if doubles[term] > 1:
                copies[term] += 1
                term = terms.print_term(labels, {"double of": term}, copies[term])
            self.nodes[element] = node = self.builder.entity(term, name, labels)
            for label in self.records.keys() & labels:
                self.entity_keys[node] = self.records[label].entity_keys

    def _read_relationships(self, transaction: ManagedTransaction) -> int:
        elements, numbers = list(self.nodes), list(self.nodes.values())
        query, add, strays = statement("export_relationships"), self.builder.add, 0
        for part in chunks(len(elements), _NODES_A_BATCH, "Exporting", self.progress):
            columns = transaction.run(query, elements=elements[part]).values()[0]
            for at, relation, element, negated, pairs in zip(*columns, strict=True):
                head, tail = numbers[part.start + at], self.nodes.get(element)
                if tail is None:
                    strays += 1
                    continue
                qualifiers = [(key, self._value(head, key, value)) for key, value in pairs]
                add("negated" if negated else "facts", head, relation, tail, qualifiers)
        return strays

    def _value(self, head: int, key: str, value: Any) -> int:
        label = self.entity_keys.get(head, {}).get(key)
        if label is not None:
            node = self.builder.entities.get(terms.node_term(label, {"id": value}))
            if node is not None:
                return node
        return self.builder.entity(terms.value_term(value))

    def _read_decided(self, transaction: ManagedTransaction, kind: str) -> None:
        """A decision adds nothing to the vocabulary, so that it cannot sway training."""
        builder = self.builder
        for head, relation, tail, key, term in transaction.run(
            statement("export_decided", type=kind)
        ):
            known = head in self.nodes and tail in self.nodes and relation in builder.predicates
            if known and (key is None or (key in builder.predicates and term in builder.entities)):
                qualifiers = [] if key is None else [(key, builder.entities[term])]
                builder.add("decided", self.nodes[head], relation, self.nodes[tail], qualifiers)
