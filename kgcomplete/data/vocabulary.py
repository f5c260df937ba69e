"""What the integers in statements stand for."""

from collections import Counter
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self, TypeVar

import numpy as np

from kgcomplete.data import terms
from kgcomplete.data.archive import Tree
from kgcomplete.data.arrays import Hashes, Ints, Mask, hash_texts, mix
from kgcomplete.data.statements import Statements

_Item = TypeVar("_Item")

ABSENT = -1
"""The label set of an entity that a model knows and the graph no longer has."""


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Entities are nodes and property values. Predicates are relations and qualifier keys."""

    terms: list[str]
    names: list[str]
    label_set_of: Ints
    label_sets: list[list[str]]
    predicates: list[str]
    predicate_names: list[str]

    @property
    def n_entities(self) -> int:
        return len(self.terms)

    @property
    def n_predicates(self) -> int:
        return len(self.predicates)

    @property
    def n_roles(self) -> int:
        return 3 * len(self.predicates)

    @cached_property
    def is_value(self) -> Mask:
        return np.fromiter(map(terms.is_value, self.terms), bool, len(self.terms))

    @cached_property
    def distinct_names(self) -> list[str]:
        """The names, each with its node's key if another node has the same one."""
        times = Counter(
            name for name, value in zip(self.names, self.is_value, strict=True) if not value
        )
        return [
            name if value or times[name] == 1 else f"{name} [{terms.display(terms.plain(term))}]"
            for name, term, value in zip(self.names, self.terms, self.is_value, strict=True)
        ]

    @cached_property
    def entity_hashes(self) -> Hashes:
        return hash_texts(self.terms)

    @cached_property
    def predicate_hashes(self) -> Hashes:
        return hash_texts(self.predicates)

    def slot_hashes(self, statements: Statements) -> Hashes:
        """A hash of each slot that does not depend on the numbering."""
        roles = statements.roles
        return mix(
            self.predicate_hashes[roles // 3], roles % 3, self.entity_hashes[statements.entities]
        )

    def content_hashes(self, statements: Statements) -> Hashes:
        """A hash of each whole statement that does not depend on the numbering."""
        return statements.total(self.slot_hashes(statements))

    def identity_hashes(self, statements: Statements) -> Hashes:
        """A hash of each statement's identity that does not depend on the numbering."""
        slots = self.slot_hashes(statements)
        return mix(slots[statements.starts], slots[statements.starts + 1])

    def extending(self, earlier: "Vocabulary") -> tuple["Vocabulary", Ints, Ints]:
        """Renumber so that whatever `earlier` knows keeps its number there.

        New entities go to the end. New predicates and label sets do too. Returns that vocabulary
        and the new number of each of this one's entities and predicates.
        """
        all_terms, entities = _append(earlier.terms, self.terms)
        all_predicates, predicates = _append(earlier.predicates, self.predicates)
        all_sets, sets = _append(
            [tuple(labels) for labels in earlier.label_sets],
            [tuple(labels) for labels in self.label_sets],
        )
        label_set_of = np.full(len(all_terms), ABSENT, np.int32)
        label_set_of[entities] = sets[self.label_set_of]
        merged = Vocabulary(
            all_terms,
            _placed(self.names, entities, len(all_terms)),
            label_set_of,
            [list(labels) for labels in all_sets],
            all_predicates,
            _placed(self.predicate_names, predicates, len(all_predicates)),
        )
        return merged, entities, predicates

    def to_tree(self) -> Tree:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_tree(cls, tree: Tree) -> Self:
        return cls(**tree)


def _append(earlier: list[_Item], present: list[_Item]) -> tuple[list[_Item], Ints]:
    numbers = {item: number for number, item in enumerate(earlier)}
    codes = np.array([numbers.setdefault(item, len(numbers)) for item in present], np.int64)
    return list(numbers), codes


def _placed(texts: list[str], positions: Ints, size: int) -> list[str]:
    placed = np.full(size, "", object)
    placed[positions] = texts
    return list(placed)
