"""What nodes can have in common: a row for each node, with a 1 for each of its traits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from kgcomplete.data.arrays import Ints, Mask, among, mix
from kgcomplete.data.contents import END
from kgcomplete.data.roles import HEAD, position_of, predicate_of
from kgcomplete.data.wording import predicate_text
from kgcomplete.suggesting.nodes.index import NONE, Population
lazy from kgcomplete.models.evidence.text.words import Words

type Matrix = Any

LABELS = -2
"""In place of a key."""
_MOST_LINKS = 4_000_000  # That give traits, over all nodes. Bounds time and memory.
_BINS = 8


class Sort(IntEnum):
    ROLE = 0
    """It has some relationship of a type, in one direction."""
    LABEL = 1
    VALUE = 2
    NEIGHBOUR = 3
    NEIGHBOUR_VALUE = 4
    """A neighbour has a category."""
    SET = 5
    """It has a property, with any value."""
    NEAR = 6
    """An amount lies in a bin."""
    FROM = 7
    """An amount is at least so much."""
    WORD = 8


class Occurrences(NamedTuple):
    """Traits of one sort, each time that a node has one. `codes` tell them apart, if given."""

    sort: Sort
    rows: Ints
    roles: Ints | int
    keys: Ints | int
    values: Ints | int
    codes: Ints | None = None


@dataclass(frozen=True, eq=False)
class Traits:
    """Each column has a sort, and a role, a key and a value or neighbour where those apply.

    A word has the number of a text that holds it as its value, and its place there as its role.
    """

    population: Population
    matrix: Matrix
    sorts: Ints
    roles: Ints
    keys: Ints
    values: Ints

    @classmethod
    def of(cls, population: Population, parts: Sequence[Occurrences]) -> Self:
        """Keeps those that several nodes have."""
        blocks, columns = [sparse.csr_array((len(population), 0), dtype=np.float32)], []
        for sort, rows, *given, codes in parts:
            described = [np.broadcast_to(each, len(rows)) for each in given]
            hashes = mix(*described)[: len(rows)] if codes is None else codes
            _, first, traits = np.unique(hashes, return_index=True, return_inverse=True)
            cells = np.ones(len(rows), np.float32), (rows.astype(np.int32), traits.astype(np.int32))
            block = sparse.csr_array(cells, shape=(len(population), len(first))).sign()
            shared = np.flatnonzero(block.sum(axis=0) > 1)
            blocks.append(block[:, shared])
            columns.append([np.full(len(shared), sort), *(x[first[shared]] for x in described)])
        return cls(population, sparse.hstack(blocks, "csr"), *np.hstack(columns))

    def beside(self, other: Traits) -> Traits:
        columns = ("sorts", "roles", "keys", "values")
        joined = (np.append(getattr(self, name), getattr(other, name)) for name in columns)
        return Traits(self.population, sparse.hstack([self.matrix, other.matrix], "csr"), *joined)

    def only(self, kept: Mask) -> Traits:
        columns = self.sorts[kept], self.roles[kept], self.keys[kept], self.values[kept]
        return Traits(self.population, self.matrix[:, kept], *columns)

    def are(self, *sorts: Sort) -> Mask:
        return among(self.sorts, sorts)

    def condition(self, trait: int, is_had: bool = True) -> str:
        """Such as "with type: honorary", as it follows a noun."""
        return f"{'with' if is_had else 'without'} {self._text(trait)}"

    def _text(self, trait: int) -> str:
        nodes, sort = self.population.nodes, Sort(self.sorts[trait])
        role, value = int(self.roles[trait]), int(self.values[trait])
        key = nodes.graph.keys[self.keys[trait]] if self.keys[trait] >= 0 else ""
        if sort in (Sort.ROLE, Sort.NEIGHBOUR, Sort.NEIGHBOUR_VALUE):
            type = predicate_text(nodes.vocabulary, predicate_of(role))
            link = f"a “{type}” link {'from' if position_of(role) == HEAD else 'to'}"
        match sort:
            case Sort.ROLE:
                return f"{link} some node"
            case Sort.NEIGHBOUR:
                return f"{link} {nodes.vocabulary.names[value]}"
            case Sort.NEIGHBOUR_VALUE:
                return f"{link} a node with {key}: {nodes.values.shown(value)}"
            case Sort.LABEL:
                return f"the label {nodes.graph.label_names[value]}"
            case Sort.SET:
                return key
            case Sort.WORD:
                return f"the word “{Words.of(nodes.values[value] + END).spelled(role)}” in {key}"
        joint = {Sort.VALUE: ":", Sort.NEAR: " near", Sort.FROM: " of at least"}[sort]
        return f"{key}{joint} {nodes.values.shown(value)}"


def labels_held(population: Population) -> tuple[Ints, Ints]:
    """Each label that a node or its doubles have: its row, and its number among sorted labels."""
    graph, vocabulary = population.nodes.graph, population.nodes.vocabulary
    number = {label: at for at, label in enumerate(graph.label_names)}
    pairs = [(at, number[x]) for at, own in enumerate(vocabulary.label_sets) for x in own]
    sets, labels = np.array(pairs, np.int64).reshape(-1, 2).T
    cells = np.ones(len(pairs), np.float32), (sets, labels)
    by_set = sparse.csr_array(cells, shape=(len(vocabulary.label_sets), len(number)))
    nodes = np.flatnonzero(among(graph.representatives, population.members))
    held = by_set[vocabulary.label_set_of[nodes]].tocoo()
    return population.members.searchsorted(graph.representatives[nodes[held.row]]), held.col


@lru_cache(1)
def traits_of(population: Population) -> Traits:
    """All but the words."""
    return Traits.of(population, [*_of_links(population), *_of_values(population)])


def _of_links(population: Population) -> Iterator[Occurrences]:
    nodes, most = population.nodes, int(np.clip(_MOST_LINKS // len(population), 4, 256))
    rows, roles, others = nodes.links.all(population.members, most)
    yield Occurrences(Sort.ROLE, rows, roles, NONE, NONE)
    yield Occurrences(Sort.NEIGHBOUR, rows, roles, NONE, others)
    rows, roles, others = nodes.links.all(population.members, max(most // 16, 1))
    every = (each for label in nodes.graph.labels.values() for each in label.properties)
    categories = [nodes.key_numbers[each.key] for each in every if each.sort == "category"]
    at, keys, values = nodes.cells.all(others if categories else others[:0], 4)
    kept = among(keys, categories) & (values != NONE)
    yield Occurrences(
        Sort.NEIGHBOUR_VALUE, rows[at[kept]], roles[at[kept]], keys[kept], values[kept]
    )


def _of_values(population: Population) -> Iterator[Occurrences]:
    nodes = population.nodes
    rows, labels = labels_held(population)
    yield Occurrences(Sort.LABEL, rows, NONE, LABELS, labels)
    rows, keys, values = nodes.cells.all(population.members)
    kept = among(keys, list(population.properties))
    yield Occurrences(Sort.SET, rows[kept], NONE, keys[kept], NONE)
    kept &= values != NONE
    yield Occurrences(Sort.VALUE, rows[kept], NONE, keys[kept], values[kept])
    for key, own in population.properties.items():
        if own.sort == "amount":
            at = np.flatnonzero(kept & (keys == key))
            at = at[~np.isnan(nodes.positions(values[at]))]
            yield from _of_amount(rows[at], key, values[at], nodes.positions(values[at]))


def _of_amount(rows: Ints, key: int, values: Ints, positions: np.ndarray) -> Iterator[Occurrences]:
    if len(rows) > _BINS:
        order = np.argsort(positions, kind="stable")
        marks = order[np.linspace(0, len(order), 2 * _BINS, endpoint=False).astype(int)]
        starts, middles = marks[::2], marks[1::2]
        bins = positions[starts].searchsorted(positions, "right") - 1
        yield Occurrences(Sort.NEAR, rows, NONE, key, values[middles][bins])
        at, passed = np.nonzero(positions[:, None] >= positions[starts[1:]])
        yield Occurrences(Sort.FROM, rows[at], NONE, key, values[starts[1:]][passed])
