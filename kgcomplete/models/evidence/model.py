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
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.learn.rates import RateNet
from kgcomplete.learn.runtime import Runtime
from kgcomplete.models import newcomers
from kgcomplete.models.base import Model, Options, Reason, TrainingSetup
from kgcomplete.models.evidence import predicates
from kgcomplete.models.evidence.adjacency import EdgeIndex
from kgcomplete.models.evidence.fitting import Parts, fit_parts, recipe_for
from kgcomplete.models.evidence.gather import QUERIES_AT_ONCE, Gatherer
from kgcomplete.models.evidence.ranker import conditions_of
from kgcomplete.models.evidence.reasons import Explainer
from kgcomplete.progress import chunks

_ABOVE = 1000.0
"""Lifts the shortlist's scores above the retriever's, and known answers above both."""


class Evidence(Model):
    name = "evidence"

    def __init__(self, parts: Parts, snapshot: Snapshot, runtime: Runtime) -> None:
        self.parts = parts
        super().__init__(snapshot, runtime)

    @classmethod
    def fit(cls, snapshot: Snapshot, setup: TrainingSetup, runtime: Runtime) -> Self:
        with runtime.budget.share(0.92):
            parts, is_held = fit_parts(snapshot, setup.valid, setup.splitter, runtime)
        model = cls(parts, snapshot, runtime)
        model.learn(is_held, ~is_held)
        return model

    def observe(self, snapshot: Snapshot) -> None:
        super().observe(snapshot)
        self.parts.retriever.resize(snapshot.vocabulary.n_entities)
        self._drop_views("index", "gatherer", "explainer", "surroundings")

    def _drop_views(self, *views: str) -> None:
        for view in views:
            vars(self).pop(view, None)

    @cached_property
    def index(self) -> EdgeIndex:
        return EdgeIndex(self.snapshot.facts, self.snapshot.vocabulary.n_entities)

    @cached_property
    def gatherer(self) -> Gatherer:
        parts, everything = self.parts, np.ones(len(self.snapshot.facts), bool)
        learned = parts.retriever, parts.rules, parts.open_roles
        return Gatherer(self.snapshot.vocabulary, self.index, *learned, everything)

    @cached_property
    def surroundings(self) -> predicates.Surroundings:
        everything = np.ones(len(self.snapshot.facts), bool)
        return predicates.Surroundings(self.snapshot.vocabulary, self.index, everything)

    @cached_property
    def explainer(self) -> Explainer:
        return Explainer(self.gatherer, self.snapshot)

    def learn(self, is_new: Mask, is_old: Mask) -> None:
        self._drop_views("gatherer", "explainer")
        facts, retriever = self.snapshot.facts, self.parts.retriever
        lessons = Queries(facts, self.with_replay(is_new[facts.owners], is_old[facts.owners]))
        recipe = replace(recipe_for(len(facts.roles)), epochs=1, cooling=True)
        retriever.learn("Learning further facts", lessons, recipe)
        retriever.entities.rest()

    def renew(self, first: int, links: Statements, gone: Mask) -> None:
        self._drop_views("gatherer", "explainer")
        retriever, queries = self.parts.retriever, newcomers.asking_for(links, first)
        table, hints = retriever.entities.weights, retriever.vectors(queries)
        table[first:] = newcomers.placed(table[:first], len(gone), queries, hints, self.runtime)
        table[self.runtime.tensor(gone)] = 0
        self.parts.n_entities = len(gone)

    def is_prepared(self, blank: Blank) -> bool:
        return blank == "entity" or self.parts.predicates is not None

    def prepare(self, blank: Blank) -> None:
        if not self.is_prepared(blank):
            # Whatever is newer than the model may have another number in the next snapshot.
            parts, facts = self.parts, self.snapshot.facts
            n_roles = len(parts.retriever.roles.weights)
            newer = facts.mention((facts.entities >= parts.n_entities) | (facts.roles >= n_roles))
            older = self.snapshot.with_facts(facts.take(~newer))
            parts.predicates = predicates.fit(older, parts.splitter, self.runtime)

    def preparation(self) -> Tree:
        return self.parts.predicates.to_tree() if self.parts.predicates else {}

    def take_preparation(self, tree: Tree) -> None:
        self.parts.predicates = RateNet.from_tree(tree, self.runtime)

    @property
    def queries_at_once(self) -> int:
        return QUERIES_AT_ONCE

    def options(self, queries: Queries, known: KnownAnswers, with_answers: bool) -> Options:
        tensor = self.runtime.tensor
        shortlist = self.gatherer.shortlist(queries, known, with_answers)
        roles = conditions_of(queries, self.parts.has_valid)
        logits = self.parts.ranker(shortlist.features, tensor(roles))
        logits = logits.masked_fill(~tensor(shortlist.real), -torch.inf)
        return Options(tensor(shortlist.candidates), logits, shortlist.features)

    def score(self, queries: Queries) -> Tensor:
        if queries.blank == "predicate":
            self.prepare("predicate")
            assert self.parts.predicates is not None
            return predicates.score(self.parts.predicates, self.surroundings, queries)
        options = self.options(queries, self.known, with_answers=False)
        scores = self.parts.retriever.score(queries).sub_(_ABOVE)
        scores.scatter_(1, options.entities, options.logits)
        scores[tuple(map(self.runtime.tensor, self.known.of(queries)))] = _ABOVE
        return scores

    def explain(self, queries: Queries) -> list[list[Reason]]:
        parts = chunks(len(queries), 100, "Finding reasons", self.runtime.progress)
        return [reasons for part in parts for reasons in self.explainer.explain(queries[part])]

    def to_tree(self) -> Tree:
        return self.parts.to_tree()

    @classmethod
    def from_tree(cls, tree: Tree, snapshot: Snapshot, runtime: Runtime) -> Self:
        return cls(Parts.from_tree(tree, runtime), snapshot, runtime)
