"""The graph as a model sees it.

Values on a scale become their steps. Node properties, labels and the order of the steps become
further facts, which inform the model and are never hidden, tested or suggested.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kgcomplete.data import terms
from kgcomplete.data.archive import Tree
from kgcomplete.data.arrays import Ints, among
from kgcomplete.data.binning import Bins
from kgcomplete.data.roles import predicate_of
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.data.vocabulary import GIVEN, Vocabulary

_NEXT = f"{GIVEN}next "


@dataclass(frozen=True)
class Binning:
    """The scale of each ordered key. A model keeps the ones that it was trained with."""

    by_key: dict[str, Bins]

    @classmethod
    def fit(cls, snapshot: Snapshot) -> Self:
        vocab, both = snapshot.vocabulary, Statements.concat([snapshot.facts, snapshot.traits])
        found = {}
        for key in snapshot.schema.ordered:
            values, counts = np.unique(both.entities[_slots(both, vocab, key)], return_counts=True)
            if scale := Bins.fit([terms.plain(vocab.terms[value]) for value in values], counts):
                found[key] = scale
        return cls(found)

    def to_tree(self) -> Tree:
        return {"keys": list(self.by_key), "scales": [vars(each) for each in self.by_key.values()]}

    @classmethod
    def from_tree(cls, tree: Tree) -> Self:
        return cls({k: Bins(**each) for k, each in zip(tree["keys"], tree["scales"], strict=True)})


@dataclass(frozen=True)
class ModelInput:
    """
    Attributes:
        seen: What the model works on.
        exact: The snapshot that it was made from.
        origins: For the first facts of `seen`, their rows in `exact`. Their qualifiers are in step.
    """

    seen: Snapshot
    exact: Snapshot
    origins: Ints
    scales: Binning

    @classmethod
    def of(cls, exact: Snapshot, scales: Binning | None = None) -> Self:
        scales = scales or Binning.fit(exact)
        scaled, names = scales.by_key, exact.vocabulary.predicate_names
        shown = dict(zip(exact.vocabulary.predicates, names, strict=True))
        vocab = exact.vocabulary.with_values(
            [step for scale in scaled.values() for step in scale.steps],
            {_NEXT + key: f"next {shown.get(key, key)}" for key in scaled},
        )

        def stepped(statements: Statements) -> Statements:
            entities = statements.entities.copy()
            for key, scale in scaled.items():
                slots = _slots(statements, vocab, key)
                values, at = np.unique(entities[slots], return_inverse=True)
                steps = scale.steps_of([vocab.terms[value] for value in values])
                entities[slots] = np.array([vocab.entity_numbers[s] for s in steps], np.int32)[at]
            return replace(statements, entities=entities)

        ranged = [key for key, scale in scaled.items() if not scale.is_exact]
        seen = exact.changed(stepped, vocabulary=vocab, schema=replace(exact.schema, ranged=ranged))
        rows = _one_way(seen)
        order = [
            (
                vocab.entity_numbers[low],
                vocab.predicate_numbers[_NEXT + key],
                vocab.entity_numbers[high],
            )
            for key, scale in scaled.items()
            for low, high in scale.neighbours()
        ]
        parts = [seen.facts, seen.facts.take(rows).reversed(), seen.traits, Statements.build(order)]
        seen = replace(seen, facts=Statements.concat(parts), traits=Statements.build(()))
        origins = np.concatenate([np.arange(len(exact.facts)), rows])
        return cls(seen.compacted(~vocab.is_value) if scaled else seen, exact, origins, scales)


def _one_way(snapshot: Snapshot) -> Ints:
    """The facts without a mirror, in relations declared symmetric that mostly have none."""
    facts, declared = snapshot.facts, [r for r, yes in snapshot.schema.symmetric.items() if yes]
    rows = np.flatnonzero(among(facts.relations, snapshot.vocabulary.numbers_of(declared)))
    own = facts.take(rows)
    alone = ~among(snapshot.identity.keys(own.reversed()), snapshot.identity.keys(own))
    mostly = np.bincount(own.relations, alone) > np.bincount(own.relations) / 2
    return rows[alone & mostly[own.relations]]


def _slots(statements: Statements, vocab: Vocabulary, key: str) -> Ints:
    """The slots that hold a plain value under a qualifier key or a node property."""
    slots = np.flatnonzero(predicate_of(statements.roles) == vocab.predicate_numbers.get(key, -1))
    return slots[vocab.is_value[statements.entities[slots]]]
