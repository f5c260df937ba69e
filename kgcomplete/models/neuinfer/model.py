"""NeuInfer (Guan et al., ACL 2020): the validity of a triple, and its qualifiers' compatibility."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from kgcomplete.config.models import NeuInferOptions
from kgcomplete.data.archive import Tree
from kgcomplete.data.arrays import Floats, Ints, Mask, runs
from kgcomplete.data.queries import Queries
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.learn.optimisers import EmbeddingTable
from kgcomplete.learn.runtime import Runtime, to_numpy
from kgcomplete.models.base import UNSEEN, Model, Reason, TrainingSetup
from kgcomplete.models.neuinfer.batch import Batch, shapes
from kgcomplete.models.neuinfer.network import CandidateScorer, NeuInferNet
from kgcomplete.models.neuinfer.training import Recipe, Trainer, recipe_for
from kgcomplete.models.newcomers import among_neighbours
from kgcomplete.models.precedents import precedents
from kgcomplete.progress import chunks

_WIDTH = 100  # The paper's.
_VALIDITY_WEIGHT = 0.1  # The paper's for JF17K.
_TEMPERATURE = 8.0  # Sharpens the softmax without saturating the towers' sigmoids.
_CANDIDATES_AT_ONCE = 2048  # Bounds the memory.


class NeuInfer(Model):
    name = "neuinfer"

    def __init__(
        self, net: NeuInferNet, recipe: Recipe, snapshot: Snapshot, runtime: Runtime
    ) -> None:
        self.net, self.recipe = net, recipe
        super().__init__(snapshot, runtime)

    @classmethod
    def untrained(cls, snapshot: Snapshot, setup: TrainingSetup, runtime: Runtime) -> Self:
        options: NeuInferOptions = setup.settings.model_options
        vocab = snapshot.vocabulary
        width, depth = options.width or _WIDTH, options.validity_layers or 1
        units = {
            "validity": [3 * width * (depth - at) // (depth + 1) for at in range(depth)],
            "compatibility": [options.compatibility_width or 8 * width]
            * (options.compatibility_layers or 1),
        }
        sizes = {"entities": vocab.n_entities, "predicates": vocab.n_predicates}
        tables = [EmbeddingTable(runtime.normal(x, 0.02, sizes[x], width), runtime) for x in sizes]
        recipe = recipe_for(snapshot, options)
        temperature = 1.0 if recipe.paper else _TEMPERATURE
        weight = _VALIDITY_WEIGHT if options.validity_weight is None else options.validity_weight
        net = NeuInferNet(tables, runtime, units, weight, temperature)
        return cls(net, recipe, snapshot, runtime)

    @classmethod
    def fit(cls, snapshot: Snapshot, setup: TrainingSetup, runtime: Runtime) -> Self:
        model = cls.untrained(snapshot, setup, runtime)
        Trainer("Training NeuInfer", model.net, snapshot.facts, model.recipe, runtime).run()
        return model

    def learn(self, is_new: Mask, is_old: Mask) -> None:
        facts = self.snapshot.facts.take(self.with_replay(is_new, is_old))
        recipe = replace(self.recipe, epochs=1)
        Trainer("Learning further facts", self.net, facts, recipe, self.runtime).run()

    def renew(self, first: int, links: Statements, gone: Mask) -> None:
        table = self.net.entities
        table.grow(len(gone))
        known = table.weights[:first]
        table.weights[first:] = among_neighbours(known, len(gone), links, self.runtime)
        table.weights[self.runtime.tensor(gone)] = 0

    def _by_shape(self, queries: Queries) -> Iterator[tuple[Ints, Tensor, list[CandidateScorer]]]:
        """For each shape of query: their numbers, all candidates, and a scorer for each tower."""
        for _, rows in runs(shapes(queries)):
            batch = Batch.of(queries[rows])
            given, others = (
                {name: self._vectors(name, numbers) for name, numbers in each.items()}
                for each in (batch.given, batch.others)
            )
            yield rows, self.net.table(batch.blank).weights, self.net(batch.blank, given, others)

    def _vectors(self, name: str, numbers: Ints) -> Tensor:
        """Whatever is newer than the model has a zero vector."""
        table, at = self.net.table(name).weights, self.runtime.tensor(numbers.astype(np.int64))
        return table[at.clamp(max=len(table) - 1)] * (at < len(table))[..., None]

    @torch.no_grad()
    def score(self, queries: Queries) -> Tensor:
        scores = torch.full((len(queries), self.size(queries)), UNSEEN, device=self.runtime.device)
        for rows, candidates, scorers in self._by_shape(queries):
            for part in chunks(len(candidates), _CANDIDATES_AT_ONCE):
                logits = [scorer.for_all(candidates[part]) for scorer in scorers]
                scores[self.runtime.tensor(rows), part] = self.net.log_odds(logits)
        return scores

    @torch.no_grad()
    def details(self, statements: Statements) -> dict[str, Floats]:
        """The two towers' own scores. A plain triple has no compatibility."""
        found = {name: np.full(len(statements), np.nan) for name in self.net.units}
        for rows, _, scorers in self._by_shape(Queries(statements, statements.starts)):
            heads = self._vectors("head", statements.heads[rows])
            picks = self.runtime.tensor(np.arange(len(rows))[:, None])
            for scorer in scorers:
                logits = scorer.for_picks(heads, picks)[:, 0] / self.net.temperature
                found[scorer.tower.name][rows] = to_numpy(logits.sigmoid())
        return dict(found)

    def explain(self, queries: Queries) -> list[list[Reason]]:
        everything = np.arange(self.snapshot.vocabulary.n_entities)
        return precedents(self.snapshot, self._vectors("head", everything), queries)

    def to_tree(self) -> Tree:
        return {"net": self.net.to_tree(), "recipe": vars(self.recipe)}

    @classmethod
    def from_tree(cls, tree: Tree, snapshot: Snapshot, runtime: Runtime) -> Self:
        net = NeuInferNet.from_tree(tree["net"], runtime)
        return cls(net, Recipe(**tree["recipe"]), snapshot, runtime)
