"""Path rules, and how often each found an answer that was hidden from it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from kgcomplete.data.archive import Tree
from kgcomplete.data.arrays import Floats, Ints, distinct, rank_within
from kgcomplete.data.queries import Queries
from kgcomplete.learn.runtime import Runtime, in_threads
from kgcomplete.models.evidence import paths
from kgcomplete.models.evidence.adjacency import Adjacency, EdgeIndex, Probes

_TASK = "Counting rules"
_QUERIES = 90_000
_CONSIDERED = 3_000_000
_A_SECOND = 7000
_RULES_A_PROBE = 64
_PARTS = 2


@dataclass(frozen=True)
class Rules:
    hashes: Ints
    counts: Floats
    """For each rule: hits, trials, both weighted by a typed walk's chance, and known answers."""

    @cached_property
    def _placed(self) -> tuple[Ints, Ints]:
        table = np.zeros(1 << (2 * len(self.hashes) + 1).bit_length(), np.int64)
        places = np.empty(len(self.hashes), np.int64)
        paths.fill_table(table, self.hashes, places)
        return table, places

    @property
    def table(self) -> Ints:
        return self._placed[0]

    @cached_property
    def strengths(self) -> Floats:
        """By place in the table: precision, the weight of a walk's chance, how often it holds."""
        hits, trials, hit_chance, all_chance, known = self.counts.T
        # A rule was found by its first hits, so half a hit is luck.
        trust = np.maximum(hits - 0.5, 0) / np.maximum(hits, 1) * trials / (trials + 5)
        strengths = np.zeros((len(self.table), 3), np.float32)
        strengths[self._placed[1]] = np.column_stack(
            [
                trust * hits / np.maximum(trials, 1),
                trust * np.minimum(hit_chance / (all_chance + 1e-9), 4),
                (hits + known) / (trials + known + 8),
            ]
        )
        return strengths

    @classmethod
    def count(cls, index: EdgeIndex, folds: Ints, runtime: Runtime) -> "Rules":
        """Hide each fold in turn, and ask for its facts. Facts in fold -1 are never hidden."""
        size, wanted = len(index.facts.roles), runtime.budget.affordable(_QUERIES, _A_SECOND, 5000)
        slots = runtime.rng(_TASK).choice(size, min(size, _CONSIDERED), replace=False)
        queries = Queries(index.facts, slots)
        queries = queries[folds[queries.rows] >= 0]
        # Every role gets its turn before a common one gets a second.
        queries = queries[np.argsort(rank_within(queries.roles), kind="stable")]
        queries = paths.affordable(queries, wanted)
        rounds = distinct(folds[queries.rows])

        def each_fold(
            work: Callable[[Adjacency, Queries], np.ndarray], done: int
        ) -> list[np.ndarray]:
            results = []
            for number, fold in enumerate(rounds):
                runtime.progress(_TASK, done + number, 2 * len(rounds))
                asked = queries[folds[queries.rows] == fold]
                on_graph = partial(work, index.adjacency(folds != fold))
                results += in_threads(on_graph, [asked[at::_PARTS] for at in range(_PARTS)])
            return results

        found = np.concatenate([np.zeros(0, np.int64), *each_fold(_find, 0)])
        hashes, times = np.unique(found, return_counts=True)
        hashes = hashes[times > 1]
        rules = cls(hashes, np.zeros((len(hashes), 5)))
        for counts in each_fold(partial(_count, *rules._placed), len(rounds)):
            rules.counts[:] += counts
        runtime.progress(_TASK, 2 * len(rounds), 2 * len(rounds))
        return rules

    def to_tree(self) -> Tree:
        return {"hashes": self.hashes, "counts": self.counts}


def _find(graph: Adjacency, queries: Queries) -> Ints:
    probes = Probes.of(queries)
    found = np.empty(_RULES_A_PROBE * len(probes.entities), np.int64)
    answers = queries.answers.astype(np.int64)
    return found[: paths.find_rules(graph, probes, answers, paths.Trail.blank(), found)].copy()


def _count(table: Ints, places: Ints, graph: Adjacency, queries: Queries) -> Floats:
    counts, marks = np.zeros((len(table), 5), np.float32), np.zeros(len(graph.groups), np.int32)
    answers, trail = queries.answers.astype(np.int64), paths.Trail.blank()
    paths.count_rules(graph, Probes.of(queries), answers, trail, table, marks, counts)
    return counts[places]
