"""NeuInfer (Guan et al., ACL 2020): the validity of a triple, and its qualifiers' compatibility."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from kgcomplete.data.archive import Tree
from kgcomplete.data.arrays import Floats, Ints, Mask, distinct
from kgcomplete.data.queries import Queries
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.learn.network import Weights
from kgcomplete.learn.optimisers import EmbeddingTable
from kgcomplete.learn.runtime import Runtime, to_numpy
from kgcomplete.models.base import UNSEEN, Model, Reason, TrainingSetup
from kgcomplete.models.neuinfer import start
from kgcomplete.models.neuinfer.layout import Layout, shapes
from kgcomplete.models.neuinfer.network import COMPATIBILITY, VALIDITY, Opened, open_towers
from kgcomplete.models.neuinfer.training import Parts, Recipe, Trainer, recipe_for
from kgcomplete.models.newcomers import among_neighbours
from kgcomplete.models.precedents import precedents
from kgcomplete.progress import chunks

_WIDTH = 100
_VALIDITY_WEIGHT = 0.1
_TEMPERATURE = 8.0
_CANDIDATES = 2048


class NeuInfer(Model):
    name = "neuinfer"

    def __init__(self, parts: Parts, recipe: Recipe, snapshot: Snapshot, runtime: Runtime) -> None:
        self.parts, self.recipe = parts, recipe
        super().__init__(snapshot, runtime)

    @classmethod
    def untrained(cls, snapshot: Snapshot, setup: TrainingSetup, runtime: Runtime) -> Self:
        settings, vocab = setup.settings, snapshot.vocabulary
        width, depth = settings.width or _WIDTH, settings.validity_layers or 1
        sizes = {
            VALIDITY: [3 * width * (depth - at) // (depth + 1) for at in range(depth)],
            COMPATIBILITY: [settings.compatibility_width or 8 * width]
            * (settings.compatibility_layers or 1),
        }
        recipe = recipe_for(snapshot, settings)
        parts = Parts(
            EmbeddingTable(runtime.normal("entities", 0.02, vocab.n_entities, width)),
            EmbeddingTable(runtime.normal("predicates", 0.02, vocab.n_predicates, width)),
            start.layers(width, sizes, runtime),
            _VALIDITY_WEIGHT if settings.validity_weight is None else settings.validity_weight,
            1.0 if recipe.paper else _TEMPERATURE,
        )
        return cls(parts, recipe, snapshot, runtime)

    @classmethod
    def fit(cls, snapshot: Snapshot, setup: TrainingSetup, runtime: Runtime) -> Self:
        model = cls.untrained(snapshot, setup, runtime)
        model._learn("Training NeuInfer", snapshot.facts, model.recipe)
        return model

    def _learn(self, task: str, facts: Statements, recipe: Recipe) -> None:
        Trainer(task, self.parts, facts, recipe, self.runtime).run()
        self.parts.layers.freeze()

    def learn(self, is_new: Mask, is_old: Mask) -> None:
        lessons = self.snapshot.facts.take(self.with_replay(is_new, is_old))
        self._learn("Learning further facts", lessons, replace(self.recipe, epochs=1))

    def renew(self, first: int, links: Statements, gone: Mask) -> None:
        table = self.parts.entities
        table.grow(len(gone))
        known = table.weights[:first]
        table.weights[first:] = among_neighbours(known, len(gone), links, self.runtime)
        table.weights[self.runtime.tensor(gone)] = 0

    def _opened(self, queries: Queries) -> Iterator[tuple[Ints, Tensor, list[Opened]]]:
        """For each shape of query: their numbers, all candidates, and the waiting networks."""
        groups = shapes(queries)
        for group in distinct(groups):
            rows = np.flatnonzero(groups == group)
            layout = Layout.of(queries[rows])
            given, others = (
                {name: self._vectors(name, numbers) for name, numbers in each.items()}
                for each in (layout.given, layout.others)
            )
            towers = open_towers(self.parts.layers, layout.blank, given, others)
            yield rows, self.parts.table(layout.blank).weights, towers

    def _vectors(self, name: str, numbers: Ints) -> Tensor:
        """Whatever is newer than the model has a zero vector."""
        table, at = self.parts.table(name).weights, self.runtime.tensor(numbers.astype(np.int64))
        return table[at.clamp(max=len(table) - 1)] * (at < len(table))[..., None]

    @torch.no_grad()
    def score(self, queries: Queries) -> Tensor:
        scores = torch.full((len(queries), self.size(queries)), UNSEEN, device=self.runtime.device)
        for rows, candidates, towers in self._opened(queries):
            for part in chunks(len(candidates), _CANDIDATES):
                logits = [tower.for_all(candidates[part]) for tower in towers]
                scores[self.runtime.tensor(rows), part] = self.parts.log_odds(logits)
        return scores

    @torch.no_grad()
    def details(self, statements: Statements) -> dict[str, Floats]:
        """The two networks' own scores. A plain triple has no compatibility."""
        found = {name: np.full(len(statements), np.nan) for name in (VALIDITY, COMPATIBILITY)}
        for rows, _, towers in self._opened(Queries(statements, statements.starts)):
            heads = self._vectors("head", statements.heads[rows])
            picks = self.runtime.tensor(np.arange(len(rows))[:, None])
            for each in towers:
                logits = each.for_picks(heads, picks)[:, 0] / self.parts.temperature
                found[each.tower.name][rows] = to_numpy(logits.sigmoid())
        return dict(found)

    def explain(self, queries: Queries) -> list[list[Reason]]:
        everything = np.arange(self.snapshot.vocabulary.n_entities)
        return precedents(self.snapshot, self._vectors("head", everything), queries)

    def to_tree(self) -> Tree:
        parts = self.parts
        return vars(parts) | {
            "entities": to_numpy(parts.entities.weights),
            "predicates": to_numpy(parts.predicates.weights),
            "paces": {"entities": parts.entities.pace, "predicates": parts.predicates.pace},
            "layers": parts.layers.to_tree(),
            "recipe": vars(self.recipe),
        }

    @classmethod
    def from_tree(cls, tree: Tree, snapshot: Snapshot, runtime: Runtime) -> Self:
        paces = tree.get("paces", {})
        parts = Parts(
            EmbeddingTable(runtime.tensor(tree["entities"]), paces.get("entities")),
            EmbeddingTable(runtime.tensor(tree["predicates"]), paces.get("predicates")),
            Weights.from_tree(tree["layers"], runtime),
            tree["validity_weight"],
            tree["temperature"],
        )
        return cls(parts, Recipe(**tree["recipe"]), snapshot, runtime)
