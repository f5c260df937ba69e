"""What the integers in statements stand for."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from kgcomplete.data import terms
from kgcomplete.data.arrays import Hashes, Ints, Mask, distinct, hash_texts, mix
from kgcomplete.data.roles import HEAD, TAIL, count_roles, position_of, predicate_of
from kgcomplete.data.statements import Statements

GIVEN = "kgc_given:"
"""Starts the name of a predicate that only informs the model, such as a node property."""
PROPERTY = f"{GIVEN}."
LABEL = f"{GIVEN}label"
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
        return count_roles(len(self.predicates))

    @cached_property
    def is_value(self) -> Mask:
        return np.fromiter(map(terms.is_value, self.terms), bool, len(self.terms))

    @cached_property
    def is_given(self) -> Mask:
        return np.array([predicate.startswith(GIVEN) for predicate in self.predicates], bool)

    @cached_property
    def entity_numbers(self) -> dict[str, int]:
        return {term: number for number, term in enumerate(self.terms)}

    @cached_property
    def predicate_numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.predicates)}

    def numbers_of(self, predicates: Iterable[str]) -> Ints:
        """The numbers of those of these predicates that it has."""
        known = self.predicate_numbers
        return np.array([known[name] for name in predicates if name in known], np.int64)

    def labelled(self, labels: Iterable[str]) -> Mask:
        """The entities that have any of these labels."""
        wanted = set(labels)
        sets = np.array([*(not wanted.isdisjoint(own) for own in self.label_sets), False])
        return sets[self.label_set_of]

    def with_values(self, values: Iterable[str], predicates: dict[str, str]) -> Vocabulary:
        """With these terms, and these predicates and their names, at the end where they are new."""
        new = [term for term in dict.fromkeys(values) if term not in self.entity_numbers]
        named = {p: name for p, name in predicates.items() if p not in self.predicate_numbers}
        sets = self.label_sets + [[]] * ([] not in self.label_sets and len(new) > 0)
        return Vocabulary(
            self.terms + new,
            self.names + [terms.display(terms.plain(term)) for term in new],
            np.append(self.label_set_of, np.int32([sets.index([]) for _ in new])),  # type: ignore[arg-type]
            sets,
            self.predicates + list(named),
            self.predicate_names + list(named.values()),
        )

    def narrowed(self, entities: Ints, predicates: Ints) -> tuple[Vocabulary, Ints, Ints]:
        """Only these, in the order of their text. Also returns each old number's new one, or -1."""
        kept = sorted(entities.tolist(), key=self.terms.__getitem__)
        chosen = sorted(predicates.tolist(), key=self.predicates.__getitem__)
        sets = distinct(self.label_set_of[entities]).tolist()
        sets.sort(key=self.label_sets.__getitem__)
        narrow = Vocabulary(
            [self.terms[old] for old in kept],
            [self.names[old] for old in kept],
            _inverse(sets, len(self.label_sets))[self.label_set_of[kept]].astype(np.int32),
            [self.label_sets[old] for old in sets],
            [self.predicates[old] for old in chosen],
            [self.predicate_names[old] for old in chosen],
        )
        return narrow, _inverse(kept, self.n_entities), _inverse(chosen, self.n_predicates)

    @cached_property
    def distinct_names(self) -> list[str]:
        """The names, each with its node's key if another node has the same one."""
        times = Counter(compress(self.names, ~self.is_value))
        return [
            name if value or times[name] == 1 else f"{name} [{terms.shown_key(term)}]"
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
        predicates = self.predicate_hashes[predicate_of(roles)]
        return mix(predicates, position_of(roles), self.entity_hashes[statements.entities])

    def content_hashes(self, statements: Statements) -> Hashes:
        """A hash of each whole statement that does not depend on the numbering."""
        return statements.piecewise(lambda rows: rows.total(self.slot_hashes(rows)))

    def triple_hashes(self, statements: Statements) -> Hashes:
        """A hash of each statement's triple that does not depend on the numbering."""
        relations, ends = self.predicate_hashes[statements.relations], self.entity_hashes
        heads, tails = ends[statements.heads], ends[statements.tails]
        return mix(mix(relations, HEAD, heads), mix(relations, TAIL, tails))

    def extending(self, earlier: Vocabulary) -> tuple[Vocabulary, Ints, Ints]:
        """Renumber so that whatever `earlier` knows keeps its number there.

        New entities go to the end. New predicates and label sets do too. Returns that vocabulary
        and the new number of each of this one's entities and predicates.
        """
        all_terms, entities = _append(earlier.terms, self.terms)
        all_predicates, predicates = _append(earlier.predicates, self.predicates)
        all_sets, sets = _append(*(list(map(tuple, each.label_sets)) for each in (earlier, self)))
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


def _inverse(order: list[int], size: int) -> Ints:
    numbers = np.full(size, -1)
    numbers[order] = np.arange(len(order))
    return numbers


def _append[Item](earlier: list[Item], present: list[Item]) -> tuple[list[Item], Ints]:
    numbers = {item: number for number, item in enumerate(earlier)}
    codes = np.array([numbers.setdefault(item, len(numbers)) for item in present], np.int64)
    return list(numbers), codes


def _placed(texts: list[str], positions: Ints, size: int) -> list[str]:
    placed = np.full(size, "", object)
    placed[positions] = texts
    return list(placed)
