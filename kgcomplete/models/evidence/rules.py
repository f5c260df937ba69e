"""Path rules: mining them, counting how often each found a hidden answer, and applying them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from kgcomplete.data.arrays import Ints, Records, distinct, rank_within
from kgcomplete.data.queries import Queries
from kgcomplete.learn.compiled import kernel, search
from kgcomplete.learn.distributed import Arrays
from kgcomplete.learn.hash_table import KEY, locate, table_of
from kgcomplete.learn.runtime import Runtime, in_threads
from kgcomplete.models.evidence.csr import Adjacency, ContextSlots, EdgeIndex, edges_of
from kgcomplete.models.evidence.walks import (
    Scratch,
    SearchTree,
    affordable,
    take_best,
    walk,
    walk_to,
)

_TASK = "Counting rules"
_QUERIES, _CONSIDERED = 90_000, 3_000_000  # Samples, so that the time does not grow with the graph.
_QUERIES_A_SECOND = 7000  # On two cores, to plan a time budget by.
_RULES_A_SLOT = 64  # Room for what is mined, on average.
_PARTS = 2  # Fixed, so that sums do not depend on the thread count.
_SCAN = 200  # A branch of more targets is searched, not scanned.
NOMINATED = 32  # Candidates for each query. More would buy recall with time.
NARROW = 16  # A branch of no more targets is cheap, so it is read even if its rule is weak.
PRIOR_MISSES = 5  # Additive smoothing: a pattern that was seldom tried earns little trust.

_COUNTS = np.dtype([(name, "f4") for name in ("hits", "trials", "known", "hit_chance", "squares")])
"""Paths to the hidden answer, to any entity but a known answer, and to a known one. Then the sum
of a typed walk's chance over the hits, and of its square over the trials."""
_ENTRY = [
    *KEY,
    ("precision", "f4"),  # On hidden answers.
    ("confidence", "f4"),  # The same with known answers as hits, as in AMIE and AnyBURL.
    ("weight", "f4"),  # The least-squares slope of a hit on the typed walk's chance.
]


@dataclass(frozen=True)
class Rules:
    hashes: Ints
    counts: Records

    @cached_property
    def table(self) -> Records:
        """A hash table with linear probing. An unknown rule finds an entry of zeros."""
        table, places = table_of(self.hashes, _ENTRY)
        hits, trials, known = (self.counts[name] for name in ("hits", "trials", "known"))
        # A rule was found by its first hits, so half a hit is luck.
        trust = np.maximum(hits - 0.5, 0) / np.maximum(hits, 1) * trials / (trials + PRIOR_MISSES)
        slope = self.counts["hit_chance"] / (self.counts["squares"] + 1e-9)
        table["precision"][places] = trust * hits / np.maximum(trials, 1)
        table["confidence"][places] = (hits + known) / (trials + known + 8)  # Smoothed too.
        table["weight"][places] = trust * np.minimum(slope, 4)  # Tiny chances give wild slopes.
        return table

    @classmethod
    def count(cls, index: EdgeIndex, folds: Ints, runtime: Runtime) -> Rules:
        """Hide each fold in turn, and ask for its facts. Facts in fold -1 are never hidden."""
        size = len(index.facts.roles)
        wanted = runtime.budget.affordable(_QUERIES, _QUERIES_A_SECOND, least=5000)
        slots = runtime.rng(_TASK).choice(size, min(size, _CONSIDERED), replace=False)
        queries = Queries(index.facts, slots)
        queries = queries[folds[queries.rows] >= 0]
        # Every role gets its turn before a common one gets a second.
        queries = affordable(queries[np.argsort(rank_within(queries.roles), kind="stable")], wanted)
        rounds = distinct(folds[queries.rows]).tolist()

        def each_fold(work: Callable[[Adjacency, Queries], np.ndarray], done: int) -> Arrays:
            def job(fold: int) -> Arrays:
                runtime.progress(_TASK, done + rounds.index(fold), 2 * len(rounds))
                asked = queries[folds[queries.rows] == fold]
                on_graph = partial(work, index.adjacency(folds != fold))
                return in_threads(on_graph, [asked[at::_PARTS] for at in range(_PARTS)])

            results = runtime.workers.map(job, rounds, queries.slots)
            return [part for parts in results for part in parts]

        mined = np.concatenate([np.zeros(0, np.int64), *each_fold(_mine, 0)])
        hashes, times = np.unique(mined, return_counts=True)
        hashes = hashes[times > 1]
        counts = np.zeros(len(hashes), _COUNTS)
        for part in each_fold(partial(_count, cls(hashes, counts).table, counts), len(rounds)):
            counts.view(np.float32)[:] += part.view(np.float32)
        runtime.progress(_TASK, 2 * len(rounds), 2 * len(rounds))
        return cls(hashes, counts)


def _mine(graph: Adjacency, queries: Queries) -> Ints:
    slots, answers = ContextSlots.of(queries), queries.answers.astype(np.int64)
    found = np.empty(_RULES_A_SLOT * len(slots.entities), np.int64)
    return found[: _list_rules(graph, slots, answers, SearchTree.empty(), found)].copy()


@kernel
def _list_rules(
    graph: Adjacency, slots: ContextSlots, answers: Ints, tree: SearchTree, found: Ints
) -> int:
    """List the rules that reach each query's answer, once a slot, until `found` is full."""
    (offsets, entities, types), branches, count = slots, tree.branches, 0
    for query in range(len(answers)):
        for slot in range(offsets[query], offsets[query + 1]):
            nth, before, answer = slot - offsets[query], count, answers[query]
            for number in range(walk_to(graph, entities[slot], types[slot], nth, tree, answer)):
                is_new = count < len(found)
                for earlier in range(before, count):
                    is_new = is_new and found[earlier] != branches[number].rule
                if is_new:
                    found[count] = branches[number].rule
                    count += 1
    return count


def _count(table: Records, like: Records, graph: Adjacency, queries: Queries) -> Records:
    counts, answers = np.zeros_like(like), queries.answers.astype(np.int64)
    _count_paths(graph, ContextSlots.of(queries), answers, SearchTree.empty(), table, counts)
    return counts


@kernel
def _count_paths(
    graph: Adjacency,
    slots: ContextSlots,
    answers: Ints,
    tree: SearchTree,
    table: Records,
    counts: Records,
) -> None:
    known_to = np.zeros(len(graph.groups), np.int32)  # A known answer's slot number, from 1.
    (offsets, entities, types), (states, branches), targets = slots, tree, graph.targets
    for query in range(len(answers)):
        for slot in range(offsets[query], offsets[query + 1]):
            entity, answer = entities[slot], answers[query]
            first_known, n_known = edges_of(graph, entity, types[slot])
            if offsets[query + 1] - offsets[query] > 1:  # One slot's edges do not answer all.
                n_known = 0
            for edge in range(first_known, first_known + n_known):
                known_to[targets[edge]] = slot + 1
            for number in range(walk(graph, entity, types[slot], slot - offsets[query], tree)):
                branch = branches[number]
                rule = table[locate(table, branch.rule)]
                if rule.hash == 0:
                    continue
                state, first, count = states[branch.state], branch.first, branch.count
                barred, known = 0, 0
                if count <= _SCAN:
                    for edge in range(first, first + count):
                        target = targets[edge]
                        if target == state.previous or (target == entity and target != answer):
                            barred += 1
                        else:
                            known += known_to[target] == slot + 1 and target != answer
                elif n_known <= _SCAN:
                    for edge in range(first_known, first_known + n_known):
                        if targets[edge] != state.previous and targets[edge] != answer:
                            known += search(targets, first, count, targets[edge]) >= 0
                hit = answer != state.previous and search(targets, first, count, answer) >= 0
                trials, chance = count - barred - known, state.typed_chance / count
                tally = counts[rule.number]
                tally.hits += hit
                tally.trials += trials
                tally.known += known
                tally.hit_chance += hit * chance
                tally.squares += trials * chance * chance


@kernel
def nominate(
    graph: Adjacency, slots: ContextSlots, table: Records, taken: tuple[Ints, Ints], work: Scratch
) -> Ints:
    """The entities that rules favour most for each query, or -1. `taken` lists those barred."""
    (barred, barred_offsets), tree, totals, touched = taken, work.tree, work.totals, work.touched
    (offsets, entities, types), (states, branches), targets = slots, tree, graph.targets
    nominees, scores = np.full((len(offsets) - 1, NOMINATED), -1), np.empty(NOMINATED, np.float32)
    for query in range(len(nominees)):
        n_touched = 0
        for slot in range(offsets[query], offsets[query + 1]):
            nth = slot - offsets[query]
            for number in range(walk(graph, entities[slot], types[slot], nth, tree)):
                branch = branches[number]
                if branch.count > _SCAN:
                    continue
                state, rule = states[branch.state], table[locate(table, branch.rule)]
                if branch.count > NARROW and rule.precision < 0.005:
                    continue
                # Squared, one strong rule beats many weak ones. The small terms let any path count.
                gain = rule.precision + (rule.weight + 0.003) * state.typed_chance / branch.count
                vote = gain * (gain + 0.02) + 1e-12
                for edge in range(branch.first, branch.first + branch.count):
                    target = targets[edge]
                    if target != state.previous:
                        touched[n_touched] = target
                        n_touched += totals[target] == 0
                        totals[target] += vote
        for at in range(barred_offsets[query], barred_offsets[query + 1]):
            totals[barred[at]] = 0
        take_best(totals, touched, n_touched, nominees[query], scores)
    return nominees
