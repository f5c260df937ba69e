"""Collects statements in any order, and puts them in a canonical one."""

from array import array
from collections.abc import Iterable
from itertools import compress

import numpy as np

from kgcomplete.data.arrays import Ints
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.data.terms import Value, display, plain, value_term
from kgcomplete.data.vocabulary import Vocabulary

type _Pairs = Iterable[tuple[str, int]]
type _Columns = Iterable[tuple[str, Ints, Ints]]


class SnapshotBuilder:
    """Collects statements in any order, into named tables, and numbers everything by its text."""

    def __init__(self) -> None:
        self.entities: dict[str, int] = {}
        self.predicates: dict[str, int] = {}
        self.predicate_names: dict[str, str] = {}
        self._plain_values: dict[str | int, int] = {}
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

    def value(self, value: Value) -> int:
        return self.entity(value_term(value), display(value))

    def several(self, terms: list[str], names: list[str], labels: list[tuple[str, ...]]) -> Ints:
        """`entity` for many terms, all different."""
        known, first = self.entities, len(self._names)
        numbers = np.array([known.setdefault(term, len(known)) for term in terms], np.int64)
        is_new = (numbers >= first).tolist()
        self._names += compress(names, is_new)
        self._labels += compress(labels, is_new)
        return numbers

    def values(self, column: list[str | int]) -> Ints:
        """`value` for each of many texts and integers."""
        new = list(set(column).difference(known := self._plain_values))
        terms, names = list(map(value_term, new)), list(map(display, new))
        known.update(zip(new, self.several(terms, names, [()] * len(new)).tolist(), strict=True))
        return np.fromiter(map(known.__getitem__, column), np.int64, len(column))

    def extend(
        self, table: str, heads: Ints, relation: str, tails: Ints, qualifiers: _Columns = ()
    ) -> None:
        """Add statements of one relation. A qualifier is a key, rows among these, and values."""
        triples, pairs = self._tables.setdefault(table, (array("i"), array("i")))
        known, first = self.predicates, len(triples) // 3
        columns = [(pairs, first + rows, key, values) for key, rows, values in qualifiers]
        for target, left, predicate, right in (*columns, (triples, heads, relation, tails)):
            if len(left):
                middle = np.full(len(left), known.setdefault(predicate, len(known)))
                target.frombytes(np.column_stack([left, middle, right]).astype(np.int32).tobytes())

    def add(self, table: str, head: int, relation: str, tail: int, qualifiers: _Pairs = ()) -> None:
        if table not in self._tables:
            self._tables[table] = array("i"), array("i")
        (triples, pairs), known = self._tables[table], self.predicates
        for key, value in qualifiers:
            pairs.extend((len(triples) // 3, known.setdefault(key, len(known)), value))
        triples.extend((head, known.setdefault(relation, len(known)), tail))

    def tables(self) -> tuple[Vocabulary, dict[str, Statements]]:
        """The vocabulary, and every table that has statements, in canonical order."""
        label_sets = {labels: at for at, labels in enumerate(dict.fromkeys(self._labels))}
        vocabulary, entities, predicates = Vocabulary(
            list(self.entities),
            self._names,
            np.fromiter(map(label_sets.__getitem__, self._labels), np.int32),
            [list(labels) for labels in label_sets],
            list(self.predicates),
            [self.predicate_names.get(predicate, predicate) for predicate in self.predicates],
        ).narrowed(np.arange(len(self.entities)), np.arange(len(self.predicates)))
        return vocabulary, {
            name: Statements.build(*rows).recoded(entities, predicates).in_order()
            for name, rows in self._tables.items()
        }

    def snapshot(self) -> Snapshot:
        vocabulary, tables = self.tables()
        return Snapshot(vocabulary, **{"facts": Statements.build(())} | tables)  # type: ignore[arg-type]
