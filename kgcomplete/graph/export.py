"""Reading a property graph as it is. Read-only."""

from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

from kgcomplete.data import terms
from kgcomplete.data.arrays import Ints, runs
from kgcomplete.data.builder import SnapshotBuilder
from kgcomplete.data.raw import Raw
from kgcomplete.data.snapshot import Judged
from kgcomplete.data.suggestions import Suggestion
from kgcomplete.data.vocabulary import PROPERTY
from kgcomplete.errors import GateError, GraphError
from kgcomplete.graph.columns import Column, is_key, numbered
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Database, ManagedTransaction
from kgcomplete.graph.identity import Naming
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
        self.builder = SnapshotBuilder()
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
        builder, read = self.builder, 0
        found: dict[int, tuple[str, tuple[str, ...]]] = {}
        keyless: dict[int, tuple[str, ...]] = {}
        traits = []
        for ids, own, keys, columns in chain.from_iterable(
            scan.runs(self.reading, self.database.progress)
        ):
            read, labels = read + len(ids), tuple(sorted(own or ()))
            if keys is None or any(label.startswith("Kgc") for label in labels):
                continue
            if named := self._keyed_terms(labels, keys, dict(columns)):
                found.update((id, (term, labels)) for id, term in zip(ids, named, strict=True))
            else:
                keyless.update(dict.fromkeys(ids, labels))
            for key, column in columns:
                cells, values = numbered(column, builder.value)
                traits.append((np.array(ids)[cells], key, values))
        scan.require_whole(read)
        naming, waiting = self.naming, list(keyless)
        given = {"keys": naming.keys, "wanted": naming.wanted}
        for part in chunks(len(waiting), self.run_size):
            rows = transaction.run(statement("export_node_prints"), given, ids=waiting[part])
            for id, pairs in rows.values()[0][0]:
                found[id] = naming.term(keyless[id], dict(pairs or ())), keyless[id]
        self._add_nodes(found)
        for ids, key, values in traits:
            nodes, builder.predicate_names[PROPERTY + key] = self._numbers(ids), key
            builder.extend("traits", nodes[nodes >= 0], PROPERTY + key, values[nodes >= 0])

    def _keyed_terms(
        self, labels: tuple[str, ...], keys: list[str], columns: dict[str, Column]
    ) -> list[str] | None:
        """The nodes' terms, if their key is plain to see in the columns."""
        for label, own in self.naming.keys.items():
            if label in labels and set(own) <= set(keys):
                if not all(is_key(columns.get(key)) for key in own):
                    break
                rows = zip(*(columns[key] for key in own), strict=True)
                return [terms.node_term(label, dict(zip(own, row, strict=True))) for row in rows]
        return None

    def _add_nodes(self, found: dict[int, tuple[str, tuple[str, ...]]]) -> None:
        doubles, copies = Counter(term for term, _ in found.values()), Counter[str]()
        loaded = {
            labels: max(
                (at for at, label in enumerate(self.records) if label in labels), default=-1
            )
            for labels in {labels for _, labels in found.values()}
        }
        ids, numbers, records = np.sort(np.fromiter(found, np.int64)), [], []
        ordered = list(map(found.__getitem__, ids.tolist()))
        parts = (ordered[part] for part in chunks(len(ordered), self.run_size))
        parsed = chain.from_iterable(terms.parse_all([term for term, _ in part]) for part in parts)
        for (term, labels), key in zip(ordered, map(terms.plain_of, parsed), strict=True):
            name = f"{labels[0] if labels else 'Node'} {terms.display(key)}"
            if doubles[term] > 1:
                copies[term] += 1
                term = terms.print_term(labels, {"double of": term}, copies[term])
            numbers.append(self.builder.entity(term, name, labels))
            records.append(loaded[labels])
        self._nodes, self._ids = np.array([*numbers, -1]), pd.Index(ids)
        self._record_of = np.full(len(self.builder.entities), -1)
        self._record_of[numbers] = records

    def _numbers(self, ids: list[int] | Ints) -> Ints:
        """The entity number of each node, or -1 if it was not read."""
        return self._nodes[self._ids.get_indexer(pd.Index(np.asarray(ids, np.int64)))]

    def _read_relationships(self, scan: Scan) -> int:
        read, strays = 0, 0
        for count, group in chain.from_iterable(scan.runs(self.reading, self.database.progress)):
            read += count
            if group is None or None in group:  # Ours, or deleted while it was read.
                continue
            relation, starts, ends, columns = group
            if relation in self.suggestion_types and not columns:  # Ours, as it was being deleted.
                continue
            heads, tails = self._numbers(starts), self._numbers(ends)
            strays += int(np.sum((heads >= 0) & (tails < 0)))
            kept = np.flatnonzero((heads >= 0) & (tails >= 0))
            for record, at in runs(self._record_of[heads[kept]]):
                rows, qualifiers = kept[at], []
                targets = [*self.records.values()][record].entity_keys if record >= 0 else {}
                for key, column in columns:
                    own = column if len(rows) == count else [column[row] for row in rows.tolist()]
                    number_of = partial(self._node_or_value, targets.get(key))
                    qualifiers.append((key, *numbered(own, number_of)))
                self.builder.extend("facts", heads[rows], relation, tails[rows], qualifiers)
        scan.require_whole(read)
        return strays

    def _node_or_value(self, label: str | None, value: terms.Value) -> int:
        """With a label, the value may be the id of a loaded node."""
        node = label and self.builder.entities.get(terms.node_term(label, {"id": value}))
        return node if isinstance(node, int) else self.builder.value(value)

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
        numbers = self._numbers(list(ids.values()))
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
