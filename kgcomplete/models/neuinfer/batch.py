"""Queries of one shape, as the rectangular arrays that the networks read."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kgcomplete.data.arrays import Ints
from kgcomplete.data.queries import Queries
from kgcomplete.data.roles import is_key, position_of, predicate_of

TRIPLE = ("head", "relation", "tail")
INPUTS = (*TRIPLE, "key", "value")
PREDICATES = ("relation", "key")
_BLANKS = {"entity": ("head", "tail", "value"), "predicate": ("relation", "relation", "key")}
"""The input that a query asks for, by the position of its role."""


def shapes(queries: Queries) -> Ints:
    """Equal for queries with the same blank input and about as many other qualifiers."""
    blanks: Ints = np.array([INPUTS.index(name) for name in _BLANKS[queries.blank]])
    others = queries.statements.sizes[queries.rows] - 2 - is_key(queries.roles)
    sizes: Ints = np.where(others, 1 + np.ceil(np.log2(np.maximum(others, 1))), 0).astype(np.int64)
    return sizes * len(INPUTS) + blanks[position_of(queries.roles)]


@dataclass(frozen=True)
class Batch:
    """
    Attributes:
        blank: Which of the `INPUTS` is asked for.
        given: The triple, and the other half of the blank's own qualifier, less the blank.
        others: The keys and values of the other qualifiers. A short row repeats its own, which
            leaves their minimum as it is.
    """

    blank: str
    given: dict[str, Ints]
    others: dict[str, Ints]

    @classmethod
    def of(cls, queries: Queries) -> Self:
        """All the queries have the same shape."""
        facts, rows, slots = queries.statements, queries.rows, queries.slots
        blank = _BLANKS[queries.blank][position_of(queries.roles[0])]
        triple = facts.heads[rows], facts.relations[rows], facts.tails[rows]
        given, in_qualifier = dict(zip(TRIPLE, triple, strict=True)), blank not in TRIPLE
        counts = facts.sizes[rows, None] - 2 - in_qualifier
        others = facts.starts[rows, None] + 2 + np.arange(counts.max()) % np.maximum(counts, 1)
        if in_qualifier:
            given |= {"key": predicate_of(queries.roles), "value": facts.entities[slots]}
            others += others >= slots[:, None]
        del given[blank]
        keys, values = predicate_of(facts.roles[others]), facts.entities[others]
        return cls(blank, given, {"key": keys, "value": values})

    def drop_qualifiers(self, rng: np.random.Generator) -> Self:
        """With fewer of the other qualifiers, perhaps none."""
        shape = self.others["key"].shape
        kept = rng.random(shape).argsort(1)[:, : rng.integers(max(shape[1], 1))]
        others = {name: np.take_along_axis(ids, kept, 1) for name, ids in self.others.items()}
        return replace(self, others=others)
