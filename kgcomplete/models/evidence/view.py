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
from kgcomplete.models.evidence.text.index import TextIndex
from kgcomplete.models.evidence.text.matching import MatchRules
from kgcomplete.models.evidence.text.statements import StatementGraph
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
        text: TextIndex | None = None,
    ) -> None:
        self.text = text or TextIndex(snapshot)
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

    @cached_property
    def matches(self) -> MatchRules:
        return MatchRules.of_entities(self.text.values, self.graph, self.snapshot.vocabulary)

    @cached_property
    def statements(self) -> StatementGraph:
        return StatementGraph(self.text, self.snapshot.facts, self.visible)

    @cached_property
    def statement_matches(self) -> MatchRules:
        return MatchRules(self.text.values, self.statements.graph, self.statements.types)

    @contextmanager
    def scratch(self) -> Iterator[Scratch]:
        try:
            scratch = self._free.pop()
        except IndexError:
            scratch = Scratch.empty(self.graph, self.text.size)
        yield scratch
        self._free.append(scratch)
