"""What speaks for and against two records being one thing, as named features."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from kgcomplete.data.arrays import Floats, Ints, Mask, among, mix
from kgcomplete.suggesting.duplicates.alignment import Alignment
from kgcomplete.suggesting.duplicates.records import Field, Records, cosines
from kgcomplete.suggesting.nodes.index import NONE

_DIFFERENCE = {"code": -3.0, "amount": -2.0, "category": -1.5, "words": -2.0, "name": -2.0}
"""What a field that differs adds to the log odds, by its sort."""
_OTHER_NUMBER = 1  # Words vary with the writer. A number that differs is a further conflict.
_SINGLE = (0.6, 0.95)
"""The share of a role's holders with just one neighbour: from where that counts, and fully."""


class Feature(NamedTuple):
    """`weight` is what it adds to the log odds before anything is learned.

    It `is_soft` if it speaks for namesakes and siblings as well as for duplicates.
    """

    name: str
    weight: float
    values: Floats | Mask
    is_soft: bool = False


def table_of(features: list[Feature]) -> Floats:
    return np.stack([each.values for each in features], axis=1, dtype=np.float32)


class Agreement(NamedTuple):
    """In one field: the rarity of what a pair shares, and how far it differs, from 0 up."""

    is_compared: Mask
    shared: Floats
    difference: Floats


class Comparison:
    """Of pairs of records, by their rows."""

    def __init__(self, records: Records, firsts: Ints, seconds: Ints) -> None:
        self.records, self.firsts, self.seconds = records, firsts, seconds
        self.ends = firsts, seconds
        self.nodes, self._rarest = records.population.nodes, np.log(len(records))

    def _both(self, field: Field) -> Mask:
        return np.asarray(np.minimum(field.values[self.firsts], field.values[self.seconds]) != NONE)

    def _aligned(self, field: Field) -> Alignment:
        """Where either lacks the field, all differs."""
        both = self._both(field)
        found = Alignment.of(field, self.firsts[both], self.seconds[both])
        whole = Alignment(*np.zeros((len(found), len(both))))
        whole.extra[:] = whole.replaced[:] = 1
        for column, part in zip(whole, found, strict=True):
            column[both] = part
        return whole

    @cached_property
    def names(self) -> Alignment:
        assert self.records.name
        return self._aligned(self.records.name)

    @cached_property
    def spelling(self) -> Floats:
        return cosines(self.records.spellings, self.firsts, self.seconds)

    @cached_property
    def rest(self) -> Floats:
        return cosines(self.records.rest, self.firsts, self.seconds)

    @cached_property
    def agreements(self) -> dict[Field, Agreement]:
        return {field: self._agreement(field) for field in self.records.others}

    def _agreement(self, field: Field) -> Agreement:
        both, (ones, others) = (
            self._both(field),
            (field.numbers[x] for x in (self.firsts, self.seconds)),
        )
        rarity = np.log(field.times.sum() / field.times[ones])
        if field.is_long:
            alike = cosines(self.records.descriptions[field.key], self.firsts, self.seconds)
            shared, difference = rarity * alike**2, (1 - 10 * alike).clip(0)
        elif field.is_text:
            found = self._aligned(field)
            shared = np.minimum(found.shared, self._rarest) * (1 - found.extra)
            shared = np.where(ones == others, rarity, shared)
            difference = np.minimum(2 * found.replaced, 1) + _OTHER_NUMBER * (found.numbers == 2)
        elif field.own.is_list:
            shared, difference = self._overlap(field)
        else:
            shared, difference = rarity * (ones == others), 1.0 * (ones != others)
        return Agreement(both, shared * both, difference * both)

    def _overlap(self, field: Field) -> tuple[Floats, Floats]:
        """Two lists share their rarest common item, and differ if they have none."""
        members, cells = self.records.population.members, self.nodes.cells
        items, times = np.unique(cells.under(field.key, members)[1], return_counts=True)
        ones, others = (cells.under(field.key, members[x], 32) for x in (self.firsts, self.seconds))
        is_shared = among(mix(*ones), mix(*others))[: len(ones[0])]
        pairs, shared = ones[0][is_shared], np.zeros(len(self.firsts))
        rarity = np.log(field.times.sum() / times[items.searchsorted(ones[1][is_shared])])
        np.maximum.at(shared, pairs, rarity)
        return shared, 1.0 * (np.bincount(pairs, minlength=len(shared)) == 0)

    @cached_property
    def neighbours(self) -> tuple[Floats, Floats, Floats]:
        """How many they share, the rarity of those, and how many the less linked one has."""
        linked = self.records.neighbours
        rarity = np.log(len(self.records) / np.maximum(linked.sum(axis=0), 1), dtype=np.float32)
        weighed, degrees = linked.multiply(np.sqrt(rarity)).tocsr(), np.diff(linked.indptr)
        shared = (cosines(each, self.firsts, self.seconds) for each in (linked, weighed))
        return next(shared), next(shared), np.minimum(degrees[self.firsts], degrees[self.seconds])

    @cached_property
    def are_linked(self) -> Mask:
        members, linked = self.records.population.members, self.records.neighbours.tocoo()
        pairs = [
            mix(a, members[b])
            for a, b in ((self.firsts, self.seconds), (self.seconds, self.firsts))
        ]
        return np.asarray(
            among(np.stack(pairs), mix(linked.row, linked.col)).any(0)[: len(self.firsts)]
        )

    @cached_property
    def rival_neighbours(self) -> Floats:
        """In how many roles that mostly take one neighbour they have only different ones."""
        members, links = self.records.population.members, self.nodes.links
        holders, slots = (np.bincount(links.all(members, most)[1]) for most in (1, 2))
        singleness = np.interp((2 * holders - slots) / (holders + 1), _SINGLE, (0, 1))
        in_roles, with_ends = self.records.weighed_links(np.sqrt(singleness))
        return (cosines(in_roles, *self.ends) - cosines(with_ends, *self.ends)).clip(0)

    @cached_property
    def role_difference(self) -> Floats:
        """A book and its film have the same name, and other types of relationship."""
        unlike = 1 - cosines(self.records.roles, self.firsts, self.seconds)
        return np.asarray((2 * unlike - 0.6).clip(0, 1) * (self.neighbours[2] / 4).clip(0, 1))

    def features(self, ignored: Field | None = None) -> list[Feature]:
        """As in the Fellegi-Sunter model, agreement counts by how rarely it comes by chance.

        Siblings too have like descriptions and the same neighbours, so those count for less.
        """
        names, rarest, nothing = self.names, self._rarest, np.zeros(len(self.firsts))
        agreements = {field: own for field, own in self.agreements.items() if field is not ignored}
        shared, around, fewer = self.neighbours
        short, long = (
            sum(
                (own.shared for field, own in agreements.items() if field.is_long == wanted),
                nothing,
            )
            for wanted in (False, True)
        )
        sets = self.nodes.vocabulary.label_set_of[self.records.population.members]
        has_types = self.nodes.vocabulary.n_predicates > 1  # Else a link may mean anything.
        found = [
            Feature("rarity of the name", 0.6, (names.shared - rarest).clip(0, 2), True),
            Feature("commonness of the name", -0.6, (rarest - names.shared - 1.5).clip(0, 12)),
            Feature("rarity of the other values", 0.5, np.minimum(short, 2.5 * rarest)),
            Feature("likeness of the descriptions", 0.5, np.minimum(long, 4), True),
            Feature(
                "rarity of the shared neighbours",
                0.4,
                np.minimum(around, 6) * np.sqrt(shared / np.maximum(fewer, 1)),
                True,
            ),
            Feature("share of the name that is extra", -3, names.extra),
            Feature("share of the name that is replaced", -14, names.replaced),
            Feature("numbers in the name", -3, names.numbers),
            Feature("variants in the name", -1.5, (names.variants - 1).clip(0)),
            Feature("spelling of the name", 0, 4 * self.spelling),
            Feature("likeness of all else", 0, 4 * self.rest),
            Feature(
                "no neighbour shared",
                -0.7 if has_types else -0.3,
                np.log(fewer.clip(1)) * (shared == 0),
            ),
            Feature("rival neighbours", -4, np.minimum(self.rival_neighbours, 2)),
            Feature("other roles", -4 * has_types, self.role_difference),
            Feature("linked", -6 * has_types, self.are_linked),
            Feature("other labels", -0.5, sets[self.firsts] != sets[self.seconds]),
        ]
        return found + [
            Feature(f"other {field.own.key}", _DIFFERENCE[field.own.sort], own.difference)
            for field, own in agreements.items()
        ]
