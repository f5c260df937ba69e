"""All that features and reasons may read: the visible facts, indexed, and what was learned."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from kgcomplete.data.arrays import Ints, Mask
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.learn.compiled import helper
from kgcomplete.learn.open_slots import entity_bags
from kgcomplete.learn.rates import RateNet
from kgcomplete.models.evidence.adjacency import EdgeIndex
from kgcomplete.models.evidence.embeddings import DerivedEmbeddings
from kgcomplete.models.evidence.retriever import Retriever
from kgcomplete.models.evidence.rules import Rules
from kgcomplete.models.evidence.walks import SearchTree


class Scratch:
    """One thread's arrays, too large to clear for each query. Kernels undo what they write."""

    def __init__(self, n_entities: int, n_groups: int) -> None:
        self.tree = SearchTree.empty()
        self.places = np.full(n_entities, -1, np.int16)  # In the shortlist: see `set_places`.
        self.totals = np.zeros(n_entities, np.float32)
        self.bit_sets = np.zeros(n_entities, np.int64)
        self.touched = np.empty(n_entities + 1, np.int32)  # Lists the entities to be cleared.
        self.group_counts = np.zeros(n_groups, np.int16)


@helper
def set_places(places: Ints, candidates: Ints, query: int, listed: int) -> None:
    """Note each candidate's place in a query's shortlist, or if not `listed`, clear it to -1."""
    for place in range(candidates.shape[1]):
        places[candidates[query, place]] = place if listed else -1


class GraphView:
    """Of the snapshot's facts, read only the `visible`: the others are the ranker's answers."""

    def __init__(
        self,
        snapshot: Snapshot,
        index: EdgeIndex,
        retriever: Retriever,
        rules: Rules,
        open_roles: RateNet,
        visible: Mask,
    ) -> None:
        self.snapshot, self.visible, self.runtime = snapshot, visible, retriever.runtime
        self.retriever, self.rules, self.rule_table = retriever, rules, rules.table
        facts, vocabulary = snapshot.facts, snapshot.vocabulary
        self.open_roles = open_roles.read(entity_bags(vocabulary, facts.take(visible)))
        self.graph, self.incidence = index.adjacency(visible), index.incidence(visible)
        self.embeddings = DerivedEmbeddings(retriever, self.graph)
        self._free: list[Scratch] = []

    @contextmanager
    def scratch(self) -> Iterator[Scratch]:
        try:
            scratch = self._free.pop()
        except IndexError:
            scratch = Scratch(self.snapshot.vocabulary.n_entities, len(self.graph.types))
        yield scratch
        self._free.append(scratch)
