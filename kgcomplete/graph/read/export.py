"""Reading a property graph as it is. Read-only."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from kgcomplete.config.settings import DEFAULTS, Settings
from kgcomplete.data.arrays import Ints, hash_texts, runs
from kgcomplete.data.builder import SnapshotBuilder
from kgcomplete.data.contents import LONGEST_TEXT, Contents, Vectors
from kgcomplete.data.source_graph import SourceGraph, names_secret
from kgcomplete.data.vocabulary import PROPERTY
from kgcomplete.errors import GateError, GraphError
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Database, ManagedTransaction, Rows
from kgcomplete.graph.identity import Naming
from kgcomplete.graph.read import vectors
from kgcomplete.graph.read.columns import Column, numbered
from kgcomplete.graph.read.nodes import Nodes
from kgcomplete.graph.read.scan import Scan
from kgcomplete.graph.records import load_records, suggestion_types
from kgcomplete.progress import chunks

SizeCheck = Callable[[int, int], None]
"""Is told the numbers of nodes and of relationships before they are read, and may raise."""

_IDS_A_RUN = 10_000  # The server holds one run's columns at a time.
_OUR_KEYS = re.compile("kgc_(id|accepted|accepted_by|accepted_at|confidence|loaded)")


def export(database: Database, settings: Settings = DEFAULTS, whole: bool = False) -> SourceGraph:
    """Read what is in scope. Unless `whole`, long texts and lists stay on the server."""
    return in_one_read(database, Reader(database, settings, whole).read)


def in_one_read[Result](database: Database, work: Callable[[ManagedTransaction], Result]) -> Result:
    try:
        return database.reading(work)
    except GraphError as error:
        if "TransactionTimedOut" not in getattr(error.__cause__, "code", ""):
            raise
        raise GateError(
            "The export is incomplete: Neo4j ended it for taking too long. Raise "
            "db.transaction.timeout, or read less with include_types or include_labels."
        ) from error


def has_secrets(database: Database) -> bool:
    _, _, properties = database.read(statement("server/list_names"))[0]
    return names_secret(properties)


class Reader:
    def __init__(
        self,
        database: Database,
        settings: Settings,
        whole: bool = False,
        check_size: SizeCheck | None = None,
    ) -> None:
        self.database, self.settings, self.check_size = database, settings, check_size
        self.privacy, self.whole = settings.privacy, whole
        self.run_size = _IDS_A_RUN
        self.records = load_records(database)
        self.suggestion_types = suggestion_types(database.read)
        self.labels, self.types, self.properties = database.read(statement("server/list_names"))[0]
        self.readable = sorted(label for label in self.labels if not label.startswith("Kgc"))
        self.naming = Naming.of(database, self.readable, settings, loaded=self.records)

    def read(self, transaction: ManagedTransaction) -> SourceGraph:
        """All in one transaction, because internal ids hold no longer than that."""
        self.builder, self.nodes = SnapshotBuilder(), Nodes(self.naming)
        self._properties: list[tuple[Ints, list[tuple[str, Column]]]] = []
        self._unread: dict[tuple[str, str], str] = {}
        self._reserved: set[str] = set()
        self._with_vectors = defaultdict[str, list[int]](list)
        for record in self.records.values():
            self.builder.predicate_names.update(record.names)
        # The driver tries again after a lack of memory, and shorter runs need less.
        size, self.run_size = self.run_size, max(self.run_size // 4, 10)
        nodes, links = (Scan(transaction, k, self.settings, size) for k in ("node", "relationship"))
        if self.check_size:
            self.check_size(nodes.count, links.count)
        # The names are read last of all, so that a secret that is new to the graph is among them.
        labels, types, properties = transaction.run(statement("server/list_names")).values()[0]
        self.reading = self.privacy.parameters([*labels, *types], properties)
        self.reading |= {"whole": self.whole, "longest_text": LONGEST_TEXT}
        self._read_nodes(transaction, nodes)
        strays = self._read_relationships(links)
        left_out = {"relationships to nodes that were not read": strays} if strays else {}
        contents = Contents(vectors=list(self._read_vectors(transaction)))
        snapshot = self.builder.snapshot()
        return SourceGraph(
            replace(snapshot, contents=contents, source=self.database.id, left_out=left_out),
            self.naming.keys,
            self.readable,
            sorted(set(self.types) - set(self.suggestion_types)),
            self.properties,
            self._unread,
            self._remarks(),
        )

    def _read_nodes(self, transaction: ManagedTransaction, scan: Scan) -> None:
        nodes, read = self.nodes, 0
        for ids, own, keys, columns, is_foreign in scan.rows(self.reading, self.database.progress):
            read, labels = read + len(ids), tuple(sorted(own or ()))
            if keys is not None and not any(label.startswith("Kgc") for label in labels):
                self._passed(labels, keys, is_foreign)
                nodes.add(ids, labels, keys, dict(columns))
                self._properties.append((np.array(ids), columns))
                for key, column in columns:
                    self._with_vectors[key] += vectors.holders_in(ids, column)
        scan.require_whole(read)
        waiting = list(nodes.keyless)
        given = self.reading | {"keys": self.naming.keys}
        for part in chunks(len(waiting), self.run_size):
            rows = transaction.run(statement("export/node_prints"), given, ids=waiting[part])
            for id, pairs in rows.values()[0][0]:
                nodes.add_whole(id, dict(pairs or ()))

    def _add_properties(self) -> None:
        builder = self.builder
        while self._properties:
            ids, columns = self._properties.pop()
            for key, column in columns:
                cells, values = numbered(column, builder)
                nodes, builder.predicate_names[PROPERTY + key] = self.nodes.numbers(ids[cells]), key
                builder.extend("attributes", nodes[nodes >= 0], PROPERTY + key, values[nodes >= 0])

    def _read_relationships(self, scan: Scan) -> int:
        coming = scan.rows(self.reading, self.database.progress)  # The server starts on these now.
        self.nodes.enter(self.builder)
        self._add_properties()
        read, strays, record_of = 0, 0, self.nodes.last_of(list(self.records))
        for count, group in coming:
            read += count
            if group is None or None in group:  # Ours, or deleted while it was read.
                continue
            relation, starts, ends, keys, columns, is_foreign = group
            if relation in self.suggestion_types and not columns:  # Ours, as it was being deleted.
                continue
            self._passed([relation], keys, is_foreign)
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

    def _read_vectors(self, transaction: ManagedTransaction) -> Iterator[Vectors]:
        """Those that a label's settings leave out stay on the server."""
        if self.whole or not any(self._with_vectors.values()):
            return
        every, barred = list(self.builder.entities), self.settings.labels.items()
        for key, ids in sorted(self._with_vectors.items()):
            labels = [x for x, own in barred if own.vectors is not None and key not in own.vectors]
            is_wanted = self.nodes.last_of(labels)[self.nodes.numbers(ids)] < 0
            wanted, progress = list(compress(ids, is_wanted)), self.database.progress
            for length, found, rows in vectors.fetch(transaction, key, wanted, progress):
                holders = hash_texts(every[node] for node in self.nodes.numbers(found).tolist())
                order = np.argsort(holders)
                yield Vectors(key, length, holders[order], rows[order])

    def _passed(self, owners: Sequence[str], keys: list[str], has_foreign_marks: bool) -> None:
        """Note which of some nodes' or relationships' properties stayed on the server."""
        for key in keys:
            if why := self.privacy.why_hidden(key, owners):
                self._unread[owners[0] if owners else "Node", key] = why
            elif key.startswith("kgc_") and not _OUR_KEYS.fullmatch(key):
                self._reserved.add(f"the property {key}")
        if has_foreign_marks:
            self._reserved.add("your own property kgc_accepted")

    def _remarks(self) -> list[str]:
        said = []
        if reserved := self._reserved | {f"{x} nodes" for x in self.labels if x.startswith("Kgc")}:
            said.append(
                f"Not read: {', '.join(sorted(reserved))}. Labels that start with Kgc and "
                "properties that start with kgc_ are reserved; rename them to have them read."
            )
        if not self.naming.sees_constraints:
            said.append("This user may not list constraints, so keys were inferred without them.")
        return said

    def terms_of(self, run: Rows, elements: list[str]) -> dict[str, str]:
        """The terms of those of these nodes that were read."""
        ids = dict(map(tuple, run(statement("export/node_ids"), elements=elements)))
        every, numbers = list(self.builder.entities), self.nodes.numbers(list(ids.values()))
        return {element: every[at] for element, at in zip(ids, numbers, strict=True) if at >= 0}
