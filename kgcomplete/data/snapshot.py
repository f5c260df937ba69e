"""A graph's statements at one moment, and the builder that puts them in a canonical order."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from kgcomplete.data import archive
from kgcomplete.data.arrays import Ints
from kgcomplete.data.statements import Statements
from kgcomplete.data.terms import display, plain
from kgcomplete.data.vocabulary import Vocabulary

_TABLES = ("facts", "negated", "decided")


def _none() -> Statements:
    return Statements.build(())


@dataclass(frozen=True, eq=False)
class Snapshot:
    """
    Attributes:
        facts: What the graph holds to be true. Only these are learned from.
        negated: What the graph holds to be false.
        decided: Suggestions that someone accepted or rejected. A row with a qualifier stands for
            that qualifier on that triple, and a row with none for the fact.
        places: Where each fact lives: the entity number of the node that stands for it, or -1 for
            the relationship between its ends that has its type and qualifiers. None if all are -1.
        source: The id of the database that it came from; empty for files.
        left_out: How many things were not read, by reason.
    """

    vocabulary: Vocabulary
    facts: Statements
    negated: Statements = field(default_factory=_none)
    decided: Statements = field(default_factory=_none)
    places: Ints | None = None
    source: str = ""
    left_out: dict[str, int] = field(default_factory=dict)

    def with_facts(self, facts: Statements) -> "Snapshot":
        """The same vocabulary and verdicts around other facts, to learn or to test on."""
        return replace(self, facts=facts, places=None)

    def aligned(self, earlier: Vocabulary) -> "Snapshot":
        """The same snapshot, renumbered so that a model trained on `earlier` can read it."""
        vocabulary, entities, predicates = self.vocabulary.extending(earlier)
        tables = {name: getattr(self, name).recoded(entities, predicates) for name in _TABLES}
        places = None if self.places is None else np.append(entities, -1)[self.places]
        return replace(self, vocabulary=vocabulary, places=places, **tables)

    def save(self, path: Path) -> None:
        content = {name: _columns(getattr(self, name)) for name in _TABLES}
        rest = {"places": self.places, "source": self.source, "left_out": self.left_out}
        archive.save(path, "snapshot", {"vocabulary": self.vocabulary.to_tree(), **content, **rest})

    @classmethod
    def load(cls, path: Path) -> Self:
        tree = archive.load(path, "snapshot")
        tree["vocabulary"] = Vocabulary.from_tree(tree["vocabulary"])
        tree.update({name: Statements(**tree[name]) for name in _TABLES})
        return cls(**tree)


def _columns(statements: Statements) -> archive.Tree:
    return {name: getattr(statements, name) for name in ("offsets", "roles", "entities")}


class SnapshotBuilder:
    """Collects statements in any order, into named tables, and numbers everything by its text."""

    def __init__(self) -> None:
        self.entities: dict[str, int] = {}
        self.predicates: dict[str, int] = {}
        self.predicate_names: dict[str, str] = {}
        self._names: list[str] = []
        self._labels: list[tuple[str, ...]] = []
        self._tables: dict[str, tuple[array[int], array[int]]] = {}

    def entity(self, term: str, name: str | None = None, labels: tuple[str, ...] = ()) -> int:
        """The entity's number while building. Name and labels count when it is first seen."""
        number = self.entities.setdefault(term, len(self._names))
        if number == len(self._names):
            self._names.append(display(plain(term)) if name is None else name)
            self._labels.append(labels)
        return number

    def add(
        self,
        table: str,
        head: int,
        relation: str,
        tail: int,
        qualifiers: Iterable[tuple[str, int]] = (),
    ) -> None:
        if table not in self._tables:
            self._tables[table] = array("q"), array("q")
        triples, pairs = self._tables[table]
        known = self.predicates
        for key, value in qualifiers:
            pairs.extend((len(triples) // 3, known.setdefault(key, len(known)), value))
        triples.extend((head, known.setdefault(relation, len(known)), tail))

    def tables(self) -> tuple[Vocabulary, dict[str, Statements]]:
        """The vocabulary, and every table that has statements, in canonical order."""
        terms, entity_order, entities = _sorted(list(self.entities))
        predicates, _, predicate_codes = _sorted(list(self.predicates))
        label_sets = {labels: at for at, labels in enumerate(sorted(set(self._labels)))}
        vocabulary = Vocabulary(
            terms,
            [self._names[old] for old in entity_order],
            np.array([label_sets[self._labels[old]] for old in entity_order], np.int32),
            [list(labels) for labels in label_sets],
            predicates,
            [self.predicate_names.get(predicate, predicate) for predicate in predicates],
        )
        return vocabulary, {
            name: Statements.build(*rows).recoded(entities, predicate_codes).in_order()
            for name, rows in self._tables.items()
        }

    def snapshot(self) -> Snapshot:
        vocabulary, tables = self.tables()
        facts, negated, decided = (tables.get(name, _none()) for name in _TABLES)
        return Snapshot(vocabulary, facts, negated, decided)


def _sorted(texts: Sequence[str]) -> tuple[list[str], list[int], Ints]:
    """The texts in order, the old number of each, and the new number of each old one."""
    order = sorted(range(len(texts)), key=texts.__getitem__)
    return [texts[old] for old in order], order, np.argsort(np.array(order, np.int64))
