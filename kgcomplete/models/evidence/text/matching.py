"""Rules that link nodes whose values match, counted on the facts in view.

A rule is an edge type and two channels, at least one of which holds the value whole: the node that
is asked about holds a value in the first, and its answer holds the same value in the second.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from kgcomplete.config.settings import MISSING_SHARE
from kgcomplete.data.arrays import (
    Floats,
    Ints,
    distinct,
    distinct_pairs,
    find,
    mix,
    rank_within,
    spread,
)
from kgcomplete.data.roles import TAIL, is_key, position_of, predicate_of
from kgcomplete.data.statements import Statements
from kgcomplete.data.vocabulary import Vocabulary
from kgcomplete.learn.compiled import kernel, search, spaced
from kgcomplete.models.base import Reference
from kgcomplete.models.evidence.csr import Adjacency, ContextSlots, edge_ranges, roles_of
from kgcomplete.models.evidence.rules import PRIOR_MISSES
from kgcomplete.models.evidence.text.tally import Ballots
from kgcomplete.models.evidence.text.values import WHOLE, ValueIndex, way_of
from kgcomplete.progress import chunks

_TRIED, _LEAST_TRIED = 12_000, 200  # Nodes to count on: over all edge types, and for each.
_LEAST_HITS, _LEAST_PRECISION = 3, 0.002  # A weaker rule is chance.
_SAMPLE = 64  # Of a node's edges or a value's holders, so that common values take no longer.
_LEADING, _FEW = 0.2, 4
"""A rule of this precision shows what is missing, where it gives at most this many answers."""
_EXACT, _LEAST_EXACT, _TYPICAL = 0.98, 20, 0.5
"""A rule that is as good as a foreign key: its least precision, hits and recall."""
_AT_ONCE = 8192  # Nodes.


class Matches(NamedTuple):
    """For each match: the number of who asked, its place among the index's holders, its group, the
    group that it matches, and the rule."""

    askers: Ints
    held: Ints
    own: Ints
    other: Ints
    rules: Ints

    def take(self, rows: np.ndarray) -> Matches:
        return Matches(*(column[rows] for column in self))


class MatchRules:
    """
    Attributes:
        precision: Among the matches of nodes that have some edge of the type, the share linked.
        recall: The share of the type's edges that the rule finds.
    """

    def __init__(self, index: ValueIndex, graph: Adjacency, types: Ints) -> None:
        """Finds the rules for these edge types, which are sorted."""
        self.index, self.graph = index, graph
        groups = np.flatnonzero((np.diff(graph.edges) > 0) & np.isin(graph.types, types))
        groups = groups[np.argsort(mix(groups), kind="stable")]
        most = max(_TRIED // max(len(types), 1), _LEAST_TRIED)
        groups = groups[rank_within(graph.types[groups]) < most]
        nodes, kinds = graph.groups.searchsorted(groups, "right") - 1, graph.types[groups]
        found = self._possible(nodes)
        askers, keys = nodes[found.askers], self._keys(kinds[found.askers], found)
        hits = self.links(askers, kinds[found.askers], found.other)
        rules = distinct(keys[hits > 0])
        rule = find(rules, keys)
        found, askers = found._replace(rules=rule).take(rule >= 0), askers[rule >= 0]
        trials = index.sizes(found.other) - self._holds(askers, found.other)
        hits, trials = (np.bincount(found.rules, x, len(rules)) for x in (hits[rule >= 0], trials))
        precision = hits / (trials + PRIOR_MISSES)
        kept = (hits >= _LEAST_HITS) & (precision >= _LEAST_PRECISION)
        examples = found.take(np.unique(found.rules, return_index=True)[1][kept])
        self.keys, self.precision = rules[kept], precision[kept].clip(max=1)
        self.types, self.channels = kinds[examples.askers], index.channels[examples.own]
        edges = np.bincount(types.searchsorted(kinds), np.diff(graph.edges)[groups], len(types))
        self.recall = (hits[kept] / edges[types.searchsorted(self.types)]).clip(max=1)
        is_exact = (hits >= _EXACT * trials) & (hits >= _LEAST_EXACT)
        self._exact = np.flatnonzero(is_exact[kept] & (self.recall >= _TYPICAL))

    @classmethod
    def of_entities(cls, index: ValueIndex, graph: Adjacency, vocabulary: Vocabulary) -> Self:
        """For all edge types but those of the facts that only inform the model."""
        types = distinct(graph.types)
        return cls(index, graph, types[~vocabulary.is_given[predicate_of(roles_of(types)[0])]])

    def __len__(self) -> int:
        return len(self.keys)

    def _possible(self, nodes: Ints) -> Matches:
        """All that these nodes match, whatever the rules."""
        index = self.index
        starts = index.first_held[nodes]
        askers, at = spread(starts, index.first_held[nodes + 1] - starts)
        held = index.held[at]
        own = index.group_of[held]
        starts, stops = (index.first_groups[index.values[own] + step] for step in (0, 1))
        rows, other = spread(starts, stops - starts)
        found = Matches(askers[rows], held[rows], own[rows], other, rows)
        is_whole = way_of(index.channels[np.stack([found.own, other])]) == WHOLE
        return found.take(is_whole.any(0))

    def _keys(self, types: Ints, found: Matches) -> np.ndarray:
        channels = self.index.channels
        return mix(types, channels[found.own], channels[found.other])[: len(types)]

    def _holds(self, nodes: Ints, groups: Ints) -> np.ndarray:
        return self.places(groups, np.arange(len(nodes)), nodes[:, None]).ravel() >= 0

    def matches(self, nodes: Ints, types: Ints) -> Matches:
        """What each node matches under the rules for its edge type."""
        found = self._possible(nodes)
        rules = find(self.keys, self._keys(types[found.askers], found))
        return found._replace(rules=rules).take(rules >= 0)

    def of_queries(self, slots: ContextSlots) -> tuple[Ints, Matches]:
        """The matches of all context slots, each with its query."""
        found = self.matches(slots.entities, slots.types)
        return slots.offsets.searchsorted(found.askers, "right") - 1, found

    def places(self, groups: Ints, rows: Ints, candidates: Ints) -> Ints:
        """For each group and its row of candidates: where each is among the holders, or -1."""
        index, numbers = self.index, (each.astype(np.int64) for each in (groups, rows, candidates))
        return _places(index.first_holders, index.holders, *numbers)

    def links(self, nodes: Ints, types: Ints, groups: Ints) -> Floats:
        """How many of each group's holders a node has an edge to. Large numbers are estimated."""
        index, edges = self.index, edge_ranges(self.graph, nodes.astype(np.int64), types)
        holders = index.first_holders[groups], index.sizes(groups)
        return _shared(self.graph.targets, edges, index.holders, holders)

    def ballots(self, slots: ContextSlots) -> Ballots:
        """A value that few hold, on either side, says more."""
        (queries, found), index = self.of_queries(slots), self.index
        sizes = index.sizes(found.other)
        weights = self.precision[found.rules] / np.sqrt(sizes * np.sqrt(index.sizes(found.own)))
        ranges = index.first_holders[found.other], sizes
        return Ballots.of(len(slots.offsets) - 1, queries, ranges, weights, index.holders, _SAMPLE)

    def unmet(self) -> tuple[Ints, Ints, Floats]:
        """Nodes that a strong rule links, each with the edge type and the chance that it should."""
        index, parts = self.index, [(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))]
        is_strong = self.precision >= _LEADING
        for edge_type in distinct(self.types[is_strong]):
            channels = self.channels[is_strong & (self.types == edge_type)]
            nodes = index.holders_in(channels)
            for part in chunks(len(nodes), _AT_ONCE):
                found = self.matches(nodes[part], np.full(len(nodes[part]), edge_type))
                found = found.take(is_strong[found.rules] & (index.sizes(found.other) <= _FEW))
                askers, types = nodes[part][found.askers], self.types[found.rules]
                others = index.sizes(found.other) - self._holds(askers, found.other)
                is_unmet = self.links(askers, types, found.other) < others
                right = self.precision[found.rules] * MISSING_SHARE
                chances = right / (right + 1 - self.precision[found.rules])
                parts.append((askers[is_unmet], types[is_unmet], chances[is_unmet]))
        nodes, types, chances = map(np.concatenate, zip(*parts, strict=True))
        return nodes, types, chances

    def references(self) -> Iterator[Reference]:
        """Each exact rule between a head and a tail, for the nodes that it gives one answer."""
        index = self.index
        for rule in self._exact.tolist():
            own_role, role = roles_of(edge_type := int(self.types[rule]))
            if is_key(own_role) or is_key(role):
                continue
            nodes, met, parts = index.holders_in(self.channels[[rule]]), 0, []
            for part in chunks(len(nodes), _AT_ONCE):
                found = self.matches(
                    some := nodes[part], types := np.full(len(nodes[part]), edge_type)
                )
                found = found.take(found.rules == rule)
                sizes = np.bincount(found.askers, index.sizes(found.other), len(some))
                has_edge = edge_ranges(self.graph, some.astype(np.int64), types)[1] > 0
                met += int(np.sum(has_edge & (sizes > 0)))
                found = found.take((~has_edge & (sizes == 1))[found.askers])
                parts.append((some[found.askers], index.holders[index.first_holders[found.other]]))
            given, answers = map(np.concatenate, zip(*parts, strict=True))
            heads, tails = (given, answers) if position_of(role) == TAIL else (answers, given)
            triples = np.column_stack([heads, np.full(len(heads), predicate_of(role)), tails])
            unmet = Statements.build(triples[heads != tails])
            yield Reference(role, float(self.precision[rule]), met, unmet)

    def counted_in_all(self, edge_type: int, own: int, other: int) -> tuple[int, int]:
        """`counted` for all values of a rule, given its two channels."""
        ours, theirs = (np.flatnonzero(self.index.channels == each) for each in (own, other))
        at = find(self.index.values[theirs], self.index.values[ours])
        return self.counted(edge_type, ours[at >= 0], theirs[at[at >= 0]])

    def counted(self, edge_type: int, own: Ints, other: Ints) -> tuple[int, int]:
        """Exactly: the pairs of nodes that are linked, and all that these pairs of groups match.

        As for `precision`, the first node of a pair must have some edge of the type.
        """
        index = self.index
        pairs, at = spread(index.first_holders[own], index.sizes(own))
        nodes, types = index.holders[at].astype(np.int64), np.full(len(at), edge_type)
        has_edge = edge_ranges(self.graph, nodes, types)[1] > 0
        groups = other[pairs[has_edge]]
        rows, at = spread(index.first_holders[groups], index.sizes(groups))
        nodes, matched = distinct_pairs(nodes[has_edge][rows], index.holders[at])
        nodes, matched = nodes[nodes != matched], matched[nodes != matched]
        edges = edge_ranges(self.graph, nodes, np.full(len(nodes), edge_type))
        each = np.arange(len(nodes)), np.ones(len(nodes), np.int64)
        return int(_shared(self.graph.targets, edges, matched.astype(np.int32), each).sum()), len(
            nodes
        )


@kernel
def _places(first_holders: Ints, holders: Ints, groups: Ints, rows: Ints, listed: Ints) -> Ints:
    found = np.empty((len(groups), listed.shape[1]), np.int32)
    for number in range(len(groups)):
        first, stop = first_holders[groups[number]], first_holders[groups[number] + 1]
        for place in range(listed.shape[1]):
            found[number, place] = search(holders, first, stop - first, listed[rows[number], place])
    return found


@kernel
def _shared(
    ones: Ints, of_ones: tuple[Ints, Ints], others: Ints, of_others: tuple[Ints, Ints]
) -> Floats:
    """How many numbers each pair of sorted stretches shares, from a sample of the shorter."""
    shared = np.zeros(len(of_ones[0]))
    for pair in range(len(shared)):
        short, first, count = ones, of_ones[0][pair], of_ones[1][pair]
        long, start, size = others, of_others[0][pair], of_others[1][pair]
        if count > size:
            short, first, count, long, start, size = long, start, size, short, first, count
        taken, hits = min(count, _SAMPLE), 0
        for number in range(taken):
            hits += search(long, start, size, short[first + spaced(number, taken, count)]) >= 0
        shared[pair] = hits * count / max(taken, 1)
    return shared
