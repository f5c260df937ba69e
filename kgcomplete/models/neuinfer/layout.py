"""Queries of one shape, as the rectangular arrays that the networks read."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kgcomplete.data.arrays import Ints
from kgcomplete.data.queries import Queries
from kgcomplete.data.roles import KEY, position_of, predicate_of

INPUTS = ("head", "relation", "tail", "key", "value")
TRIPLE = INPUTS[:3]
PREDICATES = ("relation", "key")
_POSITIONS = {"entity": np.array([0, 2, 4]), "predicate": np.array([1, 1, 3])}


def shapes(queries: Queries) -> Ints:
    """Equal for queries with the same blank input and about as many other qualifiers."""
    kinds = position_of(queries.roles)
    others = queries.statements.sizes[queries.rows] - 2 - (kinds == KEY)
    sizes = np.where(others, 1 + np.ceil(np.log2(np.maximum(others, 1))), 0).astype(np.int64)
    return sizes * len(INPUTS) + _POSITIONS[queries.blank][kinds]  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Layout:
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
        blank = INPUTS[_POSITIONS[queries.blank][position_of(queries.roles[0])]]
        ends = facts.heads[rows], facts.relations[rows], facts.tails[rows]
        given, own = dict(zip(TRIPLE, ends, strict=True)), blank not in TRIPLE
        counts = facts.sizes[rows, None] - 2 - own
        others = facts.starts[rows, None] + 2 + np.arange(counts.max()) % np.maximum(counts, 1)
        if own:
            given |= {"key": predicate_of(queries.roles), "value": facts.entities[slots]}
            others += others >= slots[:, None]
        del given[blank]
        return cls(
            blank,
            given,
            {"key": predicate_of(facts.roles[others]), "value": facts.entities[others]},
        )

    def thinned(self, rng: np.random.Generator) -> "Layout":
        """With fewer of the other qualifiers, perhaps none."""
        shape = self.others["key"].shape
        kept = rng.random(shape).argsort(1)[:, : rng.integers(max(shape[1], 1))]
        others = {name: np.take_along_axis(ids, kept, 1) for name, ids in self.others.items()}
        return Layout(self.blank, self.given, others)
