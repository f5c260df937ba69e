"""Walks along typed paths from a query's context slot.

A rule is the slot's edge type and a sequence of edge types, known by a hash. A walk is breadth
first, and divides a budget at every branch: it goes six steps deep in a sparse graph and two in a
dense one, in about the same time.
"""

from typing import NamedTuple

import numpy as np

from kgcomplete.data.arrays import Floats, Ints, Records
from kgcomplete.data.queries import Queries
from kgcomplete.learn.compiled import helper, kernel, search, spaced
from kgcomplete.models.evidence.csr import Adjacency, fair_share

# Each limit trades the paths that are found against time.
DEEP_SLOTS = 6  # Context slots after this many are followed for one step only.
_WALKS_A_QUERY = 1.9
_MAX_STEPS, _MAX_STATES, _MAX_BRANCHES = 6, 1500, 3500
_BUDGET, _FIRST_STEPS = 4000.0, 160

_STATE = [  # The end of one path.
    ("node", "i8"),
    ("parent", "i8"),  # The state before, or -1.
    ("previous", "i8"),  # The parent's node. A path may not end by stepping straight back to it.
    ("last_type", "i8"),
    ("steps", "i8"),
    ("rule", "i8"),
    ("typed_chance", "f4"),  # Of a random walk that keeps to the rule's types, as in PRA.
    ("free_chance", "f4"),  # Of a random walk over edges of any type.
    ("budget", "f4"),
]
_BRANCH = [(name, "i8") for name in ("state", "rule", "last_type", "first", "count")]
"""A state's edges of one type: `count` from `first`. One rule reaches all their targets."""


class SearchTree(NamedTuple):
    states: Records
    branches: Records

    @classmethod
    def empty(cls) -> SearchTree:
        states = np.empty(_MAX_STATES, np.dtype(_STATE, align=True))
        return cls(states, np.empty(_MAX_BRANCHES, np.dtype(_BRANCH, align=True)))


class Scratch(NamedTuple):
    """One thread's arrays, too large to clear for each query. Kernels undo what they write."""

    tree: SearchTree
    places: Ints  # Each entity's in the shortlist: see `set_places`.
    totals: Floats
    bit_sets: Ints
    touched: Ints  # Lists the entities to be cleared.
    group_counts: Ints

    @classmethod
    def empty(cls, graph: Adjacency, documents: int = 0) -> Scratch:
        size, counts = max(len(graph.groups), documents + 1), np.zeros(len(graph.types), np.int16)
        by_entity = np.zeros(size, np.float32), np.zeros(size, np.int64), np.empty(size, np.int32)
        return cls(SearchTree.empty(), np.full(size, -1, np.int16), *by_entity, counts)


@helper
def set_places(places: Ints, candidates: Ints, query: int, listed: int) -> None:
    """Note each candidate's place in a query's shortlist, or if not `listed`, clear it to -1."""
    for place in range(candidates.shape[1]):
        places[candidates[query, place]] = place if listed else -1


@helper
def take_best(totals: Floats, touched: Ints, count: int, best: Ints, scores: Floats) -> None:
    """Top-k by insertion sort, among the first `count` touched. Clears their totals."""
    filled = 0
    for number in range(count):
        entity = touched[number]
        total, totals[entity] = totals[entity], 0
        if total > (scores[-1] if filled == len(best) else 0):
            filled = min(filled + 1, len(best))
            at = filled - 1
            while at > 0 and scores[at - 1] < total:
                best[at], scores[at] = best[at - 1], scores[at - 1]
                at -= 1
            best[at], scores[at] = entity, total


def affordable(queries: Queries, most: int) -> Queries:
    """The first `most` queries, or fewer where statements are long: each context slot is a walk."""
    walks = np.minimum(queries.statements.sizes[queries.rows[:most]] - 1, DEEP_SLOTS)
    return queries[: int(np.searchsorted(np.cumsum(walks), _WALKS_A_QUERY * most, "right"))]


@helper
def walk(graph: Adjacency, start: int, edge_type: int, nth: int, tree: SearchTree) -> int:
    """Fill the tree from a query's nth context slot, and return how many branches it has."""
    groups, types, edges, targets, _ = graph
    states, branches = tree
    root = states[0]
    root.node, root.parent, root.previous, root.steps = start, -1, -1, 0
    root.rule = edge_type * -0x61C8864680B583EB  # The hash's constants are SplitMix64's.
    root.typed_chance, root.free_chance, root.budget = 1, 1, _BUDGET
    max_steps = _MAX_STEPS if nth < DEEP_SLOTS else 1
    first_steps = fair_share(graph, start, _FIRST_STEPS)
    at, n_states, n_branches = 0, 1, 0
    while at < n_states:
        state = states[at]
        steps, low, high = state.steps + 1, groups[state.node], groups[state.node + 1]
        degree, n_groups = edges[high] - edges[low], 0
        for group in range(low, high):
            n_groups += edges[group + 1] > edges[group]
        for group in range(low, high):
            first, count = edges[group], edges[group + 1] - edges[group]
            if count == 0:
                continue
            if n_branches == len(branches):
                return n_branches
            rule = (state.rule ^ types[group]) * -0x40A7B892E31B1A47
            rule = ((rule ^ (rule >> 31)) * -0x6B2FB644ECCEEE15) | 1  # Never 0, which is no rule.
            branch = branches[n_branches]
            branch.state, branch.rule, branch.last_type = at, rule, types[group]
            branch.first, branch.count = first, count
            n_branches += 1
            budget = state.budget / (n_groups * count)
            if steps == max_steps or (steps > 1 and budget < 1):
                continue
            taken = min(count, first_steps) if steps == 1 else count
            for number in range(taken):
                target, earlier = targets[first + spaced(number, taken, count)], at
                while earlier >= 0 and states[earlier].node != target:
                    earlier = states[earlier].parent
                if earlier < 0 and n_states < len(states):  # A path visits no node twice.
                    child = states[n_states]
                    child.node, child.parent, child.previous = target, at, state.node
                    child.last_type, child.steps, child.rule = types[group], steps, rule
                    child.typed_chance, child.budget = state.typed_chance / taken, budget
                    child.free_chance = state.free_chance * count / (taken * degree)
                    n_states += 1
        at += 1
    return n_branches


@kernel
def walk_to(
    graph: Adjacency, start: int, edge_type: int, nth: int, tree: SearchTree, goal: int
) -> int:
    """The same, but keep only the branches that reach the goal."""
    targets, (states, branches), kept = graph.targets, tree, 0
    for number in range(walk(graph, start, edge_type, nth, tree)):
        branch = branches[number]
        if search(targets, branch.first, branch.count, goal) >= 0:
            branches[kept] = branch
            kept += goal != states[branch.state].previous
    return kept
