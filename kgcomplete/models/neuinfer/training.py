"""Training NeuInfer, by a sampled softmax over hard negatives or by the paper's own loss."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from kgcomplete.config.models import NeuInferOptions
from kgcomplete.data.arrays import Floats, Ints, among, mix
from kgcomplete.data.queries import KnownAnswers, Queries
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.learn.loop import Plan, train
from kgcomplete.learn.network import dropout
from kgcomplete.learn.optimisers import Adam, EmbeddingTable
from kgcomplete.learn.runtime import Runtime
from kgcomplete.models.neuinfer.batch import Batch, shapes
from kgcomplete.models.neuinfer.network import CandidateScorer, NeuInferNet

_QUERIES = 7_000_000  # Over all epochs: trades time for quality.
_TRUE_LOGIT = 2.0  # Where true facts' logits are held. A softmax alone would let them drift.


@dataclass(frozen=True)
class Recipe:
    """Hyperparameters, tuned on a slice of JF17K's train file."""

    epochs: int
    batch: int
    negatives: int = 12
    embedding_lr: float = 0.1
    layer_lr: float = 1e-4
    dropout: float = 0.05
    l2: float = 0.06  # On each embedding in a plain triple.
    qualified_l2: float = 0.015
    qualifier_dropout: float = 0.1  # The share of batches that lose some, as partial facts do.
    predicate_share: float = 0.15  # Of batches that ask for a predicate, the share that are run.
    paper: bool = False


def recipe_for(snapshot: Snapshot, options: NeuInferOptions) -> Recipe:
    """Small graphs get small batches and many epochs; large ones get few."""
    queries, vocabulary = len(snapshot.facts.roles), snapshot.vocabulary
    epochs = options.epochs or int(np.clip(_QUERIES // queries, 3, 36))
    if options.recipe == "paper":
        share = vocabulary.n_predicates / (vocabulary.n_entities + vocabulary.n_predicates)
        plain = {"dropout": 0, "l2": 0, "qualified_l2": 0, "qualifier_dropout": 0}
        return Recipe(epochs, 128, **plain, predicate_share=share, paper=True)
    return Recipe(epochs, int(np.clip(queries // 50, 128, 512)))


class Trainer:
    def __init__(
        self, task: str, net: NeuInferNet, facts: Statements, recipe: Recipe, runtime: Runtime
    ) -> None:
        self.task, self.net, self.recipe, self.runtime = task, net, recipe, runtime
        self.rng, self.generator = runtime.rng(f"{task}: draws"), runtime.generator(task)
        self.adam = Adam(list(net.requires_grad_().parameters()))
        entities, predicates = Queries.every(facts), Queries.every(facts, "predicate")
        self.queries = entities, predicates
        self.known = {q.blank: KnownAnswers(facts, q.blank) for q in self.queries if recipe.paper}
        # Predicate queries follow the others, and their groups are negative.
        self.groups = np.concatenate([shapes(entities), -shapes(predicates)])
        self.answers = np.concatenate([entities.answers, predicates.answers])
        self._frequencies: dict[int, Floats] = {}

    def run(self) -> None:
        plan = Plan(len(self.groups), self.recipe.batch, self.recipe.epochs, self.groups)
        train(self.task, self._step, plan, self.runtime)
        self.net.requires_grad_(False)

    def _step(self, examples: Ints, elapsed: float) -> Tensor:
        recipe, net, tensor = self.recipe, self.net, self.runtime.tensor
        group, (entities, predicates) = int(self.groups[examples[0]]), self.queries
        if group < 0 and self.rng.random() >= recipe.predicate_share:
            return net.entities.weights.new_zeros(())
        queries = predicates[examples - len(entities)] if group < 0 else entities[examples]
        batch = Batch.of(queries)
        if self.rng.random() < recipe.qualifier_dropout:
            batch = batch.drop_qualifiers(self.rng)

        # The pool of candidates: the batch's own answers, and uniform draws.
        size = len(net.table(batch.blank).weights)
        drawn = self.rng.integers(size, size=len(queries) if recipe.paper else recipe.batch)
        pool, at = np.unique(np.concatenate([queries.answers, drawn]), return_inverse=True)
        truth = tensor(at[: len(queries), None])
        looked_up: list[tuple[EmbeddingTable, Ints, Tensor]] = []

        def vectors(name: str, numbers: Ints) -> Tensor:
            table = net.table(name)
            rows = table[tensor(numbers.ravel())].requires_grad_()
            looked_up.append((table, numbers.ravel(), rows))
            return rows.view(*numbers.shape, rows.shape[1])

        given, others = (
            {n: dropout(vectors(n, ids), recipe.dropout, self.generator) for n, ids in each.items()}
            for each in (batch.given, batch.others)
        )
        squares = sum(rows.square().sum() for _, _, rows in looked_up)
        candidates = vectors(batch.blank, pool)
        squares += candidates.index_select(0, truth[:, 0]).square().sum()
        scorers = net(batch.blank, given, others)
        if recipe.paper:
            picks = torch.cat([truth, tensor(at[len(queries) :, None])], 1)
            logits = [scorer.for_picks(candidates, picks) for scorer in scorers]
            loss = self._binary_cross_entropy(queries, drawn, net.log_odds(logits))
        else:
            expected = len(queries) * self._frequency(group, size)[pool] + len(drawn) / size
            log_in_pool = tensor(np.log(-np.expm1(-expected)).astype(np.float32))
            loss = self._sampled_softmax(scorers, candidates, truth, log_in_pool)

        inputs = [rows for _, _, rows in looked_up]
        penalised = loss + squares * (recipe.qualified_l2 if len(scorers) > 1 else recipe.l2)
        leaves = [*inputs, *self.adam.parameters]
        gradients = torch.autograd.grad(penalised, leaves, allow_unused=True)
        self.adam.update(gradients[len(inputs) :], recipe.layer_lr * (1 - elapsed))
        for table in net.tables:
            own = [at for at, (owner, *_) in enumerate(looked_up) if owner is table]
            rows = np.concatenate([ids for owner, ids, _ in looked_up if owner is table])
            changes = torch.cat([gradients[at] for at in own])
            table.update(rows, changes, recipe.embedding_lr * (1 - elapsed))
        return loss / len(queries)

    def _frequency(self, group: int, size: int) -> Floats:
        """The share of a group's queries that each candidate answers."""
        if group not in self._frequencies:
            counts = np.bincount(self.answers[self.groups == group], minlength=size)
            self._frequencies[group] = counts / counts.sum()
        return self._frequencies[group]

    def _sampled_softmax(
        self, scorers: list[CandidateScorer], candidates: Tensor, truth: Tensor, log_in_pool: Tensor
    ) -> Tensor:
        """Draw negatives from the pool by score (systematic sampling), with the logQ correction."""
        count, net = self.recipe.negatives, self.net
        with torch.no_grad():
            rough = net.log_odds([each.for_all(candidates, roughly=True) for each in scorers])
            chances = rough.sub_(log_in_pool).scatter_(1, truth, -1e4).softmax(1)
            marks = torch.rand(len(truth), 1, generator=self.generator, device=truth.device)
            marks = (marks + torch.arange(count, device=truth.device)) * (0.9999 / count)
            drawn = torch.searchsorted(chances.cumsum(1), marks).clamp_(max=len(candidates) - 1)
            log_q = (count * chances.gather(1, drawn) + 1e-12).log() + log_in_pool[drawn]
        logits = [each.for_picks(candidates, torch.cat([truth, drawn], 1)) for each in scorers]
        for each, own in zip(scorers, logits, strict=True):
            drift = own[:, 0].mean().detach() - _TRUE_LOGIT * net.temperature
            each.tower.out_bias.data -= 0.05 * drift
        true, false = net.log_odds(logits).tensor_split([1], 1)
        return (torch.cat([true, false - log_q], 1).logsumexp(1) - true[:, 0]).sum()

    def _binary_cross_entropy(self, queries: Queries, drawn: Ints, log_odds: Tensor) -> Tensor:
        """Each fact against one with an element replaced at random, unless that is a fact too."""
        known = mix(*self.known[queries.blank].of(queries))
        is_false = self.runtime.tensor(~among(mix(np.arange(len(drawn)), drawn), known))
        true, false = log_odds.T
        return (softplus(-true) + softplus(false) * is_false).sum()
