"""Statements as integer columns.

A statement is a run of slots: its head, its tail, then its qualifiers. A slot is an entity in a
role, such as head of a relation: see `roles`.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kgcomplete.data.arrays import Hashes, Ints, Mask, mix, offsets_of, spread
from kgcomplete.data.roles import HEAD, KEY, TAIL, is_key, position_of, predicate_of, role_of

MAX_QUALIFIERS = 256  # A query reads all the others, so the work is quadratic.
_PIECE = 250_000  # Statements at a time, so that temporary arrays stay small.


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
        heads, relations, tails = np.asarray(triples, np.int32).reshape(-1, 3).T
        owners, keys, values = np.asarray(qualifiers, np.int32).reshape(-1, 3).T
        order = np.argsort(owners, kind="stable")
        offsets = offsets_of(2 + np.bincount(owners, minlength=len(heads)))
        starts, rest = offsets[:-1], np.arange(len(owners)) + 2 * owners[order] + 2
        roles, entities = np.empty((2, offsets[-1]), np.int32)
        roles[starts], entities[starts] = role_of(relations, HEAD), heads
        roles[starts + 1], entities[starts + 1] = role_of(relations, TAIL), tails
        roles[rest], entities[rest] = role_of(keys[order], KEY), values[order]
        return cls(offsets, roles, entities)

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        if len(filled := [part for part in parts if len(part)]) == 1:
            return filled[0]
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
        return np.diff(self.offsets).astype(np.int32)

    @cached_property
    def owners(self) -> Ints:
        """The statement of each slot."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.sizes)

    @cached_property
    def is_qualifier(self) -> Mask:
        return is_key(self.roles)

    @cached_property
    def heads(self) -> Ints:
        return self.entities[self.starts]

    @cached_property
    def relations(self) -> Ints:
        return predicate_of(self.roles[self.starts])

    @cached_property
    def tails(self) -> Ints:
        return self.entities[self.starts + 1]

    @property
    def triples(self) -> Ints:
        return np.column_stack([self.heads, self.relations, self.tails])

    @property
    def qualifiers(self) -> Ints:
        """Rows of (statement number, key, value)."""
        slots = np.flatnonzero(self.is_qualifier)
        columns = self.owners[slots], predicate_of(self.roles[slots]), self.entities[slots]
        return np.column_stack(columns).astype(np.int64)

    def qualifier_slots(self, row: int) -> range:
        return range(self.offsets[row] + 2, self.offsets[row + 1])

    def mention(self, slots: Mask) -> Mask:
        """Whether each statement has any of the marked slots."""
        found = np.zeros(len(self), bool)
        found[self.owners[slots]] = True
        return found

    def slots_of(self, rows: Ints) -> tuple[Ints, Ints]:
        """The slots of some statements: for each, its position in `rows` and its number."""
        return spread(self.offsets[rows], self.sizes[rows])

    def take(self, rows: Ints | Mask) -> Statements:
        """The statements at these row numbers, or where this mask holds."""
        slots: Ints | Mask
        if rows.dtype != bool:
            rows = np.asarray(rows, np.int64)
            _, slots = self.slots_of(rows)
        elif len(rows) == len(self) and rows.all():
            return self
        else:
            slots = np.repeat(np.asarray(rows, bool), self.sizes)
        places = None if self.places is None else self.places[rows]
        return self._of_slots(offsets_of(self.sizes[rows]), slots, places)

    def pieces(self) -> Iterator[Statements]:
        """Runs of the statements that share their memory, so that work on them needs little."""
        for start in range(0, max(len(self), 1), _PIECE):
            offsets = self.offsets[start : start + _PIECE + 1]
            places = None if self.places is None else self.places[start : start + _PIECE]
            yield self._of_slots(offsets - offsets[0], slice(offsets[0], offsets[-1]), places)

    def piecewise[Array: NDArray[Any]](self, work: Callable[[Statements], Array]) -> Array:
        """`work` gives something for each statement, or for each slot."""
        if len(self) <= _PIECE:
            return work(self)
        return np.concatenate([work(piece) for piece in self.pieces()])  # type: ignore[return-value]

    def _of_slots(
        self, offsets: Ints, slots: Ints | Mask | slice, places: Hashes | None
    ) -> Statements:
        return Statements(offsets, self.roles[slots], self.entities[slots], places)

    def reversed(self) -> Statements:
        """The same statements, with head and tail swapped."""
        entities = self.entities.copy()
        entities[self.starts], entities[self.starts + 1] = self.tails, self.heads
        return replace(self, entities=entities)

    def without_qualifiers(self, slots: Mask) -> Statements:
        """The same statements, less the qualifiers among the marked slots."""
        keep = ~(slots & self.is_qualifier)
        if keep.all():
            return self
        sizes = np.bincount(self.owners[keep], minlength=len(self))
        return self._of_slots(offsets_of(sizes), keep, self.places)

    def with_qualifier(self, keys: Ints, values: Ints) -> Statements:
        """The same statements, each with one more qualifier in its last slot."""
        added = np.column_stack([np.arange(len(self)), keys, values])
        longer = Statements.build(self.triples, np.concatenate([self.qualifiers, added]))
        return replace(longer, places=self.places)

    def recoded(self, entities: Ints, predicates: Ints) -> Statements:
        """The same statements under other numberings, each indexed by the present numbers."""
        roles = role_of(predicates[predicate_of(self.roles)], position_of(self.roles))
        entities = entities[self.entities].astype(np.int32)
        return replace(self, roles=roles.astype(np.int32), entities=entities)

    def total(self, per_slot: Hashes) -> Hashes:
        """Add up a hash of each slot to one of its statement, so that order does not matter."""
        running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(per_slot, dtype=np.uint64)])
        return np.diff(running[self.offsets])

    def content_keys(self) -> Hashes:
        """Equal for statements with the same slots, within one numbering."""
        return self.piecewise(lambda rows: rows.total(mix(rows.roles, rows.entities)))

    def row_keys(self) -> Hashes:
        """Equal for statements with the same slots and the same place."""
        return self.content_keys() + self.all_places

    def triple_keys(self) -> Hashes:
        """Equal for statements with the same head, relation and tail, within one numbering."""
        return mix(self.heads, self.relations, self.tails)

    def qualifier_keys(self) -> Hashes:
        """For each slot: equal for the same role and entity on the same triple and place."""
        return mix((self.triple_keys() + self.all_places)[self.owners], self.roles, self.entities)

    def in_order(self) -> Statements:
        """Sort each statement's qualifiers, then the statements."""
        slots = np.flatnonzero(self.is_qualifier & (self.sizes > 3)[self.owners])
        order = slots[_sorted_rows([self.entities[slots], self.roles[slots], self.owners[slots]])]
        tidy = replace(self, roles=self.roles.copy(), entities=self.entities.copy())
        tidy.roles[slots], tidy.entities[slots] = self.roles[order], self.entities[order]
        keys = [self.all_places, self.content_keys(), self.tails, self.relations, self.heads]
        return tidy.take(_sorted_rows(keys))


def _sorted_rows(keys: list[NDArray[Any]]) -> Ints:
    """`np.lexsort`, but one sort of the last three keys, packed, settles nearly all rows."""
    leading = keys[:-4:-1]
    sizes = [int(column.max(initial=0)) + 1 for column in leading]
    if math.prod(sizes) >= 2**63:
        return np.lexsort(keys)
    packed = np.ravel_multi_index(leading, sizes)
    order = np.argsort(packed)
    same = np.diff(packed[order]) == 0
    tied = np.flatnonzero(np.append(same, False) | np.append(False, same))[: len(order)]
    rows = order[tied]
    order[tied] = rows[np.lexsort([rows, *(key[rows] for key in keys)])]
    return order
