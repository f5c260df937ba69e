"""The default model: retrieve with embeddings, gather evidence from the graph, then rank."""

from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
import torch
from torch import Tensor

from kgcomplete.data.archive import Tree
from kgcomplete.data.arrays import Mask
from kgcomplete.data.queries import Blank, KnownAnswers, Queries
from kgcomplete.data.roles import is_key
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.data.trees import from_tree, to_tree
from kgcomplete.learn.rates import RateNet
from kgcomplete.learn.runtime import Runtime
from kgcomplete.models import newcomers
from kgcomplete.models.base import Leads, Model, Options, Reason, Reference, TrainingSetup
from kgcomplete.models.evidence import predicates
from kgcomplete.models.evidence.csr import EdgeIndex, roles_of
from kgcomplete.models.evidence.fitting import Components, fit_components, recipe_for
from kgcomplete.models.evidence.gather import QUERIES_AT_ONCE, Gatherer
from kgcomplete.models.evidence.ranker import conditions_of
from kgcomplete.models.evidence.reasons import Explainer
from kgcomplete.models.evidence.text.index import TextIndex
from kgcomplete.models.evidence.traits import Trait
from kgcomplete.models.evidence.view import GraphView
from kgcomplete.progress import chunks

_ABOVE = 1000.0
"""Lifts the shortlist's scores above the retriever's, and known answers above both."""


class Evidence(Model):
    name, reads_texts = "evidence", True

    def __init__(
        self,
        components: Components,
        snapshot: Snapshot,
        runtime: Runtime,
        text: TextIndex | None = None,
    ) -> None:
        self.components, self.text = components, text or TextIndex(snapshot, components.vectors)
        super().__init__(snapshot, runtime)

    @classmethod
    def fit(cls, snapshot: Snapshot, setup: TrainingSetup, runtime: Runtime) -> Self:
        with runtime.budget.share(0.92):
            components, is_held, text = fit_components(
                snapshot, setup.valid, setup.splitter, runtime
            )
        model = cls(components, snapshot, runtime, text)
        model.learn(is_held, ~is_held)
        return model

    def observe(self, snapshot: Snapshot) -> None:
        super().observe(snapshot)
        self.components.retriever.entities.grow(snapshot.vocabulary.n_entities)
        if not self.text.serves(snapshot):
            self.text = TextIndex(snapshot, self.components.vectors)
        self._drop_cached("index", "gatherer", "explainer", "tokeniser")

    def _drop_cached(self, *names: str) -> None:
        for name in names:
            vars(self).pop(name, None)

    @cached_property
    def index(self) -> EdgeIndex:
        return EdgeIndex(self.snapshot.facts, self.snapshot.vocabulary.n_entities)

    @cached_property
    def gatherer(self) -> Gatherer:
        components, everything = self.components, np.ones(len(self.snapshot.facts), bool)
        learned = components.retriever, components.rules, components.open_roles
        view = GraphView(self.snapshot, self.index, *learned, everything, self.text)
        return Gatherer(view, components.ranker.traits)

    @cached_property
    def tokeniser(self) -> predicates.Tokeniser:
        everything = np.ones(len(self.snapshot.facts), bool)
        return predicates.Tokeniser(self.snapshot.vocabulary, self.index, everything)

    @cached_property
    def explainer(self) -> Explainer:
        return Explainer(self.gatherer.hinter)

    def learn(self, is_new: Mask, is_old: Mask) -> None:
        self._drop_cached("gatherer", "explainer")
        facts, retriever = self.snapshot.facts, self.components.retriever
        examples = Queries(facts, self.with_replay(is_new[facts.owners], is_old[facts.owners]))
        recipe = replace(recipe_for(len(facts.roles)), epochs=1, decays=True)
        retriever.learn("Learning further facts", examples, recipe)
        retriever.entities.rest()

    def renew(self, first: int, links: Statements, gone: Mask) -> None:
        self._drop_cached("gatherer", "explainer")
        retriever, queries = self.components.retriever, newcomers.asking_for(links, first)
        table, hints = retriever.entities.weights, retriever.vectors(queries)
        table[first:] = newcomers.placed(table[:first], len(gone), queries, hints, self.runtime)
        table[self.runtime.tensor(gone)] = 0
        self.components.n_entities = len(gone)

    def is_prepared(self, blank: Blank) -> bool:
        return blank == "entity" or self.components.predicates is not None

    def prepare(self, blank: Blank) -> None:
        if not self.is_prepared(blank):
            # Whatever is newer than the model may have another number in the next snapshot.
            components, facts = self.components, self.snapshot.facts
            n_roles = len(components.retriever.roles.weights)
            is_newer = (facts.entities >= components.n_entities) | (facts.roles >= n_roles)
            older = self.snapshot.with_facts(facts.take(~facts.mention(is_newer)))
            components.predicates = predicates.fit(older, components.splitter, self.runtime)

    def preparation(self) -> Tree:
        return self.components.predicates.to_tree() if self.components.predicates else {}

    def take_preparation(self, tree: Tree) -> None:
        self.components.predicates = RateNet.from_tree(tree, self.runtime)

    @property
    def queries_at_once(self) -> int:
        return QUERIES_AT_ONCE

    def options(self, queries: Queries, known: KnownAnswers, with_answers: bool) -> Options:
        tensor = self.runtime.tensor
        shortlist = self.gatherer.shortlist(queries, known, with_answers)
        conditions = tensor(conditions_of(queries, self.components.has_valid))
        logits = self.components.ranker(shortlist.features, conditions)
        logits = logits.masked_fill(~tensor(shortlist.real), -torch.inf)
        return Options(tensor(shortlist.candidates), logits, shortlist.features)

    def score(self, queries: Queries) -> Tensor:
        if queries.blank == "predicate":
            self.prepare("predicate")
            assert self.components.predicates is not None
            return predicates.score(self.components.predicates, self.tokeniser, queries)
        options = self.options(queries, self.known, with_answers=False)
        scores = self.components.retriever.score(queries).sub_(_ABOVE)
        scores.scatter_(1, options.entities, options.logits)
        scores[tuple(map(self.runtime.tensor, self.known.of(queries)))] = _ABOVE
        return scores

    def leads(self) -> Leads:
        if Trait.MATCHES not in self.components.ranker.traits:
            return super().leads()
        nodes, types, chances = self.gatherer.view.matches.unmet()
        roles, asked = roles_of(types)
        is_fact = ~is_key(roles) & ~is_key(asked)
        return Leads(nodes[is_fact], roles[is_fact], chances[is_fact])

    def references(self) -> list[Reference]:
        if Trait.MATCHES not in self.components.ranker.traits:
            return super().references()
        return list(self.gatherer.view.matches.references())

    def explain(self, queries: Queries) -> list[list[Reason]]:
        parts = chunks(len(queries), 100, "Finding reasons", self.runtime.progress)
        return [reasons for part in parts for reasons in self.explainer.explain(queries[part])]

    def to_tree(self) -> Tree:
        return dict(to_tree(self.components))

    @classmethod
    def from_tree(cls, tree: Tree, snapshot: Snapshot, runtime: Runtime) -> Self:
        return cls(from_tree(Components, tree, runtime), snapshot, runtime)
