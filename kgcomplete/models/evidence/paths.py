"""Kernels that walk typed paths from a query's context, to count rules and to apply them.

A rule is a query's pair type and a sequence of edge types, known by a hash. A walk visits states
breadth first, and spends a budget that it divides at every branch: it goes six steps deep in a
sparse graph and two in a dense one, in about the same time. A fan is one state's group of edges,
so all of a fan's targets are reached by the same rule.
"""

from typing import NamedTuple

import numpy as np

from kgcomplete.data.arrays import Floats, Ints
from kgcomplete.data.queries import Queries
from kgcomplete.learn.compiled import kernel
from kgcomplete.models.evidence.adjacency import (
    Adjacency,
    Probes,
    edges_of,
    fair_share,
    search,
)

DEEP_CONTEXTS = 6
"""Context slots after this many are followed for one step only."""
_WALKS_A_QUERY = 1.9
_MAX_STEPS = 6
_BUDGET = 4000.0
_FIRST_STEPS = 160
_MAX_STATES = 1500
_MAX_FANS = 3500
_SCAN = 200
"""A fan of more targets is searched, not scanned."""
_NARROW = 16
"""A fan of no more targets counts a little even if no rule favours it."""
_WEAK = (0.0, 1e-5, 2e-3)
"""The least precision for which a wider fan is read, after one, two and more steps."""

NODE, PARENT, STEPS, RULE, GROUP = range(5)
"""The columns of a state. A fan has the same ones, and its node is its state's."""
CHANCE, SPREAD, BUDGET = range(3)
"""The chance of a walk that follows the rule's types, that of a blind walk, and the budget left."""
HITS, TRIALS, HIT_CHANCE, ALL_CHANCE, KNOWN = range(5)
PRECISION, WEIGHT, HOLDS = range(3)
UNITS = [1e-3] * 6 + [1e-4] * 3 + [1] + [1e-4] * 3 + [0.03] * 2
"""The scale of each column of `path_features`."""


def affordable(queries: Queries, most: int) -> Queries:
    """The first `most` queries, or fewer where statements are long: each context slot is a walk."""
    walks = np.minimum(queries.statements.sizes[queries.rows[:most]] - 1, DEEP_CONTEXTS)
    return queries[: int(np.searchsorted(np.cumsum(walks), _WALKS_A_QUERY * most, "right"))]


class Trail(NamedTuple):
    states: Ints
    masses: Floats
    fans: Ints

    @classmethod
    def blank(cls) -> "Trail":
        states, fans = (np.empty((size, 5), np.int64) for size in (_MAX_STATES, _MAX_FANS))
        return cls(states, np.empty((_MAX_STATES, 3), np.float32), fans)


@kernel
def position(table: Ints, rule: int) -> int:
    """Where a rule is in an open-addressed table, or the empty place where it would go."""
    mask = len(table) - 1
    at = (rule >> 24) & mask
    while table[at] != rule and table[at] != 0:
        at = (at + 1) & mask
    return at


@kernel
def fill_table(table: Ints, rules: Ints, places: Ints) -> None:
    for number in range(len(rules)):
        places[number] = position(table, rules[number])
        table[places[number]] = rules[number]


@kernel
def walk(graph: Adjacency, start: int, kind: int, context: int, trail: Trail) -> int:
    """Fill the trail from the context slot of that number, and return how many fans it has."""
    groups, types, edges, targets, _ = graph
    states, masses, fans = trail
    limit = _MAX_STEPS if context < DEEP_CONTEXTS else 1
    states[0, NODE], states[0, PARENT], states[0, STEPS] = start, -1, 0
    states[0, RULE] = kind * -0x61C8864680B583EB
    masses[0, CHANCE], masses[0, SPREAD], masses[0, BUDGET] = 1, 1, _BUDGET
    first_steps = fair_share(groups, edges, start, _FIRST_STEPS)
    state, n_states, n_fans = 0, 1, 0
    while state < n_states:
        node, steps = states[state, NODE], states[state, STEPS] + 1
        first, last = groups[node], groups[node + 1]
        degree, n_groups = edges[last] - edges[first], 0
        for group in range(first, last):
            n_groups += edges[group + 1] > edges[group]
        for group in range(first, last):
            size = edges[group + 1] - edges[group]
            if size == 0:
                continue
            if n_fans == len(fans):
                return n_fans
            rule = (states[state, RULE] ^ types[group]) * -0x40A7B892E31B1A47
            rule = ((rule ^ (rule >> 31)) * -0x6B2FB644ECCEEE15) | 1
            fans[n_fans, NODE], fans[n_fans, PARENT], fans[n_fans, STEPS] = node, state, steps
            fans[n_fans, RULE], fans[n_fans, GROUP] = rule, group
            n_fans += 1
            budget = masses[state, BUDGET] / (n_groups * size)
            if steps == limit or (steps > 1 and budget < 1):
                continue
            taken = min(size, first_steps) if steps == 1 else size
            for number in range(taken):
                target = targets[edges[group] + number * size // taken]
                earlier = state
                while earlier >= 0 and states[earlier, NODE] != target:
                    earlier = states[earlier, PARENT]
                if earlier < 0 and n_states < len(states):
                    states[n_states, NODE], states[n_states, PARENT] = target, state
                    states[n_states, STEPS], states[n_states, RULE] = steps, rule
                    states[n_states, GROUP] = group
                    masses[n_states, CHANCE] = masses[state, CHANCE] / taken
                    masses[n_states, SPREAD] = masses[state, SPREAD] * size / (taken * degree)
                    masses[n_states, BUDGET] = budget
                    n_states += 1
        state += 1
    return n_fans


@kernel
def came_from(states: Ints, state: int) -> int:
    """The entity before a state's. A path may not end by stepping straight back to it."""
    parent = states[state, PARENT]
    return -1 if parent < 0 else states[parent, NODE]


@kernel
def find_rules(graph: Adjacency, probes: Probes, answers: Ints, trail: Trail, found: Ints) -> int:
    """List the rules that reach each query's answer, once a context, until `found` is full."""
    _, _, edges, targets, _ = graph
    states, _, fans = trail
    count = 0
    for query in range(len(answers)):
        for probe in range(probes.offsets[query], probes.offsets[query + 1]):
            context, before = probe - probes.offsets[query], count
            for fan in range(
                walk(graph, probes.entities[probe], probes.types[probe], context, trail)
            ):
                group, answer = fans[fan, GROUP], answers[query]
                if search(targets, edges[group], edges[group + 1], answer) < 0:
                    continue
                new = answer != came_from(states, fans[fan, PARENT]) and count < len(found)
                for earlier in range(before, count):
                    new = new and found[earlier] != fans[fan, RULE]
                if new:
                    found[count] = fans[fan, RULE]
                    count += 1
    return count


@kernel
def count_rules(
    graph: Adjacency,
    probes: Probes,
    answers: Ints,
    trail: Trail,
    table: Ints,
    marks: Ints,
    counts: Floats,
) -> None:
    """Count each rule's paths to the hidden answer, to known answers, and to anything else."""
    groups, types, edges, targets, _ = graph
    states, masses, fans = trail
    for query in range(len(answers)):
        for probe in range(probes.offsets[query], probes.offsets[query + 1]):
            entity, kind, answer = probes.entities[probe], probes.types[probe], answers[query]
            first, known = edges_of(groups, types, edges, entity, kind)
            if probes.offsets[query + 1] - probes.offsets[query] > 1:
                known = 0
            for edge in range(first, first + known):
                marks[targets[edge]] = probe + 1
            for fan in range(walk(graph, entity, kind, probe - probes.offsets[query], trail)):
                at = position(table, fans[fan, RULE])
                if table[at] == 0:
                    continue
                group, state = fans[fan, GROUP], fans[fan, PARENT]
                size, back = edges[group + 1] - edges[group], came_from(states, state)
                trials, old = size, 0
                if size <= _SCAN:
                    for edge in range(edges[group], edges[group + 1]):
                        target = targets[edge]
                        if target == back or (target == entity and target != answer):
                            trials -= 1
                        else:
                            old += marks[target] == probe + 1 and target != answer
                elif known <= _SCAN:
                    for edge in range(first, first + known):
                        if targets[edge] != back and targets[edge] != answer:
                            old += (
                                search(targets, edges[group], edges[group + 1], targets[edge]) >= 0
                            )
                trials -= old
                counts[at, KNOWN] += old
                hit = (
                    answer != back and search(targets, edges[group], edges[group + 1], answer) >= 0
                )
                chance = masses[state, CHANCE] / size
                counts[at, HITS] += hit
                counts[at, TRIALS] += trials
                counts[at, HIT_CHANCE] += hit * chance
                counts[at, ALL_CHANCE] += trials * chance * chance


@kernel
def nominate(
    graph: Adjacency,
    probes: Probes,
    trail: Trail,
    table: Ints,
    strengths: Floats,
    barred: Ints,
    barred_offsets: Ints,
    totals: Floats,
    touched: Ints,
    nominees: Ints,
) -> None:
    """Fill each row of `nominees` with the entities that rules favour most, if not barred."""
    _, _, edges, targets, _ = graph
    states, masses, fans = trail
    size = nominees.shape[1]
    for query in range(len(nominees)):
        count = 0
        for probe in range(probes.offsets[query], probes.offsets[query + 1]):
            context = probe - probes.offsets[query]
            for fan in range(
                walk(graph, probes.entities[probe], probes.types[probe], context, trail)
            ):
                group, state = fans[fan, GROUP], fans[fan, PARENT]
                width, back = edges[group + 1] - edges[group], came_from(states, state)
                if width > _SCAN:
                    continue
                at = position(table, fans[fan, RULE])
                if width > _NARROW and strengths[at, PRECISION] < 0.005:
                    continue
                chance = masses[state, CHANCE] / width
                gain = strengths[at, PRECISION] + (strengths[at, WEIGHT] + 0.003) * chance
                for edge in range(edges[group], edges[group + 1]):
                    target = targets[edge]
                    if target != back:
                        if totals[target] == 0:
                            touched[count] = target
                            count += 1
                        totals[target] += gain * (gain + 0.02) + 1e-12
        for at in range(barred_offsets[query], barred_offsets[query + 1]):
            totals[barred[at]] = 0
        filled = 0
        for number in range(count):
            entity = touched[number]
            if totals[entity] > (totals[nominees[query, size - 1]] if filled == size else 0):
                filled = min(filled + 1, size)
                at = filled - 1
                while at > 0 and totals[nominees[query, at - 1]] < totals[entity]:
                    nominees[query, at] = nominees[query, at - 1]
                    at -= 1
                nominees[query, at] = entity
        for number in range(count):
            totals[touched[number]] = 0


@kernel
def path_features(
    graph: Adjacency,
    probes: Probes,
    trail: Trail,
    table: Ints,
    strengths: Floats,
    candidates: Ints,
    places: Ints,
    best_rules: Ints,
    out: Floats,
) -> None:
    """Describe the paths from each context slot to each candidate. `places` starts as all -1.

    Columns: the best precision over one, two and more steps; the best and second-best overall;
    the sum of precisions; weighted chances over two and more steps, and the highest; direct links;
    a blind walk's chance over two, three and more steps; how often the best rule holds among
    known facts too, and the sum of that.
    """
    _, _, edges, targets, _ = graph
    states, masses, fans = trail
    size = candidates.shape[1]
    for query in range(len(candidates)):
        for place in range(size):
            places[candidates[query, place]] = place
        for probe in range(probes.offsets[query], probes.offsets[query + 1]):
            context = probe - probes.offsets[query]
            for fan in range(
                walk(graph, probes.entities[probe], probes.types[probe], context, trail)
            ):
                group, state, steps = fans[fan, GROUP], fans[fan, PARENT], fans[fan, STEPS]
                first, width = edges[group], edges[group + 1] - edges[group]
                rule, node = fans[fan, RULE], fans[fan, NODE]
                at = position(table, rule)
                if width > _NARROW and strengths[at, PRECISION] < _WEAK[min(steps, 3) - 1]:
                    continue
                precision, back = strengths[at, PRECISION], came_from(states, state)
                weighted = strengths[at, WEIGHT] * masses[state, CHANCE] / width
                blind = masses[state, SPREAD] / (
                    edges[graph.groups[node + 1]] - edges[graph.groups[node]]
                )
                for number in range(width if width <= 5 * size else size):
                    if width <= 5 * size:
                        target = targets[first + number]
                    else:
                        target = candidates[query, number]
                        if search(targets, first, first + width, target) < 0:
                            continue
                    place = places[target]
                    if place < 0 or target == back:
                        continue
                    length = min(steps, 3) - 1
                    out[probe, place, length] = max(out[probe, place, length], precision)
                    if precision > out[probe, place, 3]:
                        out[probe, place, 4] = out[probe, place, 3]
                        out[probe, place, 3], best_rules[place] = precision, rule
                    elif rule != best_rules[place]:
                        out[probe, place, 4] = max(out[probe, place, 4], precision)
                    out[probe, place, 5] += precision
                    out[probe, place, 8] = max(out[probe, place, 8], weighted)
                    out[probe, place, 13] = max(out[probe, place, 13], strengths[at, HOLDS])
                    out[probe, place, 14] += strengths[at, HOLDS]
                    if steps == 1:
                        out[probe, place, 9] += 1
                    else:
                        out[probe, place, 5 + length] += weighted
                        out[probe, place, 8 + min(steps, 4)] += blind
        for place in range(size):
            places[candidates[query, place]] = -1
