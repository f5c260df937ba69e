"""The Neural Tensor Network (Socher et al., 2013). It scores triples, and ignores qualifiers."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import psutil
import torch
from torch import Tensor

from kgcomplete.config.models import NtnOptions
from kgcomplete.config.settings import Settings
from kgcomplete.data.archive import Tree
from kgcomplete.data.arrays import Floats, Ints, Mask, among, distinct, find, runs
from kgcomplete.data.queries import Queries
from kgcomplete.data.roles import HEAD, KEY, TAIL, position_of, predicate_of
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.errors import InputError
from kgcomplete.learn.optimisers import EmbeddingTable
from kgcomplete.learn.runtime import Runtime, to_numpy
from kgcomplete.models.base import UNSEEN, Model, Reason, TrainingSetup
from kgcomplete.models.newcomers import among_neighbours
from kgcomplete.models.ntn.network import TensorLayer, TensorLayers
from kgcomplete.models.ntn.pretrained import word_vectors
from kgcomplete.models.ntn.training import Recipe, recipe_for, train_ntn
from kgcomplete.models.ntn.words import EntityWords, words_of
from kgcomplete.models.precedents import precedents
from kgcomplete.progress import chunks

_SLICES = 4  # The paper's.
_PRETRAINED_NORM = 2.0  # Shorter vectors drown in the first steps.
_SLOT_SHARES = (0.0, 0.75)  # Tried on valid, since a task's false triples may be easy or hard.
_BYTES_A_WEIGHT = 12  # With Adam's two moments.
_QUERIES_AT_ONCE, _SCORES_AT_ONCE = 4096, 2**18  # To stay in the cache.


def _shape(snapshot: Snapshot, options: NtnOptions) -> tuple[Ints, list[str], int, int]:
    """Relations, words, slices and width: the study's 200, or half that for many relations."""
    relations = distinct(snapshot.facts.relations)
    names = words_of(snapshot.vocabulary, options.entity_vectors == "own")
    words = sorted({word for name in names for word in name})
    width = options.width or (200 if len(relations) <= 100 else 100)
    return relations, words, options.slices or _SLICES, width


def count_parameters(snapshot: Snapshot, settings: Settings) -> tuple[int, int]:
    """In one relation's layer, and in the whole model with its words."""
    relations, words, slices, width = _shape(snapshot, settings.model_options)
    each = slices * (width * width + 2 * width + 2)
    return each, each * len(relations) + width * len(words)


class Ntn(Model):
    name = "ntn"
    reads_qualifiers, reads_names = False, True

    def __init__(
        self,
        layers: TensorLayers,
        table: EmbeddingTable,
        snapshot: Snapshot,
        runtime: Runtime,
        recipe: Recipe,
        relations: Ints,
        words: list[str],
        own: bool,
    ) -> None:
        """`layers` has a row for each of the sorted `relations`, and `table` for each of `words`.

        With `own`, each entity has one word to itself.
        """
        self.layers, self.table, self.recipe = layers, table, recipe
        self.relations, self.words, self.own = relations, words, own
        super().__init__(snapshot, runtime)

    @classmethod
    def fit(cls, snapshot: Snapshot, setup: TrainingSetup, runtime: Runtime) -> Ntn:
        options: NtnOptions = setup.settings.model_options
        relations, words, slices, width = _shape(snapshot, options)
        _, weights = count_parameters(snapshot, setup.settings)
        if (needed := _BYTES_A_WEIGHT * weights) > psutil.virtual_memory().total:
            raise InputError(
                f"The NTN would need {needed / 1e9:,.0f} GB. Use fewer slices or a smaller width."
            )
        start = runtime.normal("words", 0.01, len(words), width)
        if options.word_vectors:
            start += _PRETRAINED_NORM * word_vectors(options.word_vectors, words, width, runtime)
        recipe, own = recipe_for(snapshot, options), options.entity_vectors == "own"

        def trained(recipe: Recipe) -> Ntn:
            layers = TensorLayers.untrained(len(relations), slices, width, runtime)
            table = EmbeddingTable(start.clone(), runtime)
            model = cls(layers, table, snapshot, runtime, recipe, relations, words, own)
            model._learn("Training the NTN", snapshot.facts, recipe)
            return model

        if setup.accuracy is None or recipe.paper:
            return trained(recipe)
        shares = _SLOT_SHARES if options.slot_share is None else [options.slot_share]
        recipes = (recipe.to_classify(share, bool(options.word_vectors)) for share in shares)
        return max(map(trained, recipes), key=setup.accuracy)

    @property
    def chosen(self) -> dict[str, Any]:
        return {} if self.recipe.paper else {"slot_share": self.recipe.slot_share}

    def _learn(self, task: str, facts: Statements, recipe: Recipe) -> None:
        facts = Statements.build(facts.triples[among(facts.relations, self.relations)])
        rows, words = find(self.relations, facts.relations), self.entity_words
        train_ntn(task, self.layers, rows, self.table, words, facts, recipe, self.runtime)
        vars(self).pop("vectors", None)

    def observe(self, snapshot: Snapshot) -> None:
        super().observe(snapshot)
        self.entity_words = EntityWords.of(words_of(snapshot.vocabulary, self.own), self.words)
        vars(self).pop("vectors", None)

    def learn(self, is_new: Mask, is_old: Mask) -> None:
        facts = self.snapshot.facts.take(self.with_replay(is_new, is_old))
        self._learn("Learning further facts", facts, replace(self.recipe, epochs=1))

    def renew(self, first: int, links: Statements, gone: Mask) -> None:
        """A new word starts where the first entity with that word belongs. Unused words go."""
        places = among_neighbours(self.vectors[:first], len(gone), links, self.runtime)
        places, table = torch.cat([self.vectors[:first], places]), self.table
        names, users = words_of(self.snapshot.vocabulary, self.own), dict[str, int]()
        for entity in np.flatnonzero(~gone).tolist():
            for word in names[entity]:
                users.setdefault(word, entity)
        new = sorted(users.keys() - set(self.words))
        table.grow(len(self.words) + len(new))
        table.weights[len(self.words) :] = places[[users[word] for word in new]]
        words = self.words + new
        kept = [at for at, word in enumerate(words) if word in users]
        self.words = [words[at] for at in kept]
        self.table = EmbeddingTable(table.weights[kept], self.runtime, table.accumulators[kept])
        self.observe(self.snapshot)

    @cached_property
    def vectors(self) -> Tensor:
        return self.entity_words.means(self.table.weights, self.runtime)

    def _embed(self, entities: Ints) -> Tensor:
        return self.vectors.index_select(0, self.runtime.tensor(entities))

    def _by_relation(self, relations: Ints) -> Iterator[tuple[TensorLayer, Ints]]:
        """Each layer that is needed, with the places where `relations` has its relation."""
        for row, at in runs(find(self.relations, relations)):
            for part in chunks(len(at) if row >= 0 else 0, _QUERIES_AT_ONCE):
                yield self.layers[row], at[part]

    def score(self, queries: Queries) -> Tensor:
        """All of a qualifier's values, or keys, tie."""
        facts, tensor = queries.statements, self.runtime.tensor
        positions, predicates = position_of(queries.roles), predicate_of(queries.roles)
        scores = torch.full((len(queries), self.size(queries)), UNSEEN, device=self.runtime.device)
        if queries.blank == "predicate":
            at = np.flatnonzero(positions != KEY)
            ends = [self._embed(end[queries.rows[at]]) for end in (facts.heads, facts.tails)]
            for row, relation in enumerate(self.relations if len(at) else []):
                scores[tensor(at), relation] = self.layers[row].score(*ends)
            return scores
        for blank, given in ((HEAD, facts.tails), (TAIL, facts.heads)):
            for layer, at in self._by_relation(np.where(positions == blank, predicates, -1)):
                affine = layer.affine(self._embed(given[queries.rows[at]]), blank)
                for part in chunks(len(self.vectors), max(_SCORES_AT_ONCE // len(at), 256)):
                    scores[tensor(at), part] = layer.score_candidates(affine, self.vectors[part])
        return scores

    def describe(self, statements: Statements) -> Floats:
        """Each triple's own score."""
        scores = np.full(len(statements), UNSEEN, np.float32)
        for layer, at in self._by_relation(statements.relations):
            ends = self._embed(statements.heads[at]), self._embed(statements.tails[at])
            scores[at] = to_numpy(layer.score(*ends))
        return scores[:, None].clip(-50)

    def explain(self, queries: Queries) -> list[list[Reason]]:
        return precedents(self.snapshot, self.vectors, queries)

    def to_tree(self) -> Tree:
        return {
            "layers": self.layers.to_tree(),
            "table": self.table.to_tree(),
            "recipe": vars(self.recipe),
            "rows": {"relations": self.relations, "words": self.words, "own": self.own},
        }

    @classmethod
    def from_tree(cls, tree: Tree, snapshot: Snapshot, runtime: Runtime) -> Self:
        layers = TensorLayers(runtime.tensor(tree["layers"]["w"])).load_tree(tree["layers"])
        table = EmbeddingTable.from_tree(tree["table"], runtime)
        return cls(layers, table, snapshot, runtime, Recipe(**tree["recipe"]), **tree["rows"])
