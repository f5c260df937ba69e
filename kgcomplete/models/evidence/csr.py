"""The graph as CSR arrays. A statement gives a typed edge between every two of its slots.

An edge's type packs the roles of its source and its target into one integer. The edges of one type
from one entity form a group. Hiding statements keeps every group's number, and may leave it empty.
"""

from typing import Any, NamedTuple

import numpy as np

from kgcomplete.data.arrays import Ints, Mask, distinct, offsets_of, run_starts
from kgcomplete.data.queries import Queries
from kgcomplete.data.statements import Statements
from kgcomplete.learn.compiled import helper, kernel, search
from kgcomplete.learn.runtime import in_threads

_RUN = 200_000  # Slots sorted at a time, which keeps the memory small.
_WIDE = 12
"""In a statement of more slots, qualifiers link only to head and tail, so edges grow linearly."""


@helper
def edge_types(source_roles: Any, target_roles: Any) -> Any:
    return np.int64(source_roles) << 32 | target_roles


@helper
def roles_of(edge_type: Any) -> tuple[Any, Any]:
    """The source's role and the target's, for one type or an array of them."""
    return edge_type >> 32, edge_type & 0xFFFFFFFF


@helper
def inverse(edge_type: Any) -> Any:
    source, target = roles_of(edge_type)
    return edge_types(target, source)


class Adjacency(NamedTuple):
    groups: Ints
    """Entity e owns the groups from `groups[e]` up to `groups[e + 1]`, in order of type."""
    types: Ints
    edges: Ints
    """Group g owns the edges from `edges[g]` up to `edges[g + 1]`, in order of target."""
    targets: Ints
    inverse_groups: Ints
    """For each edge, the group of its inverse: all who have that neighbour, by that type."""


class Incidence(NamedTuple):
    mentions: Ints
    """Entity e occurs in the statements `rows[mentions[e] : mentions[e + 1]]`."""
    rows: Ints
    offsets: Ints
    roles: Ints
    entities: Ints


class ContextSlots(NamedTuple):
    """The slots of queries that are not blank. Query q's run from `offsets[q]` to the next."""

    offsets: Ints
    entities: Ints
    types: Ints
    """Of the edge from the slot to the blank."""

    @classmethod
    def of(cls, queries: Queries) -> ContextSlots:
        owners, slots = queries.context
        return cls(
            offsets_of(np.bincount(owners, minlength=len(queries))),
            queries.statements.entities[slots].astype(np.int64),
            edge_types(queries.statements.roles[slots], queries.roles[owners]),
        )

    @property
    def firsts(self) -> tuple[Ints, Ints]:
        """Each query's first entity and edge type: the other end, or for a qualifier, the head."""
        return self.entities[self.offsets[:-1]], self.types[self.offsets[:-1]]

    def part(self, queries: slice) -> ContextSlots:
        offsets = self.offsets[queries.start : queries.stop + 1]
        slots = slice(offsets[0], offsets[-1])
        return ContextSlots(offsets - offsets[0], self.entities[slots], self.types[slots])


class EdgeIndex:
    """Sorts the edges once. Any subset of the statements then gives an adjacency quickly."""

    def __init__(self, facts: Statements, n_entities: int) -> None:
        self.facts, self.n_entities = facts, n_entities
        self._by_entity = np.argsort(facts.entities, kind="stable").astype(np.int32)
        self._mentions = offsets_of(np.bincount(facts.entities, minlength=n_entities))
        cuts = self._mentions[self._mentions.searchsorted(range(0, len(facts.roles), _RUN))]
        parts = in_threads(self._sorted, np.split(self._by_entity, distinct(cuts)[1:]))
        columns = list(zip(*parts, strict=True))
        del parts
        self._rows, self._is_first, targets, sizes, types, sources = (
            np.concatenate(columns.pop(0)) for _ in range(len(columns))
        )
        groups = offsets_of(np.bincount(sources, minlength=n_entities))
        self._whole = Adjacency(groups, types, offsets_of(sizes), targets, np.empty_like(targets))
        _find_inverse_groups(self._whole)

    def _sorted(self, slots: Ints) -> tuple[np.ndarray, ...]:
        """The edges out of some entities' slots. Each statement that gives an edge has a copy.

        Returns each copy's statement and whether it is its edge's first; each edge's target; and
        each group's size, type and source.
        """
        facts = self.facts
        sources, targets = Queries(facts, slots).context
        sources = slots[sources]
        both_keys = facts.is_qualifier[sources] & facts.is_qualifier[targets]
        kept = ~(both_keys & (facts.sizes[facts.owners[sources]] > _WIDE))
        sources, targets = sources[kept], targets[kept]
        types = edge_types(facts.roles[sources], facts.roles[targets])
        seen = distinct(types)
        width = max(len(seen), 1)
        keys = facts.entities[sources].astype(np.int64) * width + seen.searchsorted(types)
        keys, group = np.unique(keys, return_inverse=True)
        edges = group * self.n_entities + facts.entities[targets]
        order = np.argsort(edges)
        is_first = run_starts(edges[order])
        group, ends = np.divmod(edges[order][is_first], self.n_entities)
        return (
            *(facts.owners[sources[order]], is_first, ends.astype(np.int32)),
            *(np.bincount(group).astype(np.int32), seen[keys % width], keys // width),
        )

    def adjacency(self, visible: Mask) -> Adjacency:
        if visible.all():
            return self._whole
        groups, types, edges, targets, inverse_groups = self._whole
        live, live_edges = np.zeros(len(targets), bool), np.zeros_like(edges)
        _mark_live(self._rows, self._is_first, edges, visible, live, live_edges)
        return Adjacency(groups, types, live_edges, targets[live], inverse_groups[live])

    def incidence(self, visible: Mask) -> Incidence:
        facts, rows = self.facts, self.facts.owners[self._by_entity]
        hidden = np.bincount(facts.entities[~visible[facts.owners]], minlength=self.n_entities)
        mentions = self._mentions - offsets_of(hidden)
        return Incidence(mentions, rows[visible[rows]], facts.offsets, facts.roles, facts.entities)


@kernel
def _find_inverse_groups(graph: Adjacency) -> None:
    groups, types, edges, targets, inverse_groups = graph
    for group in range(len(types)):
        for edge in range(edges[group], edges[group + 1]):
            first, stop = groups[targets[edge]], groups[targets[edge] + 1]
            inverse_groups[edge] = search(types, first, stop - first, inverse(types[group]))


@kernel
def _mark_live(
    rows: Ints, is_first: Mask, edges: Ints, visible: Mask, live: Mask, live_edges: Ints
) -> None:
    edge, count = -1, 0
    for copy in range(len(rows)):
        edge += is_first[copy]
        live[edge] |= visible[rows[copy]]
    for group in range(len(edges) - 1):
        for edge in range(edges[group], edges[group + 1]):
            count += live[edge]
        live_edges[group + 1] = count


@helper
def edges_of(graph: Adjacency, entity: int, edge_type: int) -> tuple[int, int]:
    """The first of an entity's edges of one type, and how many there are."""
    groups, types, edges, _, _ = graph
    group = search(types, groups[entity], groups[entity + 1] - groups[entity], edge_type)
    return (0, 0) if group < 0 else (edges[group], edges[group + 1] - edges[group])


@kernel
def edge_ranges(graph: Adjacency, entities: Ints, types: Ints) -> tuple[Ints, Ints]:
    """The same for many entities, each with its type."""
    firsts, counts = np.empty(len(entities), np.int64), np.empty(len(entities), np.int64)
    for at in range(len(entities)):
        firsts[at], counts[at] = edges_of(graph, entities[at], types[at])
    return firsts, counts


@helper
def all_edges_of(graph: Adjacency, entity: int) -> tuple[int, int]:
    """The same for edges of any type."""
    first = graph.edges[graph.groups[entity]]
    return first, graph.edges[graph.groups[entity + 1]] - first


@helper
def fair_share(graph: Adjacency, entity: int, limit: int) -> int:
    """The most edges to take from each of an entity's groups to stay within a limit in all."""
    groups, _, edges, _, _ = graph
    low, high = 1, limit
    while low < high:
        middle, total = (low + high + 1) >> 1, 0
        for group in range(groups[entity], groups[entity + 1]):
            total += min(edges[group + 1] - edges[group], middle)
        low, high = (middle, high) if total <= limit else (low, middle - 1)
    return low
