"""Statements as integer columns.

A statement is a run of slots: its head, its tail, then its qualifiers. A slot is an entity in a
role. Relations and qualifier keys share one numbering, the predicates, and each predicate has
three roles: `3 * p + HEAD`, `3 * p + TAIL` and `3 * p + KEY`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from kgcomplete.data.arrays import Hashes, Ints, Mask, mix, offsets_of, spread

HEAD, TAIL, KEY = 0, 1, 2
MAX_QUALIFIERS = 256


@dataclass(frozen=True, eq=False)
class Statements:
    """Statement `i` owns the slots from `offsets[i]` up to `offsets[i + 1]`."""

    offsets: Ints
    roles: Ints
    entities: Ints

    @classmethod
    def build(cls, triples: ArrayLike, qualifiers: ArrayLike = ()) -> Self:
        """From rows of (head, relation, tail) and rows of (statement number, key, value)."""
        heads, relations, tails = np.asarray(triples, np.int64).reshape(-1, 3).T
        owners, keys, values = np.asarray(qualifiers, np.int64).reshape(-1, 3).T
        rows = np.arange(len(heads))
        owners = np.concatenate([rows, rows, owners])
        order = np.argsort(owners, kind="stable")
        roles = np.concatenate([3 * relations + HEAD, 3 * relations + TAIL, 3 * keys + KEY])
        return cls(
            offsets_of(np.bincount(owners, minlength=len(rows))),
            roles[order].astype(np.int32),
            np.concatenate([heads, tails, values])[order].astype(np.int32),
        )

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        return cls(
            offsets_of(np.concatenate([part.sizes for part in parts])),
            np.concatenate([part.roles for part in parts]),
            np.concatenate([part.entities for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def starts(self) -> Ints:
        """Each statement's head slot. Its tail slot is the next one."""
        return self.offsets[:-1]

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.offsets)

    @cached_property
    def owners(self) -> Ints:
        """The statement of each slot."""
        return np.repeat(np.arange(len(self)), self.sizes)

    @cached_property
    def is_qualifier(self) -> Mask:
        return np.equal(self.roles % 3, KEY)

    @cached_property
    def heads(self) -> Ints:
        return self.entities[self.starts]

    @cached_property
    def relations(self) -> Ints:
        return self.roles[self.starts] // 3

    @cached_property
    def tails(self) -> Ints:
        return self.entities[self.starts + 1]

    @property
    def triples(self) -> Ints:
        return np.column_stack([self.heads, self.relations, self.tails])

    @property
    def qualifiers(self) -> Ints:
        """Rows of (statement number, key, value)."""
        return np.column_stack([self.owners, self.roles // 3, self.entities])[self.is_qualifier]

    def slots_of(self, rows: Ints) -> tuple[Ints, Ints]:
        """The slots of some statements: for each, its position in `rows` and its number."""
        return spread(self.offsets[rows], self.sizes[rows])

    def take(self, rows: Ints | Mask) -> "Statements":
        """The statements at these row numbers, or where this mask holds."""
        chosen = np.flatnonzero(rows) if rows.dtype == bool else np.asarray(rows, np.int64)
        _, slots = self.slots_of(chosen)
        return Statements(offsets_of(self.sizes[chosen]), self.roles[slots], self.entities[slots])

    def without_qualifiers(self, slots: Mask) -> "Statements":
        """The same statements, less the qualifiers among the marked slots."""
        keep = ~(slots & self.is_qualifier)
        sizes = np.bincount(self.owners[keep], minlength=len(self))
        return Statements(offsets_of(sizes), self.roles[keep], self.entities[keep])

    def with_qualifier(self, keys: Ints, values: Ints) -> "Statements":
        """The same statements, each with one more qualifier in its last slot."""
        added = np.column_stack([np.arange(len(self)), keys, values])
        return Statements.build(self.triples, np.concatenate([self.qualifiers, added]))

    def recoded(self, entities: Ints, predicates: Ints) -> "Statements":
        """The same statements under other numberings, each indexed by the present numbers."""
        roles = 3 * predicates[self.roles // 3] + self.roles % 3
        return Statements(
            self.offsets, roles.astype(np.int32), entities[self.entities].astype(np.int32)
        )

    def total(self, per_slot: Hashes) -> Hashes:
        """Add up a hash of each slot to one of its statement, so that order does not matter."""
        running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(per_slot, dtype=np.uint64)])
        return np.diff(running[self.offsets])

    def content_keys(self) -> Hashes:
        """Equal for statements with the same slots, within one numbering."""
        return self.total(mix(self.roles, self.entities))

    def triple_keys(self) -> Hashes:
        """Equal for statements with the same head, relation and tail, within one numbering."""
        return mix(self.heads, self.relations, self.tails)

    def qualifier_keys(self) -> Hashes:
        """For each slot: equal for the same role and entity on the same triple."""
        return mix(self.triple_keys()[self.owners], self.roles, self.entities)

    def in_order(self) -> "Statements":
        """Sort each statement's qualifiers, then the statements."""
        position = np.where(self.is_qualifier, self.roles + 2, self.roles % 3)
        slots = np.lexsort((self.entities, position, self.owners))
        tidy = Statements(self.offsets, self.roles[slots], self.entities[slots])
        return tidy.take(np.lexsort((tidy.content_keys(), tidy.tails, tidy.relations, tidy.heads)))
