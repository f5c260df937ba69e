"""One step of training NeuInfer, by a softmax over hard negatives or by the paper's own loss."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from kgcomplete.config.settings import Settings
from kgcomplete.data.arrays import Ints, among, mix
from kgcomplete.data.queries import KnownAnswers, Queries
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.learn.loop import Plan, train
from kgcomplete.learn.network import Weights, dropout
from kgcomplete.learn.optimisers import Adam, EmbeddingTable
from kgcomplete.learn.runtime import Runtime
from kgcomplete.models.neuinfer.layout import PREDICATES, Layout, shapes
from kgcomplete.models.neuinfer.network import Opened, log_odds, open_towers

_QUERIES = 7_000_000
"""How many queries a model learns from, over all its epochs."""
_TYPICAL = 2.0
"""Where the networks' outputs for true facts are held. A softmax alone would let them drift."""


@dataclass(frozen=True)
class Recipe:
    epochs: int = 20
    batch: int = 512
    pool: int = 512
    """Entities drawn evenly, to join the batch's own answers as candidates."""
    negatives: int = 12
    rate: float = 0.1
    layer_rate: float = 1e-4
    dropout: float = 0.05
    penalty: float = 0.06
    """On the squared length of each vector in a plain triple."""
    qualified_penalty: float = 0.015
    thinning: float = 0.1
    """The share of batches that lose some qualifiers, as partial facts do."""
    predicate_share: float = 0.15
    paper: bool = False


def recipe_for(snapshot: Snapshot, settings: Settings) -> Recipe:
    """Small graphs get small batches and many epochs; large ones get few."""
    queries, vocab = len(snapshot.facts.roles), snapshot.vocabulary
    epochs = settings.epochs or int(np.clip(_QUERIES // queries, 3, 36))
    if settings.recipe == "paper":
        share = vocab.n_predicates / (vocab.n_entities + vocab.n_predicates)
        plain = {"dropout": 0, "penalty": 0, "qualified_penalty": 0, "thinning": 0}
        return Recipe(epochs, 128, **plain, predicate_share=share, paper=True)
    batch = int(np.clip(queries // 50, 128, 512))
    return Recipe(epochs, batch, pool=batch)


@dataclass(frozen=True)
class Parts:
    entities: EmbeddingTable
    predicates: EmbeddingTable
    layers: Weights
    validity_weight: float
    temperature: float

    def table(self, name: str) -> EmbeddingTable:
        """The embeddings of one of the networks' inputs."""
        return self.predicates if name in PREDICATES else self.entities

    def log_odds(self, logits: list[Tensor]) -> Tensor:
        return log_odds(logits, self.validity_weight, self.temperature)


class Trainer:
    def __init__(
        self, task: str, parts: Parts, facts: Statements, recipe: Recipe, runtime: Runtime
    ) -> None:
        self.task, self.parts, self.recipe, self.runtime = task, parts, recipe, runtime
        self.rng, self.generator = runtime.rng(f"{task}: draws"), runtime.generator(task)
        self.adam = Adam([weights.requires_grad_() for weights in parts.layers.values()])
        self.queries = [Queries.every(facts), Queries.every(facts, "predicate")]
        self.known = [KnownAnswers(facts, each.blank) for each in self.queries if recipe.paper]
        # Predicate queries follow the others, and their groups are negative.
        self.groups = np.concatenate([shapes(self.queries[0]), -shapes(self.queries[1])])
        self.answers = np.concatenate([each.answers for each in self.queries])
        self._shares: dict[int, np.ndarray] = {}

    def run(self) -> None:
        plan = Plan(len(self.groups), self.recipe.batch, self.recipe.epochs, self.groups)
        train(self.task, self._step, plan, self.runtime)

    def _step(self, examples: Ints, over: float) -> Tensor:
        recipe, parts, tensor = self.recipe, self.parts, self.runtime.tensor
        cooling, group = 1 - over, int(self.groups[examples[0]])
        if group < 0 and self.rng.random() >= recipe.predicate_share:
            return parts.entities.weights.new_zeros(())
        queries = self.queries[group < 0][examples - (group < 0) * len(self.queries[0])]
        layout = Layout.of(queries)
        if self.rng.random() < recipe.thinning:
            layout = layout.thinned(self.rng)

        size = len(parts.table(layout.blank).weights)
        drawn = self.rng.integers(size, size=len(queries) if recipe.paper else recipe.pool)
        pool, at = np.unique(np.concatenate([queries.answers, drawn]), return_inverse=True)
        truth = tensor(at[: len(queries), None])
        looked_up: list[tuple[EmbeddingTable, Ints, Tensor]] = []

        def vectors(name: str, numbers: Ints) -> Tensor:
            table = parts.table(name)
            rows = table[tensor(numbers.ravel())].requires_grad_()
            looked_up.append((table, numbers.ravel(), rows))
            return rows.view(*numbers.shape, rows.shape[1])

        given, others = (
            {n: dropout(vectors(n, ids), recipe.dropout, self.generator) for n, ids in each.items()}
            for each in (layout.given, layout.others)
        )
        sizes = sum(rows.square().sum() for _, _, rows in looked_up)
        candidates = vectors(layout.blank, pool)
        sizes += candidates.index_select(0, truth[:, 0]).square().sum()
        towers = open_towers(parts.layers, layout.blank, given, others)
        if recipe.paper:
            picks = torch.cat([truth, tensor(at[len(queries) :, None])], 1)
            loss = self._cross_entropy(queries, drawn, towers, candidates, picks)
        else:
            chances = len(queries) * self._share(group, size)[pool] + recipe.pool / size
            included = tensor(np.log(-np.expm1(-chances)).astype(np.float32))
            loss = self._softmax(towers, candidates, truth, included)

        inputs = [rows for _, _, rows in looked_up]
        gradients = torch.autograd.grad(
            loss + sizes * (recipe.qualified_penalty if len(towers) > 1 else recipe.penalty),
            [*inputs, *self.adam.parameters],
            allow_unused=True,
        )
        self.adam.update(gradients[len(inputs) :], recipe.layer_rate * cooling)
        for table in (parts.entities, parts.predicates):
            own = [at for at, (owner, *_) in enumerate(looked_up) if owner is table]
            rows = np.concatenate([looked_up[at][1] for at in own])
            changes = torch.cat([gradients[at] for at in own])
            table.update(rows, changes, recipe.rate * cooling, self.runtime)
        return loss / len(queries)

    def _share(self, group: int, size: int) -> np.ndarray:
        """How often each candidate is the answer in a group."""
        if group not in self._shares:
            answers = self.answers[self.groups == group]
            self._shares[group] = np.bincount(answers, minlength=size) / np.float32(len(answers))
        return self._shares[group]

    def _softmax(
        self, towers: list[Opened], candidates: Tensor, truth: Tensor, included: Tensor
    ) -> Tensor:
        """Draw negatives from the pool by their scores, and correct for the chance of that."""
        count = self.recipe.negatives
        with torch.no_grad():
            rough = self.parts.log_odds([each.for_all(candidates, roughly=True) for each in towers])
            chances = rough.sub_(included).scatter_(1, truth, -1e4).softmax(1)
            marks = torch.rand(len(truth), 1, generator=self.generator, device=truth.device)
            marks = (marks + torch.arange(count, device=truth.device)) * (0.9999 / count)
            drawn = torch.searchsorted(chances.cumsum(1), marks).clamp_(max=len(candidates) - 1)
            correction = (count * chances.gather(1, drawn) + 1e-12).log() + included[drawn]
        logits = [each.for_picks(candidates, torch.cat([truth, drawn], 1)) for each in towers]
        for each, own in zip(towers, logits, strict=True):
            drift = own[:, 0].mean().detach() - _TYPICAL * self.parts.temperature
            each.tower["out bias"].data -= 0.05 * drift
        true, false = self.parts.log_odds(logits).tensor_split([1], 1)
        return (torch.cat([true, false - correction], 1).logsumexp(1) - true[:, 0]).sum()

    def _cross_entropy(
        self, queries: Queries, drawn: Ints, towers: list[Opened], candidates: Tensor, picks: Tensor
    ) -> Tensor:
        """Each fact against one with an element replaced at random, unless that is a fact too."""
        known = mix(*self.known[queries.blank == "predicate"].of(queries))
        is_false = self.runtime.tensor(~among(mix(np.arange(len(drawn)), drawn), known))
        true, false = self.parts.log_odds([each.for_picks(candidates, picks) for each in towers]).T
        return (softplus(-true) + softplus(false) * is_false).sum()
