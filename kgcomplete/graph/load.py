"""From a snapshot to a property graph. Loading the same statements again adds nothing."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter
from typing import Any

from kgcomplete.config.privacy import Privacy
from kgcomplete.config.settings import Settings
from kgcomplete.data import terms
from kgcomplete.data.arrays import Hashes, among, distinct, mix, rank_within
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.source_graph import SourceGraph
from kgcomplete.data.statements import Statements
from kgcomplete.errors import GraphError, InputError
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Database, Run
from kgcomplete.graph.edit.values import properties_of
from kgcomplete.graph.read.export import export
from kgcomplete.graph.records import LoadRecord, load_records

_LONGEST_ID = 8000  # Bytes. An index takes little more.
_Kind = tuple[str, str, str]
"""A head label, a type and a tail label."""


@dataclass(frozen=True)
class Loaded:
    nodes: int
    statements: int
    created: int
    """The statements that the graph did not have yet."""


def load(database: Database, snapshot: Snapshot, descriptions: Mapping[int, str] = {}) -> Loaded:
    """Every node of the snapshot must be known by one label and an `id`."""
    vocabulary = snapshot.vocabulary
    values = [terms.plain(term) for term in vocabulary.terms]
    label_of = [(vocabulary.label_sets[at] or [""])[0] for at in vocabulary.label_set_of]
    labels = sorted(set(label_of) - {""})
    _check(database, snapshot, labels)

    records = load_records(database)
    missing = _missing(database, snapshot, labels) if records.keys() & labels else snapshot.facts
    relationships = _relationships(snapshot, missing, label_of, values)
    _remember(database, snapshot, label_of, [records.get(x, LoadRecord(x)) for x in labels])

    nodes = defaultdict(list)
    for node, label in enumerate(label_of):
        if label:
            nodes[label].append([values[node], vocabulary.names[node], descriptions.get(node)])
    for label, rows in nodes.items():
        name = f"kgc_loaded_{terms.digest(label)}"
        database.attempt(statement("load/constraint", name=name, label=label))
        database.write_rows(statement("load/nodes", label=label), rows, "Loading nodes")

    def create(run: Run, batch: Sequence[tuple[_Kind, Any]]) -> int:
        created = 0
        for (head, type, tail), rows in groupby(batch, itemgetter(0)):
            query = statement("load/relationships", head=head, type=type, tail=tail)
            created += run(query, rows=[row for _, row in rows])[0][0]
        return created

    created = database.in_batches(create, relationships, "Loading", repeatable=False)
    return Loaded(sum(map(len, nodes.values())), len(snapshot.facts), sum(created))


def _check(database: Database, snapshot: Snapshot, labels: list[str]) -> None:
    _, keys, _ = snapshot.facts.qualifiers.T
    for name in (snapshot.vocabulary.predicates[key] for key in distinct(keys)):
        if name.startswith("kgc_"):
            raise InputError(f"The qualifier key {name!r} starts with kgc_, which is reserved.")
    for term in snapshot.vocabulary.terms:
        if len(term) > _LONGEST_ID and not terms.is_value(term):
            id = terms.display(terms.plain(term))
            if len(id.encode(errors="replace")) > _LONGEST_ID:
                raise InputError(
                    f"The id that starts with {id[:40]!r} has over {_LONGEST_ID:,} bytes, "
                    "which is more than Neo4j can index."
                )
    for label in labels:
        if label.startswith("Kgc"):
            raise InputError(f"The label {label!r} starts with Kgc, which kgcomplete reserves.")
        if database.read(statement("load/foreign_node", label=label)):
            raise GraphError(
                f"The graph has {label!r} nodes that kgcomplete did not load. "
                "Pick another label with --label."
            )


def _missing(database: Database, snapshot: Snapshot, labels: list[str]) -> Statements:
    """The statements beyond those in the graph, counting each repeat.

    Values are compared as text, since one file may give as an id what another gives as a number.
    """

    def counted(each: Snapshot) -> Hashes:
        texts = [terms.display(terms.plain(term)) for term in each.vocabulary.terms]
        facts, _ = SourceGraph(each).screened(each.facts, Privacy())  # An export reads no secrets.
        hashes = replace(each.vocabulary, terms=texts).content_hashes(facts)
        return mix(hashes, rank_within(hashes))

    present = export(database, Settings(include_labels=labels), whole=True).snapshot
    ours, theirs = counted(snapshot), counted(present)
    return snapshot.facts.take(~among(ours, theirs))


def _remember(
    database: Database, snapshot: Snapshot, label_of: list[str], records: list[LoadRecord]
) -> None:
    vocabulary, facts = snapshot.vocabulary, snapshot.facts
    uses = {
        (label_of[facts.heads[row]], vocabulary.predicates[key], label_of[value])
        for row, key, value in facts.qualifiers.tolist()
    }
    named = zip(vocabulary.predicates, vocabulary.predicate_names, strict=True)
    names = {predicate: name for predicate, name in named if name != predicate}
    for record in records:
        record.entity_keys |= {key: to for of, key, to in sorted(uses) if of == record.label and to}
        record.names |= names
        record.save(database)


def _relationships(
    snapshot: Snapshot, statements: Statements, label_of: list[str], values: list[terms.Value]
) -> list[tuple[_Kind, Any]]:
    """Rows in order of their kind. A key that ever repeats is always a list."""
    predicates = snapshot.vocabulary.predicates
    owners, keys, _ = snapshot.facts.qualifiers.T
    repeated = {predicates[key] for key in keys[rank_within(mix(owners, keys)) > 0].tolist()}
    pairs = defaultdict(list)
    for row, key, value in statements.qualifiers.tolist():
        pairs[row].append((predicates[key], values[value]))
    rows = []
    for row, (head, relation, tail) in enumerate(statements.triples.tolist()):
        plain, typed = {}, []
        for key, own, is_list in properties_of(pairs.get(row, ()), repeated):
            if len({each["type"] if isinstance(each, dict) else type(each) for each in own}) > 1:
                raise InputError(
                    f"{values[head]} {predicates[relation]} {values[tail]} has values of several "
                    f"types under {key!r}, and Neo4j's lists hold one."
                )
            if isinstance(own[0], dict):
                typed.append((key, own, is_list))
            else:
                plain[key] = own if is_list else own[0]
        ends = {"head": values[head], "tail": values[tail]}
        kind = label_of[head], predicates[relation], label_of[tail]
        rows.append((kind, ends | {"plain": plain, "properties": typed}))
    return sorted(rows, key=itemgetter(0))
