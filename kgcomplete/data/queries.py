"""Queries: statements with one element blank, and the answers already known for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Literal, Self

import numpy as np

from kgcomplete.data import arrays
from kgcomplete.data.arrays import Hashes, Ints, Mask, mix, offsets_of, spread
from kgcomplete.data.roles import HEAD, KEY, TAIL, is_key, position_of, predicate_of, role_of
from kgcomplete.data.schema import Identity
from kgcomplete.data.statements import Statements

Blank = Literal["entity", "predicate"]

_LISTED = 2**21  # Known answers for the repeats of one question. Bounds the memory.


@dataclass(frozen=True, eq=False)
class Queries:
    """Each query blanks the entity, or the predicate, of one slot of `statements`.

    A tail slot's predicate is the relation. A model must not read what is blank: in a test it is
    the answer, and otherwise a placeholder.
    """

    statements: Statements
    slots: Ints
    blank: Blank = "entity"

    @classmethod
    def every(cls, statements: Statements, blank: Blank = "entity") -> Self:
        """Every query that these statements answer."""
        asked = (position_of(statements.roles) != HEAD) | (blank == "entity")
        return cls(statements, np.flatnonzero(asked), blank)

    @classmethod
    def at_roles(cls, statements: Statements, roles: Ints) -> Self:
        """One for each statement: about its head, its tail or, for a key, its last qualifier."""
        ends = statements.starts + position_of(roles)
        return cls(statements, np.where(is_key(roles), statements.lasts, ends))

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        firsts = offsets_of([len(part.statements.roles) for part in parts])
        slots = [part.slots + first for part, first in zip(parts, firsts, strict=False)]
        return cls(Statements.concat([part.statements for part in parts]), np.concatenate(slots))

    def other_ends(self) -> Queries:
        """For queries about a head, those about its tail, and the reverse."""
        steps = np.where(position_of(self.roles) == HEAD, 1, -1)
        return Queries(self.statements, self.slots + steps)

    def __len__(self) -> int:
        return len(self.slots)

    def by_role(self) -> Ints:
        """An order in which queries that draw on the same candidates come together."""
        return np.argsort(self.roles, kind="stable")

    def __getitem__(self, which: slice | np.ndarray) -> Queries:
        return Queries(self.statements, self.slots[which], self.blank)

    @cached_property
    def rows(self) -> Ints:
        return self.statements.owners[self.slots].astype(np.int64)

    @property
    def roles(self) -> Ints:
        return self.statements.roles[self.slots]

    @property
    def answers(self) -> Ints:
        if self.blank == "entity":
            return self.statements.entities[self.slots]
        return predicate_of(self.roles)

    @cached_property
    def context(self) -> tuple[Ints, Ints]:
        """The other slots of each query's statement: the query's number and the slot's."""
        owners, slots = self.statements.slots_of(self.rows)
        other = slots != self.slots[owners]
        return owners[other], slots[other]

    def filled(self, answers: Ints) -> Statements:
        """One statement for each query, with these answers in the blanks."""
        copy = self.statements.take(self.rows)
        slots = copy.starts + self.slots - self.statements.offsets[self.rows]
        if self.blank == "entity":
            copy.entities[slots] = answers
        else:
            kinds = position_of(self.roles)
            copy.roles[slots] = role_of(answers, kinds)
            copy.roles[slots[kinds == TAIL] - 1] = role_of(answers[kinds == TAIL], HEAD)
        return copy

    def keys(self) -> Hashes:
        """Equal for queries that ask the same question, at the same place."""
        rows, owners = np.unique(self.rows, return_inverse=True)
        asked = self.statements if len(rows) == len(self.statements) else self.statements.take(rows)
        slots = asked.starts[owners] + self.slots - self.statements.offsets[self.rows]
        # The relation is hashed on its own, so that a question about it can leave it out.
        places = np.where(asked.is_qualifier, asked.roles, position_of(asked.roles))
        parts = mix(places, asked.entities)
        relation = (mix(asked.relations) + asked.all_places)[owners]
        whole = asked.total(parts)[owners]
        if self.blank == "entity":
            return mix(whole - parts[slots], relation, places[slots])
        of_key = mix(whole - parts[slots], relation, KEY, asked.entities[slots])
        return np.where(asked.is_qualifier[slots], of_key, mix(whole, TAIL))


def taken_answers(facts: Statements, identity: Identity) -> KnownAnswers:
    """A fact that exists with any other qualifiers is no new answer to its bare identity."""
    fuller = facts.take((facts.sizes > 2) | (facts.all_places != 0))
    bare = identity.of(fuller)
    differs = (bare.sizes < fuller.sizes) | (fuller.all_places != 0)
    return KnownAnswers(facts, also=bare.take(differs))


class KnownAnswers:
    """Looks up which answers some statements give to a query, in exactly its context."""

    def __init__(
        self, statements: Statements, blank: Blank = "entity", also: Statements | None = None
    ) -> None:
        pieces = chain(statements.pieces(), also.pieces() if also else ())
        asked = (Queries.every(piece, blank) for piece in pieces)
        columns = zip(*((queries.keys(), queries.answers) for queries in asked), strict=True)
        self._keys, answers = map(np.concatenate, columns)
        self._answers = answers[np.argsort(self._keys)]
        self._keys.sort()

    def _spans(self, keys: Hashes) -> tuple[Ints, Ints]:
        first = np.searchsorted(self._keys, keys)
        return first, np.searchsorted(self._keys, keys, "right") - first

    def of(self, queries: Queries) -> tuple[Ints, Ints]:
        """Pairs of a query's number and one of its answers, ordered by query."""
        owners, at = spread(*self._spans(queries.keys()))
        return owners, self._answers[at].astype(np.int64)

    def others(self, queries: Queries) -> tuple[Ints, Ints]:
        """The same, each pair once, and without the answer that now fills the blank."""
        owners, answers = arrays.distinct_pairs(*self.of(queries))
        is_other = answers != queries.answers[owners]
        return owners[is_other], answers[is_other]

    def affordable(self, queries: Queries) -> Mask:
        """Thins out a sample's repeats of a question about a hub: each lists all its answers."""
        keys = queries.keys()
        return np.asarray(arrays.rank_within(keys) * self._spans(keys)[1] < _LISTED)
