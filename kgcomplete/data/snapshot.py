"""A graph's statements at one moment."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np

from kgcomplete.data import archive
from kgcomplete.data.archive import Tree
from kgcomplete.data.arrays import Floats, Hashes, Mask, distinct_pairs, find, hash_texts
from kgcomplete.data.contents import Contents
from kgcomplete.data.feedback import Feedback
from kgcomplete.data.node_graph import NodeGraph
from kgcomplete.data.plural import counted
from kgcomplete.data.roles import predicate_of
from kgcomplete.data.schema import Identity, Schema
from kgcomplete.data.statements import Statements
from kgcomplete.data.trees import from_tree, to_tree
from kgcomplete.data.vocabulary import Vocabulary

MIN_PAIRS = 30  # With fewer, hiding a tenth leaves next to nothing to test on.

Spelled = tuple[str, str, str, Sequence[tuple[str, str]], str | None]
"""A statement in terms: head, relation, tail, qualifiers, and its intermediate node if any."""


def _none() -> Statements:
    return Statements.build(())


@dataclass(frozen=True)
class EventTimes:
    """When events happened, in seconds, by their sorted places. `keys` are those that say so."""

    keys: list[str] = field(default_factory=list)
    places: Hashes = field(default_factory=lambda: np.zeros(0, np.uint64))
    seconds: Floats = field(default_factory=lambda: np.zeros(0))

    def of(self, statements: Statements) -> Floats:
        """NaN for a statement that is no event, or has no time."""
        return np.append(self.seconds, np.nan)[find(self.places, statements.all_places)]


@dataclass(frozen=True, eq=False)
class Snapshot:
    """
    Attributes:
        facts: What the graph holds to be true. Only these are learned from.
        negated: What the graph holds to be false.
        decided_facts, decided_qualifiers: Suggestions that someone accepted or rejected. Each of
            the latter is a triple with a place, and that one qualifier.
        attributes: Node properties and labels, each as a node, a given predicate and a value.
        contents: The texts and vectors of nodes, and the texts of statements.
        headless, tailless: Intermediate nodes that lack an end. The other end stands in for it.
            One with a key that lacks both is in both tables, and stands in for its ends itself.
        endless: By label, how many intermediate nodes lack both ends and have no key.
        same_as: The relationships that say that two nodes are one. They are not among the facts.
        nodes: What properties, labels and duplicates are suggested from.
        statement_nodes: The terms of the intermediate nodes with a key. Places are their hashes.
        event_times: Set in a model's input, whose dates have become ranges.
        source: The id of the database that it came from; empty for files.
        left_out: How many things were not read, by reason.
        omitted: The labels, types and properties that are not used, each with its reason.
        remarks: Sentences on the secrets and reserved names that were passed over.
        privacy: The stamp of the `Privacy` that it was read under. None before version 3.
    """

    vocabulary: Vocabulary
    facts: Statements
    negated: Statements = field(default_factory=_none)
    decided_facts: Statements = field(default_factory=_none)
    decided_qualifiers: Statements = field(default_factory=_none)
    attributes: Statements = field(default_factory=_none)
    contents: Contents = field(default_factory=Contents)
    headless: Statements = field(default_factory=_none)
    tailless: Statements = field(default_factory=_none)
    endless: dict[str, int] = field(default_factory=dict)
    same_as: Statements = field(default_factory=_none)
    nodes: NodeGraph = field(default_factory=NodeGraph)
    statement_nodes: list[str] = field(default_factory=list)
    schema: Schema = field(default_factory=Schema)
    event_times: EventTimes = field(default_factory=EventTimes)
    feedback: list[Feedback] = field(default_factory=list)
    source: str = ""
    left_out: dict[str, int] = field(default_factory=dict)
    omitted: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    privacy: str | None = None

    @cached_property
    def identity(self) -> Identity:
        """What a suggested fact must name. A range cannot identify one."""
        keys = {
            relation: [key for key in own if key not in self.schema.ranged]
            for relation, own in self.schema.identity.items()
        }
        return Identity.named(keys, self.vocabulary.predicates)

    @cached_property
    def is_given(self) -> Mask:
        """The facts that only inform the model."""
        return self.vocabulary.is_given[self.facts.relations]

    @cached_property
    def _node_places(self) -> Hashes:
        return np.sort(hash_texts(self.statement_nodes))

    def is_node(self, statements: Statements) -> Mask:
        """Whether each is known to be an intermediate node of the graph, by that node's key."""
        return find(self._node_places, statements.all_places) >= 0

    def stands_in(self, statements: Statements) -> Mask:
        """The slots in which an intermediate node stands in for an end of its own."""
        if statements.places is None:
            return np.zeros(len(statements.roles), bool)
        hashes = self.vocabulary.entity_hashes[statements.entities]
        return np.asarray(hashes == statements.places[statements.owners])

    def text_holders(self, statements: Statements) -> Hashes:
        """What their texts are kept under. Parallel statements that have no place share theirs."""
        triples = self.vocabulary.triple_hashes(statements)[: len(statements)]
        return statements.all_places + triples * ~self.is_node(statements)

    @property
    def n_nodes(self) -> int:
        """Apart from intermediate ones."""
        statements = [name for name, own in self.nodes.labels.items() if own.is_statement]
        own = np.count_nonzero(~self.nodes.vocabulary.labelled(statements))
        return int(own or np.count_nonzero(~self.vocabulary.is_value))

    @property
    def too_few_links(self) -> str:
        """Why no model of its statements can be tested; empty if one can."""
        for part in (slice(100 * MIN_PAIRS), slice(None)):  # The first few nearly always do.
            ends = self.facts.heads[part], self.facts.tails[part]
            if (pairs := len(distinct_pairs(np.minimum(*ends), np.maximum(*ends))[0])) >= MIN_PAIRS:
                return ""
        return f"{counted(pairs, 'pair')} of linked nodes, where a test needs at least {MIN_PAIRS}"

    @property
    def is_only_nodes(self) -> bool:
        """Whether there is nothing to train on, and yet something to say about its nodes."""
        return bool(self.too_few_links) and self.nodes.has_enough

    @property
    def is_timed(self) -> bool:
        return len(self.event_times.places) > 0

    @property
    def relation_sizes(self) -> list[tuple[str, int]]:
        sizes = np.bincount(np.append(self.facts.relations, self.same_as.relations)).tolist()
        return [(name, n) for name, n in zip(self.vocabulary.predicates, sizes, strict=False) if n]

    def with_facts(self, facts: Statements) -> Snapshot:
        """The same vocabulary and verdicts around other facts, to learn or to test on."""
        return replace(self, facts=facts)

    def placed(self, statements: Statements) -> Statements:
        """Those that get no place from a node's key get one from their identifying qualifiers."""
        vocab, places = self.vocabulary, statements.all_places
        identity = Identity.named(self.schema.identity, vocab.predicates)
        if identity.covers(statements).any():  # Hashing every term takes long.
            tags = identity.tags(statements, vocab.slot_hashes(statements))
            places = np.where(places, places, tags)
        return replace(statements, places=places if places.any() else None)

    def statements_of(self, rows: Sequence[Spelled]) -> Statements:
        """Qualifiers that the vocabulary lacks are left out."""
        entity, predicate = self.vocabulary.entity_numbers, self.vocabulary.predicate_numbers
        triples = [(entity[head], predicate[name], entity[tail]) for head, name, tail, *_ in rows]
        qualifiers = [
            (row, predicate[key], entity[term])
            for row, (*_, pairs, _) in enumerate(rows)
            for key, term in pairs
            if key in predicate and term in entity
        ]
        nodes = [node or "" for *_, node in rows]
        places = hash_texts(nodes) * np.array(list(map(bool, nodes)), bool)
        return self.placed(replace(Statements.build(triples, qualifiers), places=places))

    def with_decided_facts(self, facts: Statements) -> Snapshot:
        bare = replace(self.identity.of(facts), places=facts.places)
        return replace(self, decided_facts=Statements.concat([self.decided_facts, bare]))

    def undecided(self) -> Snapshot:
        return replace(self, decided_facts=_none(), decided_qualifiers=_none())

    def changed(self, change: Callable[[Statements], Statements], **others: Any) -> Snapshot:
        """With the same change made to every table."""
        tables: Tree = {k: change(v) for k, v in vars(self).items() if isinstance(v, Statements)}
        return replace(self, **tables | others)

    def aligned(self, earlier: Vocabulary) -> Snapshot:
        """The same snapshot, renumbered so that a model trained on `earlier` can read it."""
        vocabulary, entities, predicates = self.vocabulary.extending(earlier)
        return self.changed(lambda rows: rows.recoded(entities, predicates), vocabulary=vocabulary)

    def compacted(self, nodes: Mask) -> Snapshot:
        """Keep these entities and all that some statement holds, and number them by their text.

        A verdict adds nothing, so that it cannot sway training: one that would, is dropped.
        """
        kept, used = nodes.copy(), np.zeros(self.vocabulary.n_predicates, bool)
        for held in (self.facts, self.attributes, self.headless, self.tailless, self.same_as):
            kept[held.entities] = used[predicate_of(held.roles)] = True
        chosen = np.flatnonzero(kept), np.flatnonzero(used)
        vocabulary, entities, predicates = self.vocabulary.narrowed(*chosen)

        def recoded(rows: Statements) -> Statements:
            lost = (entities[rows.entities] < 0) | (predicates[predicate_of(rows.roles)] < 0)
            if lost.any():
                rows = rows.take(np.bincount(rows.owners[lost], minlength=len(rows)) == 0)
            return rows.recoded(entities, predicates)

        return self.changed(recoded, vocabulary=vocabulary)

    def save(self, path: Path) -> None:
        archive.save(path, "snapshot", to_tree(self))

    @classmethod
    def load(cls, path: Path | BinaryIO) -> Self:
        upgrades = {1: _from_version_1, 3: _from_version_3, 5: _from_version_5}
        return from_tree(cls, archive.load(path, "snapshot", upgrades))


def _from_version_1(tree: Tree) -> Tree:
    """It had one table of decisions, and no place was ever set."""
    decided, _ = Statements(**tree.pop("decided")), tree.pop("places")
    return tree | {
        "decided_facts": to_tree(decided.take(decided.sizes == 2)),
        "decided_qualifiers": to_tree(decided.take(decided.sizes > 2)),
        "schema": {"hubs": {}},
        "judged": [],
    }


def _from_version_3(tree: Tree) -> Tree:
    """Some fields had other names, and each verdict was a list."""
    tree["judged"] = [to_tree(Feedback(*row)) for row in tree["judged"]]
    tree["schema"]["reified"] = tree["schema"].pop("hubs")
    names = {"traits": "attributes", "hub_nodes": "statement_nodes", "judged": "feedback"}
    return {names.get(name, name): part for name, part in tree.items()}


def _from_version_5(tree: Tree) -> Tree:
    """It listed the nodes that lack a property, which `nodes` shows from the next export on."""
    return {name: part for name, part in tree.items() if name != "unset"}
