"""The Neural Tensor Network (Socher et al., 2013). It scores triples, and ignores qualifiers."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import psutil
import torch
from torch import Tensor

from kgcomplete.config.settings import Settings
from kgcomplete.data.archive import Tree
from kgcomplete.data.arrays import Floats, Ints, Mask, among, distinct, find
from kgcomplete.data.queries import Queries
from kgcomplete.data.roles import HEAD, KEY, TAIL, position_of, predicate_of
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.errors import InputError
from kgcomplete.learn.network import Weights
from kgcomplete.learn.optimisers import EmbeddingTable
from kgcomplete.learn.runtime import Runtime, to_numpy
from kgcomplete.models.base import UNSEEN, Model, Reason, TrainingSetup
from kgcomplete.models.newcomers import among_neighbours
from kgcomplete.models.ntn.pretrained import word_vectors
from kgcomplete.models.ntn.tensor import Slices
from kgcomplete.models.ntn.training import Parts, Recipe, learn, recipe_for
from kgcomplete.models.ntn.words import Spelling, words_of
from kgcomplete.models.precedents import precedents
from kgcomplete.progress import chunks

_SLICES = 4
_PRETRAINED = 2.0
"""The length of a pretrained vector. Shorter ones drown in the first steps."""
_SLOT_SHARES = (0.0, 0.75)
_CANDIDATES = 4096


def _width(snapshot: Snapshot, settings: Settings) -> int:
    """The study's 200, or half that where a tensor for each relation would take too much."""
    return settings.width or (200 if len(distinct(snapshot.facts.relations)) <= 100 else 100)


def _all_words(snapshot: Snapshot, settings: Settings) -> list[str]:
    names = words_of(snapshot.vocabulary, settings.entity_vectors == "own")
    return sorted({word for name in names for word in name})


def count_parameters(snapshot: Snapshot, settings: Settings) -> tuple[int, int]:
    """In one relation's network, and in the whole model with its words."""
    width = _width(snapshot, settings)
    each = (settings.slices or _SLICES) * (width * width + 2 * width + 2)
    networks = each * len(distinct(snapshot.facts.relations))
    return each, networks + width * len(_all_words(snapshot, settings))


class Ntn(Model):
    name = "ntn"
    reads_qualifiers, reads_names = False, True

    def __init__(
        self,
        parts: Parts,
        recipe: Recipe,
        words: list[str],
        own: bool,
        snapshot: Snapshot,
        runtime: Runtime,
    ) -> None:
        """With `own`, each entity has one word to itself."""
        self.parts, self.recipe, self.words, self.own = parts, recipe, words, own
        super().__init__(snapshot, runtime)

    @classmethod
    def fit(cls, snapshot: Snapshot, setup: TrainingSetup, runtime: Runtime) -> "Ntn":
        settings = setup.settings
        own, width = settings.entity_vectors == "own", _width(snapshot, settings)
        words = _all_words(snapshot, settings)
        # Each weight has two running means beside it.
        if (needed := 12 * count_parameters(snapshot, settings)[1]) > psutil.virtual_memory().total:
            raise InputError(
                f"The NTN would need {needed / 1e9:,.0f} GB. Use fewer slices or a smaller width."
            )
        start = runtime.normal("words", 0.01, len(words), width)
        if settings.word_vectors:
            start += _PRETRAINED * word_vectors(settings.word_vectors, words, width, runtime)
        relations = distinct(snapshot.facts.relations)
        recipe = recipe_for(snapshot, settings)

        def trained(recipe: Recipe) -> "Ntn":
            parts = Parts.untrained(start.clone(), relations, settings.slices or _SLICES, runtime)
            model = cls(parts, recipe, words, own, snapshot, runtime)
            model._learn("Training the NTN", snapshot.facts, recipe)
            return model

        if setup.accuracy is None or recipe.paper:
            return trained(recipe)
        shares = _SLOT_SHARES if settings.slot_share is None else [settings.slot_share]
        recipes = (recipe.to_classify(share, bool(settings.word_vectors)) for share in shares)
        return max(map(trained, recipes), key=setup.accuracy)

    @property
    def chosen(self) -> dict[str, Any]:
        return {} if self.recipe.paper else {"slot_share": self.recipe.slot_share}

    def _learn(self, task: str, facts: Statements, recipe: Recipe) -> None:
        facts = facts.take(among(facts.relations, self.parts.relations))
        learn(
            task, self.parts, self.spelling, Statements.build(facts.triples), recipe, self.runtime
        )
        vars(self).pop("vectors", None)

    def observe(self, snapshot: Snapshot) -> None:
        super().observe(snapshot)
        self.spelling = Spelling.of(words_of(snapshot.vocabulary, self.own), self.words)
        vars(self).pop("vectors", None)

    def learn(self, is_new: Mask, is_old: Mask) -> None:
        lessons = self.snapshot.facts.take(self.with_replay(is_new, is_old))
        self._learn("Learning further facts", lessons, replace(self.recipe, epochs=1))

    def renew(self, first: int, links: Statements, gone: Mask) -> None:
        """A new word starts where the first entity with that word belongs. Unused words go."""
        places = among_neighbours(self.vectors[:first], len(gone), links, self.runtime)
        places, table = torch.cat([self.vectors[:first], places]), self.parts.words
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
        self.parts = replace(
            self.parts, words=EmbeddingTable(table.weights[kept], table.pace[kept])
        )
        self.observe(self.snapshot)

    @cached_property
    def vectors(self) -> Tensor:
        return self.spelling.means(self.parts.words.weights, self.runtime)

    def _of(self, entities: Ints) -> Tensor:
        return self.vectors.index_select(0, self.runtime.tensor(entities))

    def _by_relation(self, relations: Ints) -> Iterator[tuple[Slices, Ints]]:
        """Each network that is needed, with the places where `relations` has its relation."""
        rows = find(self.parts.relations, relations)
        for row in distinct(rows[rows >= 0]):
            at = np.flatnonzero(rows == row)
            yield from ((self.parts.slices(row), at[part]) for part in chunks(len(at), 4096))

    def score(self, queries: Queries) -> Tensor:
        """All of a qualifier's values, or keys, tie."""
        facts, kinds, tensor = queries.statements, position_of(queries.roles), self.runtime.tensor
        scores = torch.full((len(queries), self.size(queries)), UNSEEN, device=self.runtime.device)
        if queries.blank == "predicate":
            at = np.flatnonzero(kinds != KEY)
            ends = self._of(facts.heads[queries.rows[at]]), self._of(facts.tails[queries.rows[at]])
            for row, relation in enumerate(self.parts.relations if len(at) else []):
                scores[tensor(at), relation] = self.parts.slices(row).score(*ends)
            return scores
        for blank, given in ((HEAD, facts.tails), (TAIL, facts.heads)):
            for network, at in self._by_relation(
                np.where(kinds == blank, predicate_of(queries.roles), -1)
            ):
                opened = network.open(self._of(given[queries.rows[at]]), blank)
                for part in chunks(len(self.vectors), max(_CANDIDATES * 64 // len(at), 256)):
                    scores[tensor(at), part] = network.close(opened, self.vectors[part])
        return scores

    def describe(self, statements: Statements) -> Floats:
        """Each triple's own score."""
        scores = np.full(len(statements), UNSEEN, np.float32)
        for network, at in self._by_relation(statements.relations):
            ends = self._of(statements.heads[at]), self._of(statements.tails[at])
            scores[at] = to_numpy(network.score(*ends))
        return scores[:, None].clip(-50)

    def explain(self, queries: Queries) -> list[list[Reason]]:
        return precedents(self.snapshot, self.vectors, queries)

    def to_tree(self) -> Tree:
        return {
            "vectors": to_numpy(self.parts.words.weights),
            "pace": self.parts.words.pace,
            "relations": self.parts.relations,
            "networks": self.parts.networks.to_tree(),
            "recipe": vars(self.recipe),
            "words": self.words,
            "own": self.own,
        }

    @classmethod
    def from_tree(cls, tree: Tree, snapshot: Snapshot, runtime: Runtime) -> Self:
        networks = Weights.from_tree(tree["networks"], runtime)
        words = EmbeddingTable(runtime.tensor(tree["vectors"]), tree.get("pace"))
        parts = Parts(words, tree["relations"], networks)
        return cls(parts, Recipe(**tree["recipe"]), tree["words"], tree["own"], snapshot, runtime)
