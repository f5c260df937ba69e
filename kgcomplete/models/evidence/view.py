"""All that features and reasons may read: the visible facts, indexed, and what was learned."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from kgcomplete.data.arrays import Mask
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.learn.open_slots import entity_bags
from kgcomplete.learn.rates import RateNet
from kgcomplete.models.evidence.csr import EdgeIndex
from kgcomplete.models.evidence.embeddings import DerivedEmbeddings
from kgcomplete.models.evidence.retriever import Retriever
from kgcomplete.models.evidence.rules import Rules
from kgcomplete.models.evidence.timeline import Timeline
from kgcomplete.models.evidence.walks import Scratch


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

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self.snapshot, self.visible)

    @contextmanager
    def scratch(self) -> Iterator[Scratch]:
        try:
            scratch = self._free.pop()
        except IndexError:
            scratch = Scratch.empty(self.graph)
        yield scratch
        self._free.append(scratch)
