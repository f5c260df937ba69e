"""Reading a property graph as it is. Read-only."""

from dataclasses import replace

import numpy as np

from kgcomplete.data import terms
from kgcomplete.data.arrays import Ints, runs
from kgcomplete.data.builder import SnapshotBuilder
from kgcomplete.data.raw import Raw
from kgcomplete.data.snapshot import Judged
from kgcomplete.data.suggestions import Suggestion
from kgcomplete.data.vocabulary import PROPERTY
from kgcomplete.errors import GateError, GraphError
from kgcomplete.graph.columns import Column, numbered
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Database, ManagedTransaction
from kgcomplete.graph.identity import Naming
from kgcomplete.graph.nodes import Nodes
from kgcomplete.graph.queue import ANY, suggestion_types
from kgcomplete.graph.records import load_records
from kgcomplete.graph.scan import Scan
from kgcomplete.graph.stored import suggestion_of
from kgcomplete.progress import chunks
from kgcomplete.settings import DEFAULTS, Settings
from kgcomplete.sizing import Size

_IDS_A_RUN = 10_000


def export(
    database: Database, settings: Settings = DEFAULTS, whole: bool = False, estimate: bool = False
) -> Raw:
    """Read what is in scope. Unless `whole`, long texts and lists stay on the server.

    With `estimate`, a graph too large to train on is refused before it is read.
    """
    try:
        return database.reading(_Reader(database, settings, whole, estimate).read)
    except GraphError as error:
        if "TransactionTimedOut" not in getattr(error.__cause__, "code", ""):
            raise
        raise GateError(
            "The export is incomplete: Neo4j ended it for taking too long. Raise "
            "db.transaction.timeout, or read less with include_types or include_labels."
        ) from error


class _Reader:
    def __init__(self, database: Database, settings: Settings, whole: bool, estimate: bool) -> None:
        self.database, self.settings, self.estimate = database, settings, estimate
        self.run_size = _IDS_A_RUN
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
        self.builder, self.nodes = SnapshotBuilder(), Nodes(self.naming)
        self._traits: list[tuple[Ints, list[tuple[str, Column]]]] = []
        for record in self.records.values():
            self.builder.predicate_names.update(record.names)
        # The driver tries again after a lack of memory, and shorter runs need less.
        size, self.run_size = self.run_size, max(self.run_size // 4, 10)
        nodes, links = (Scan(transaction, k, self.settings, size) for k in ("node", "relationship"))
        if self.estimate:
            Size(nodes.count, 2 * links.count).require_room(self.settings)
        self._read_nodes(transaction, nodes)
        strays = self._read_relationships(links)
        decisions, judged = self._read_decisions(transaction)
        left_out = {"relationships to nodes that were not read": strays} if strays else {}
        snapshot = replace(
            self.builder.snapshot(), judged=judged, source=self.database.id, left_out=left_out
        )
        types = sorted(set(self.types) - set(self.suggestion_types))
        return Raw(
            snapshot, self.naming.keys, sorted(self.labels), types, self.properties, decisions
        )

    def _read_nodes(self, transaction: ManagedTransaction, scan: Scan) -> None:
        nodes, read = self.nodes, 0
        for ids, own, keys, columns in scan.rows(self.reading, self.database.progress):
            read, labels = read + len(ids), tuple(sorted(own or ()))
            if keys is not None and not any(label.startswith("Kgc") for label in labels):
                nodes.add(ids, labels, keys, dict(columns))
                self._traits.append((np.array(ids), columns))
        scan.require_whole(read)
        waiting = list(nodes.keyless)
        given = {"keys": self.naming.keys, "wanted": self.naming.wanted}
        for part in chunks(len(waiting), self.run_size):
            rows = transaction.run(statement("export_node_prints"), given, ids=waiting[part])
            for id, pairs in rows.values()[0][0]:
                nodes.add_whole(id, dict(pairs or ()))

    def _add_traits(self) -> None:
        builder = self.builder
        while self._traits:
            ids, columns = self._traits.pop()
            for key, column in columns:
                cells, values = numbered(column, builder)
                nodes, builder.predicate_names[PROPERTY + key] = self.nodes.numbers(ids[cells]), key
                builder.extend("traits", nodes[nodes >= 0], PROPERTY + key, values[nodes >= 0])

    def _read_relationships(self, scan: Scan) -> int:
        coming = scan.rows(self.reading, self.database.progress)  # The server starts on these now.
        self.nodes.enter(self.builder)
        self._add_traits()
        read, strays, record_of = 0, 0, self.nodes.last_of(list(self.records))
        for count, group in coming:
            read += count
            if group is None or None in group:  # Ours, or deleted while it was read.
                continue
            relation, starts, ends, columns = group
            if relation in self.suggestion_types and not columns:  # Ours, as it was being deleted.
                continue
            heads, tails = self.nodes.numbers(starts), self.nodes.numbers(ends)
            strays += int(np.sum((heads >= 0) & (tails < 0)))
            kept = np.flatnonzero((heads >= 0) & (tails >= 0))
            for record, at in runs(record_of[heads[kept]]):
                rows, qualifiers = kept[at], []
                targets = [*self.records.values()][record].entity_keys if record >= 0 else {}
                for key, column in columns:
                    own = column if len(rows) == count else [column[row] for row in rows.tolist()]
                    qualifiers.append((key, *numbered(own, self.builder, targets.get(key))))
                self.builder.extend("facts", heads[rows], relation, tails[rows], qualifiers)
        scan.require_whole(read)
        return strays

    def _read_decisions(
        self, transaction: ManagedTransaction
    ) -> tuple[list[Suggestion], list[Judged]]:
        """Those on record, and those that are only marked on an edge so far."""
        rows = transaction.run(statement("list_decisions"), ANY.parameters).values()
        for kind in self.suggestion_types:
            rows += transaction.run(statement("list_marked", type=kind)).values()
        decisions, judged = [], list[Judged]()
        elements = sorted({element for row in rows for element in row[1:] if element})
        ids = dict(transaction.run(statement("export_node_ids"), elements=elements).values())
        known = [*self.builder.entities, ""] if ids else []
        numbers = self.nodes.numbers(list(ids.values()))
        terms_now = {element: known[at] for element, at in zip(ids, numbers, strict=True)}
        for stored, *elements in sorted(rows, key=lambda row: row[0]["id"]):
            now = [terms_now.get(element, "") for element in elements]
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
