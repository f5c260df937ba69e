"""The graph as sorted arrays. A statement gives a typed edge between every two of its slots.

An edge's type is the pair (role of its source, role of its target). The edges of one type from one
entity form a group. Hiding statements keeps every group's number, and may leave it empty.
"""

from typing import NamedTuple

import numpy as np

from kgcomplete.data.arrays import Ints, Mask, distinct, offsets_of, run_starts
from kgcomplete.data.queries import Queries
from kgcomplete.data.statements import Statements
from kgcomplete.learn.compiled import kernel
from kgcomplete.learn.runtime import in_threads

_RUN = 200_000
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

    def part(self, queries: slice) -> "Probes":
        offsets = self.offsets[queries.start : queries.stop + 1]
        slots = slice(offsets[0], offsets[-1])
        return Probes(offsets - offsets[0], self.entities[slots], self.types[slots])


class EdgeIndex:
    """Sorts the edges once. Any subset of the statements then gives an adjacency quickly."""

    def __init__(self, facts: Statements, n_entities: int) -> None:
        self.facts, self.n_entities = facts, n_entities
        self._by_entity = np.argsort(facts.entities, kind="stable").astype(np.int32)
        self._mentions = offsets_of(np.bincount(facts.entities, minlength=n_entities))
        # Runs of whole entities are sorted one at a time, which keeps the memory small.
        cuts = distinct(
            self._mentions[self._mentions.searchsorted(range(0, len(facts.roles), _RUN))]
        )
        parts = in_threads(self._sorted, np.split(self._by_entity, cuts[1:]))
        columns = list(zip(*parts, strict=True))
        del parts
        self._rows, self._is_first, self._targets, sizes, self._types, sources = (
            np.concatenate(columns.pop(0)) for _ in range(6)
        )
        self._groups = offsets_of(np.bincount(sources, minlength=n_entities))
        self._edges, self._backs = offsets_of(sizes), np.empty(len(self._targets), np.int32)
        _find_backs(self._groups, self._types, self._edges, self._targets, self._backs)

    def _sorted(self, slots: Ints) -> tuple[np.ndarray, ...]:
        """The edges out of some slots. A link is an edge as one statement gives it.

        Returns each link's statement and whether it is its edge's first; each edge's target; and
        each group's size, type and source.
        """
        facts = self.facts
        sources, targets = Queries(facts, slots).context
        sources = slots[sources]
        both_keys = facts.is_qualifier[sources] & facts.is_qualifier[targets]
        kept = ~(both_keys & (facts.sizes[facts.owners[sources]] > _WIDE))
        sources, targets = sources[kept], targets[kept]
        types = pair_types(facts.roles[sources], facts.roles[targets])
        kinds = distinct(types)
        width = max(len(kinds), 1)
        keys = facts.entities[sources].astype(np.int64) * width + kinds.searchsorted(types)
        keys, group = np.unique(keys, return_inverse=True)
        edges = group * self.n_entities + facts.entities[targets]
        order = np.argsort(edges)
        is_first = run_starts(edges[order])
        group, ends = np.divmod(edges[order][is_first], self.n_entities)
        return (
            *(facts.owners[sources[order]], is_first, ends.astype(np.int32)),
            *(np.bincount(group).astype(np.int32), kinds[keys % width], keys // width),
        )

    def adjacency(self, visible: Mask) -> Adjacency:
        if visible.all():
            return Adjacency(self._groups, self._types, self._edges, self._targets, self._backs)
        live, edges = np.zeros(len(self._targets), bool), np.zeros_like(self._edges)
        _mark_live(self._rows, self._is_first, self._edges, visible, live, edges)
        return Adjacency(self._groups, self._types, edges, self._targets[live], self._backs[live])

    def incidence(self, visible: Mask) -> Incidence:
        facts, rows = self.facts, self.facts.owners[self._by_entity]
        hidden = np.bincount(facts.entities[~visible[facts.owners]], minlength=self.n_entities)
        mentions = self._mentions - offsets_of(hidden)
        return Incidence(mentions, rows[visible[rows]], facts.offsets, facts.roles, facts.entities)


@kernel
def _find_backs(groups: Ints, types: Ints, edges: Ints, targets: Ints, backs: Ints) -> None:
    for group in range(len(types)):
        reverse = (types[group] >> 32) | ((types[group] & 0xFFFFFFFF) << 32)
        for edge in range(edges[group], edges[group + 1]):
            backs[edge] = search(types, groups[targets[edge]], groups[targets[edge] + 1], reverse)


@kernel
def _mark_live(
    rows: Ints, is_first: Mask, edges: Ints, visible: Mask, live: Mask, live_edges: Ints
) -> None:
    edge, count = -1, 0
    for link in range(len(rows)):
        edge += is_first[link]
        live[edge] |= visible[rows[link]]
    for group in range(len(edges) - 1):
        for edge in range(edges[group], edges[group + 1]):
            count += live[edge]
        live_edges[group + 1] = count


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
