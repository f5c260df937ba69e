"""Reading a property graph as it is. Read-only."""

from collections import Counter
from dataclasses import replace
from typing import Any

from kgcomplete.data import terms
from kgcomplete.data.builder import SnapshotBuilder
from kgcomplete.data.raw import Raw
from kgcomplete.data.snapshot import Judged
from kgcomplete.data.suggestions import Suggestion
from kgcomplete.data.vocabulary import PROPERTY
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Database, ManagedTransaction
from kgcomplete.graph.identity import Naming
from kgcomplete.graph.queue import ANY, suggestion_types
from kgcomplete.graph.records import load_records
from kgcomplete.graph.stored import suggestion_of
from kgcomplete.progress import chunks
from kgcomplete.settings import DEFAULTS, Settings

_NODES_A_BATCH = 2000


def export(database: Database, settings: Settings = DEFAULTS, whole: bool = False) -> Raw:
    """Read what is in scope. Unless `whole`, long texts and lists stay on the server."""
    return database.reading(_Reader(database, settings, whole).read)


class _Reader:
    def __init__(self, database: Database, settings: Settings, whole: bool) -> None:
        self.database, self.settings = database, settings
        self.records = load_records(database)
        self.suggestion_types = suggestion_types(database.read)
        self.labels, self.types, self.properties = database.read(statement("list_names"))[0]
        self.naming = Naming.of(database, self.labels, settings, loaded=self.records)
        self.reading = {
            "hidden": sorted({*settings.exclude_properties} - {"negated"}),
            "whole": whole,
        }

    def read(self, transaction: ManagedTransaction) -> Raw:
        """All in one transaction, because internal ids hold no longer than that."""
        self.builder = SnapshotBuilder()
        for record in self.records.values():
            self.builder.predicate_names.update(record.names)
        self.nodes: dict[str, int] = {}
        self.entity_keys: dict[int, dict[str, str]] = {}
        self._read_nodes(transaction)
        strays = self._read_relationships(transaction)
        decisions, judged = self._read_decisions(transaction)
        left_out = {"relationships to nodes that were not read": strays} if strays else {}
        snapshot = replace(
            self.builder.snapshot(), judged=judged, source=self.database.id, left_out=left_out
        )
        types = sorted(set(self.types) - set(self.suggestion_types))
        return Raw(
            snapshot, self.naming.keys, sorted(self.labels), types, self.properties, decisions
        )

    def _read_nodes(self, transaction: ManagedTransaction) -> None:
        naming, builder, settings = self.naming, self.builder, self.settings
        rows = transaction.run(
            statement("export_nodes"),
            self.reading,
            included=settings.include_labels,
            excluded=settings.exclude_labels,
            keys=naming.keys,
            wanted=naming.wanted,
        )
        found, keys = {}, set[str]()
        for element, labels, pairs, identifying in rows:
            labels = tuple(sorted(labels))
            traits = [(PROPERTY + key, builder.entity(terms.value_term(v))) for key, v in pairs]
            found[element] = naming.term(labels, dict(identifying)), labels, traits
            keys.update(key for key, _ in pairs)
        builder.predicate_names.update({PROPERTY + key: key for key in keys})
        doubles = Counter(term for term, _, _ in found.values())
        copies: Counter[str] = Counter()
        for element, (term, labels, traits) in found.items():
            name = f"{labels[0] if labels else 'Node'} {terms.display(terms.plain(term))}"
            if doubles[term] > 1:
                copies[term] += 1
                term = terms.print_term(labels, {"double of": term}, copies[term])
            self.nodes[element] = node = builder.entity(term, name, labels)
            for key, value in traits:
                builder.add("traits", node, key, value)
            for label in self.records.keys() & labels:
                self.entity_keys[node] = self.records[label].entity_keys

    def _read_relationships(self, transaction: ManagedTransaction) -> int:
        elements, numbers = list(self.nodes), list(self.nodes.values())
        query, add, strays = statement("export_relationships"), self.builder.add, 0
        scope = {"included": self.settings.include_types, "excluded": self.settings.exclude_types}
        for part in chunks(len(elements), _NODES_A_BATCH, "Exporting", self.database.progress):
            columns = transaction.run(query, self.reading | scope, elements=elements[part]).values()
            for at, relation, element, pairs in zip(*columns[0], strict=True):
                head, tail = numbers[part.start + at], self.nodes.get(element)
                if tail is None:
                    strays += 1
                    continue
                qualifiers = [(key, self._value(head, key, value)) for key, value in pairs]
                add("facts", head, relation, tail, qualifiers)
        return strays

    def _value(self, head: int, key: str, value: Any) -> int:
        label = self.entity_keys.get(head, {}).get(key)
        if label is not None:
            node = self.builder.entities.get(terms.node_term(label, {"id": value}))
            if node is not None:
                return node
        return self.builder.entity(terms.value_term(value))

    def _read_decisions(
        self, transaction: ManagedTransaction
    ) -> tuple[list[Suggestion], list[Judged]]:
        """Those on record, and those that are only marked on an edge so far."""
        rows = transaction.run(statement("list_decisions"), ANY.parameters).values()
        for kind in self.suggestion_types:
            rows += transaction.run(statement("list_marked", type=kind)).values()
        known, decisions, judged = list(self.builder.entities), [], list[Judged]()
        for stored, *elements in sorted(rows, key=lambda row: row[0]["id"]):
            now = [
                known[self.nodes[element]] if element in self.nodes else "" for element in elements
            ]
            each = suggestion_of(stored, *now)
            if not each.role:
                each = replace(
                    each, head=self._same(each.head, now[0]), tail=self._same(each.tail, now[1])
                )
            decisions.append(each)
            if stored["status"] in ("accepted", "rejected") and not stored["bulk"]:
                judged += filter(None, [each.judged(stored["status"] == "accepted")])
        return decisions, judged

    def _same(self, then: str, now: str) -> str:
        """A node's fingerprint changes when it is edited, and its key when the settings do.

        Then the node that still has its internal id, and its labels, is taken to be the same.
        """
        if then in self.builder.entities or not (then and now):
            return then
        (old, old_labels, old_key, *_), (new, new_labels, new_key, *_) = map(
            terms.parse, (then, now)
        )
        if old == new == "node" and old_key.keys() == new_key.keys():
            return then
        before, after = ({x} if isinstance(x, str) else set(x) for x in (old_labels, new_labels))
        return now if before & after or before == after else then
