"""Statements as integer columns.

A statement is a run of slots: its head, its tail, then its qualifiers. A slot is an entity in a
role. Relations and qualifier keys share one numbering, the predicates, and each predicate has
three roles: `3 * p + HEAD`, `3 * p + TAIL` and `3 * p + KEY`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from kgcomplete.data.arrays import Hashes, Ints, Mask, mix, offsets_of, spread

HEAD, TAIL, KEY = 0, 1, 2
MAX_QUALIFIERS = 256


@dataclass(frozen=True, eq=False)
class Statements:
    """Statement `i` owns the slots from `offsets[i]` up to `offsets[i + 1]`.

    A statement's place is a hash of what tells it from parallel ones: its identifying qualifiers,
    or the key of the node that stands for it. It is 0 where nothing does. None means all are.
    """

    offsets: Ints
    roles: Ints
    entities: Ints
    places: Hashes | None = None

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
            np.concatenate([part.all_places for part in parts])
            if any(part.places is not None for part in parts)
            else None,
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def starts(self) -> Ints:
        """Each statement's head slot. Its tail slot is the next one."""
        return self.offsets[:-1]

    @property
    def lasts(self) -> Ints:
        return self.offsets[1:] - 1

    @property
    def all_places(self) -> Hashes:
        return np.zeros(len(self), np.uint64) if self.places is None else self.places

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
        places = None if self.places is None else self.places[chosen]
        return self._of_slots(offsets_of(self.sizes[chosen]), slots, places)

    def _of_slots(self, offsets: Ints, slots: Ints | Mask, places: Hashes | None) -> "Statements":
        return Statements(offsets, self.roles[slots], self.entities[slots], places)

    def reversed(self) -> "Statements":
        """The same statements, with head and tail swapped."""
        entities = self.entities.copy()
        entities[self.starts], entities[self.starts + 1] = self.tails, self.heads
        return replace(self, entities=entities)

    def without_qualifiers(self, slots: Mask) -> "Statements":
        """The same statements, less the qualifiers among the marked slots."""
        keep = ~(slots & self.is_qualifier)
        sizes = np.bincount(self.owners[keep], minlength=len(self))
        return self._of_slots(offsets_of(sizes), keep, self.places)

    def with_qualifier(self, keys: Ints, values: Ints) -> "Statements":
        """The same statements, each with one more qualifier in its last slot."""
        added = np.column_stack([np.arange(len(self)), keys, values])
        longer = Statements.build(self.triples, np.concatenate([self.qualifiers, added]))
        return replace(longer, places=self.places)

    def recoded(self, entities: Ints, predicates: Ints) -> "Statements":
        """The same statements under other numberings, each indexed by the present numbers."""
        roles = 3 * predicates[self.roles // 3] + self.roles % 3
        return replace(
            self, roles=roles.astype(np.int32), entities=entities[self.entities].astype(np.int32)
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
        """For each slot: equal for the same role and entity on the same triple and place."""
        return mix((self.triple_keys() + self.all_places)[self.owners], self.roles, self.entities)

    def in_order(self) -> "Statements":
        """Sort each statement's qualifiers, then the statements."""
        position = np.where(self.is_qualifier, self.roles + 2, self.roles % 3)
        slots = np.lexsort((self.entities, position, self.owners))
        tidy = self._of_slots(self.offsets, slots, self.places)
        keys = tidy.all_places, tidy.content_keys(), tidy.tails, tidy.relations, tidy.heads
        return tidy.take(np.lexsort(keys))
