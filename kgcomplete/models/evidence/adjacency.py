"""The graph as sorted arrays. A statement gives a typed edge between every two of its slots.

An edge's type is the pair (role of its source, role of its target). The edges of one type from one
entity form a group. Hiding statements keeps every group's number, and may leave it empty.
"""

from typing import NamedTuple

import numpy as np

from kgcomplete.data.arrays import Ints, Mask, offsets_of
from kgcomplete.data.queries import Queries
from kgcomplete.data.statements import KEY, Statements
from kgcomplete.learn.compiled import kernel

_WIDE = 12
"""In a statement of more slots, qualifiers link only to head and tail, so edges grow linearly."""


def pair_types(source_roles: Ints, target_roles: Ints) -> Ints:
    return (source_roles.astype(np.int64) << 32) | target_roles


def roles_of(pair_type: int) -> tuple[int, int]:
    return int(pair_type) >> 32, int(pair_type) & 0xFFFFFFFF


class Adjacency(NamedTuple):
    groups: Ints
    """Entity e owns the groups from `groups[e]` up to `groups[e + 1]`, in order of type."""
    types: Ints
    edges: Ints
    """Group g owns the edges from `edges[g]` up to `edges[g + 1]`, in order of target."""
    targets: Ints
    backs: Ints
    """The group that holds each edge's reverse: all who have that same typed neighbour."""


class Incidence(NamedTuple):
    mentions: Ints
    """Entity e occurs in the statements `rows[mentions[e] : mentions[e + 1]]`."""
    rows: Ints
    offsets: Ints
    roles: Ints
    entities: Ints


class Probes(NamedTuple):
    """Query q has the context slots from `offsets[q]` up to `offsets[q + 1]`."""

    offsets: Ints
    entities: Ints
    types: Ints

    @classmethod
    def of(cls, queries: Queries) -> "Probes":
        owners, slots = queries.context
        return cls(
            offsets_of(np.bincount(owners, minlength=len(queries))),
            queries.statements.entities[slots].astype(np.int64),
            pair_types(queries.statements.roles[slots], queries.roles[owners]),
        )


class EdgeIndex:
    """Sorts the edges once. Any subset of the statements then gives an adjacency quickly."""

    def __init__(self, facts: Statements, n_entities: int) -> None:
        self.facts, self.n_entities = facts, n_entities
        everyone = Queries.every(facts)
        targets, sources = everyone.context
        rows = facts.owners[sources]
        both_keys = (facts.roles[sources] % 3 == KEY) & (facts.roles[targets] % 3 == KEY)
        kept = (sources < targets) & ~(both_keys & (facts.sizes[rows] > _WIDE))
        sources, targets = (
            np.concatenate([sources[kept], targets[kept]]),
            np.concatenate([targets[kept], sources[kept]]),
        )
        kinds, kind = np.unique(
            pair_types(facts.roles[sources], facts.roles[targets]), return_inverse=True
        )
        keys, group = np.unique(
            facts.entities[sources].astype(np.int64) * len(kinds) + kind, return_inverse=True
        )
        self._types = kinds[keys % max(len(kinds), 1)]
        self._groups = offsets_of(np.bincount(keys // max(len(kinds), 1), minlength=n_entities))
        edges, first, self._edge = np.unique(
            group * n_entities + facts.entities[targets], return_index=True, return_inverse=True
        )
        self._rows = facts.owners[sources]
        self._group = edges // n_entities
        self._targets = (edges % n_entities).astype(np.int32)
        self._backs = np.roll(group, len(group) // 2)[first].astype(np.int32)
        self._by_entity = np.argsort(facts.entities, kind="stable")

    def adjacency(self, visible: Mask) -> Adjacency:
        live = np.zeros(len(self._group), bool)
        live[self._edge[visible[self._rows]]] = True
        edges = offsets_of(np.bincount(self._group[live], minlength=len(self._types)))
        return Adjacency(self._groups, self._types, edges, self._targets[live], self._backs[live])

    def incidence(self, visible: Mask) -> Incidence:
        facts = self.facts
        slots = self._by_entity[visible[facts.owners[self._by_entity]]]
        mentions = offsets_of(np.bincount(facts.entities[slots], minlength=self.n_entities))
        return Incidence(mentions, facts.owners[slots], facts.offsets, facts.roles, facts.entities)


@kernel
def search(values: Ints, start: int, stop: int, wanted: int) -> int:
    """The index of a value in a sorted stretch of an array, or -1."""
    end = stop
    while start < stop:
        middle = (start + stop) >> 1
        if values[middle] < wanted:
            start = middle + 1
        else:
            stop = middle
    return start if start < end and values[start] == wanted else -1


@kernel
def edges_of(groups: Ints, types: Ints, edges: Ints, entity: int, kind: int) -> tuple[int, int]:
    """The first of an entity's edges of one type, and how many there are."""
    group = search(types, groups[entity], groups[entity + 1], kind)
    return (0, 0) if group < 0 else (edges[group], edges[group + 1] - edges[group])


@kernel
def fair_share(groups: Ints, edges: Ints, entity: int, limit: int) -> int:
    """The most edges to take from each of an entity's groups to stay within a limit in all."""
    low, high = 1, limit
    while low < high:
        middle, total = (low + high + 1) >> 1, 0
        for group in range(groups[entity], groups[entity + 1]):
            total += min(edges[group + 1] - edges[group], middle)
        if total <= limit:
            low = middle
        else:
            high = middle - 1
    return low
