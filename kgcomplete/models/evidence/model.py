"""The default model: retrieve with embeddings, gather evidence from the graph, then rank."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import torch
from torch import Tensor

from kgcomplete.data.archive import Tree
from kgcomplete.data.arrays import Ints, Mask
from kgcomplete.data.queries import Blank, KnownAnswers, Queries
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.learn.loop import Stopping
from kgcomplete.learn.network import Weights
from kgcomplete.learn.open_slots import fit_roles
from kgcomplete.learn.ranking import filtered_ranks
from kgcomplete.learn.rates import RateNet
from kgcomplete.learn.runtime import Runtime
from kgcomplete.learn.split import draws
from kgcomplete.models.base import Model, Options
from kgcomplete.models.evidence import predicates
from kgcomplete.models.evidence.adjacency import EdgeIndex
from kgcomplete.models.evidence.gather import Gatherer
from kgcomplete.models.evidence.ranker import Examples, Ranker
from kgcomplete.models.evidence.reasons import Explainer
from kgcomplete.models.evidence.retriever import Recipe, Retriever
from kgcomplete.models.evidence.rules import Rules
from kgcomplete.progress import chunks

RANKER_QUERIES = 70_000
MAX_HELD = 0.15
RETRIEVER_QUERIES = 2_500_000
_FOLDS = 8
ABSORB = 2
RECIPE = {}
_CHUNK = 512
_ABOVE = 1000.0
"""Lifts the shortlist's scores above the retriever's, and known answers above both."""
DEBUG = {}


@dataclass
class _Parts:
    retriever: Retriever
    rules: Rules
    open_roles: RateNet
    ranker: Ranker
    n_entities: int
    has_valid: bool
    missing_share: float
    predicates: RateNet | None = None


class Evidence(Model):
    name = "evidence"

    def __init__(self, parts: _Parts, snapshot: Snapshot, runtime: Runtime) -> None:
        self.parts = parts
        super().__init__(snapshot, runtime)

    @classmethod
    def fit(
        cls, snapshot: Snapshot, valid: Statements, missing_share: float, runtime: Runtime
    ) -> Self:
        """The ranker learns on facts that the other parts never saw: `valid`, and some held back.

        The retriever then learns from those held back as well.
        """
        vocabulary, given = snapshot.vocabulary, snapshot.facts
        facts = Statements.concat([given, valid])
        is_valid = np.arange(len(facts)) >= len(given)
        draw = draws(
            snapshot.with_facts(facts),
            missing_share,
            f"ranker {runtime.seed}",
            alone=vocabulary.content_hashes(facts),
        )
        share = np.clip((RANKER_QUERIES - len(valid.roles)) / len(given.roles), 1e-9, MAX_HELD)
        held = is_valid | (draw < share)
        if held.all():
            held = is_valid
        seen = facts.take(~held)

        retriever = _fit_retriever(snapshot.with_facts(facts), held, runtime)
        index = EdgeIndex(facts, vocabulary.n_entities)
        rule_folds = ((draw - share) / (1 - share) * 10).astype(np.int64)
        rules = Rules.count(index, np.where(held, -1, rule_folds), runtime)
        open_roles = fit_roles(snapshot.with_facts(seen), missing_share, runtime)

        folds = np.where(held, np.where(is_valid, draw, draw / share) * _FOLDS, -1).astype(np.int64)
        queries = Queries.every(facts)
        queries = queries[runtime.rng("ranker").permutation(np.flatnonzero(held[queries.rows]))]
        queries = queries[:RANKER_QUERIES]
        examples, done = Examples(), 0
        for fold in np.unique(folds[queries.rows]):
            gatherer = Gatherer(vocabulary, index, folds != fold, retriever, rules, open_roles)
            hidden = queries[folds[queries.rows] == fold]
            for part in chunks(len(hidden), _CHUNK):
                asked = hidden[part]
                examples.add(
                    gatherer.shortlist(asked),
                    asked.answers,
                    _roles(asked, is_valid[asked.rows]),
                    runtime,
                )
                runtime.progress("Gathering evidence", done := done + len(asked), len(queries))
        DEBUG["examples"] = examples
        ranker = Ranker.fit(examples, vocabulary.n_roles, runtime)

        parts = _Parts(
            retriever,
            rules,
            open_roles,
            ranker,
            vocabulary.n_entities,
            len(valid) > 0,
            missing_share,
        )
        model = cls(parts, snapshot.with_facts(seen), runtime)
        model.absorb(snapshot)
        return model

    def observe(self, snapshot: Snapshot) -> None:
        super().observe(snapshot)
        self.parts.retriever.grow(snapshot.vocabulary.n_entities)
        for view in ("gatherer", "surroundings"):
            vars(self).pop(view, None)

    @cached_property
    def gatherer(self) -> Gatherer:
        vocabulary, facts, parts = self.snapshot.vocabulary, self.snapshot.facts, self.parts
        index, everything = EdgeIndex(facts, vocabulary.n_entities), np.ones(len(facts), bool)
        return Gatherer(
            vocabulary, index, everything, parts.retriever, parts.rules, parts.open_roles
        )

    def absorb(self, snapshot: Snapshot) -> None:
        queries = Queries.every(snapshot.facts)
        is_new = ~np.isin(snapshot.facts.content_keys(), self.snapshot.facts.content_keys())
        new, old = queries.slots[is_new[queries.rows]], queries.slots[~is_new[queries.rows]]
        # Old facts are mixed in, so that the new ones do not push them out.
        replayed = self.runtime.rng("replay").permutation(old)[: 4 * len(new)]
        lessons = Queries(snapshot.facts, np.concatenate([new, new, new, replayed]))
        recipe = replace(_recipe(len(queries)), epochs=ABSORB)
        self.parts.retriever.learn("Learning the facts held back", lessons, recipe)
        self.observe(snapshot)

    @cached_property
    def surroundings(self) -> predicates.Surroundings:
        everything = np.ones(len(self.snapshot.facts), bool)
        return predicates.Surroundings(self.snapshot.vocabulary, self.gatherer.index, everything)

    def is_prepared(self, blank: Blank) -> bool:
        return blank == "entity" or self.parts.predicates is not None

    def prepare(self, blank: Blank) -> None:
        if not self.is_prepared(blank):
            # Whatever is newer than the model may have another number in the next snapshot.
            parts, facts = self.parts, self.snapshot.facts
            newer = (facts.entities >= parts.n_entities) | (
                facts.roles >= len(parts.retriever.roles.weights)
            )
            older = facts.take(np.bincount(facts.owners[newer], minlength=len(facts)) == 0)
            parts.predicates = predicates.fit(
                self.snapshot.with_facts(older), parts.missing_share, self.runtime
            )

    @property
    def queries_at_once(self) -> int:
        return _CHUNK

    def options(self, queries: Queries, with_answers: bool) -> Options:
        tensor = self.runtime.tensor
        shortlist = self.gatherer.shortlist(queries, with_answers)
        roles = _roles(queries, np.full(len(queries), self.parts.has_valid))
        logits = self.parts.ranker.logits(shortlist.features, tensor(roles))
        logits = logits.masked_fill(~tensor(shortlist.real), -torch.inf)
        return Options(tensor(shortlist.candidates), logits, shortlist.features)

    def score(self, queries: Queries) -> Tensor:
        if queries.blank == "predicate":
            self.prepare("predicate")
            assert self.parts.predicates is not None
            return predicates.score(self.parts.predicates, self.surroundings, queries)
        options = self.options(queries, with_answers=False)
        scores = self.parts.retriever.score(queries).sub_(_ABOVE)
        scores.scatter_(1, options.entities, options.logits)
        scores[tuple(map(self.runtime.tensor, self.known.of(queries)))] = _ABOVE
        return scores

    def explain(self, queries: Queries) -> list[list[str]]:
        explainer = Explainer(self.gatherer)
        parts = chunks(len(queries), 100, "Finding reasons", self.runtime.progress)
        return [reasons for part in parts for reasons in explainer.explain(queries[part])]

    def to_tree(self) -> Tree:
        return {
            name: part.to_tree() if hasattr(part, "to_tree") else part
            for name, part in vars(self.parts).items()
        }

    @classmethod
    def from_tree(cls, tree: Tree, snapshot: Snapshot, runtime: Runtime) -> Self:
        parts = _Parts(
            Retriever.from_tree(tree["retriever"], runtime),
            Rules.from_tree(tree["rules"]),
            RateNet.from_tree(tree["open_roles"], runtime),
            Ranker(Weights.from_tree(tree["ranker"], runtime)),
            tree["n_entities"],
            tree["has_valid"],
            tree["missing_share"],
            tree["predicates"] and RateNet.from_tree(tree["predicates"], runtime),
        )
        return cls(parts, snapshot, runtime)


def _recipe(queries: int) -> Recipe:
    """Small graphs get small batches and many epochs; large ones get few."""
    batch = int(np.clip(queries // 50, 32, 1024))
    return Recipe(
        **RECIPE, batch=batch, epochs=int(np.clip(RETRIEVER_QUERIES // max(queries, 1), 3, 20))
    )


def _fit_retriever(snapshot: Snapshot, held: Mask, runtime: Runtime) -> Retriever:
    vocabulary, facts = snapshot.vocabulary, snapshot.facts
    queries, checks = Queries.every(facts.take(~held)), Queries.every(facts.take(held))
    checks = checks[runtime.rng("checks").permutation(len(checks))[:3000]]
    known, recipe = KnownAnswers(facts), _recipe(len(queries))
    retriever = Retriever.untrained(
        facts, vocabulary.n_entities, vocabulary.n_roles, recipe, runtime
    )

    def quality() -> float:
        ranks = filtered_ranks(retriever.score, checks, known, vocabulary.n_entities)
        return float(np.mean(1 / ranks))

    stopping = Stopping(quality, patience=2, gain=0.001) if len(checks) else None
    retriever.learn("Training the retriever", queries, recipe, stopping)
    return retriever


def _roles(queries: Queries, like_valid: Mask) -> Ints:
    """What the ranker knows of a query: its role, and its kind (which slot, from which set)."""
    return np.column_stack([queries.roles, queries.roles % 3 + 3 * like_valid]).astype(np.int64)
