"""Events in order of time. Ranges of dates are too coarse to show what happened just before."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kgcomplete.data.arrays import Floats, Ints, Mask, among, distinct, mix
from kgcomplete.data.queries import Queries
from kgcomplete.data.roles import is_key, predicate_of
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements

_REACH = 8  # Events on each side.
NOBODY = -1
"""Stands for all of a relation's events, where an entity would stand for its own."""


class Around(NamedTuple):
    """For each query, the events before and after it that have a value under its key.

    Attributes:
        offsets: Seconds from the query's event. Infinite marks padding.
    """

    rows: Ints
    values: Ints
    offsets: Floats

    def joined(self, other: Around) -> Around:
        return Around._make(map(np.hstack, zip(self, other, strict=True)))


class Timeline:
    def __init__(self, snapshot: Snapshot, visible: Mask) -> None:
        self._facts, self._times = snapshot.facts, snapshot.event_times
        self._time_keys = snapshot.vocabulary.numbers_of(self._times.keys)
        facts, self._seconds = snapshot.facts, self._times.of(snapshot.facts)
        is_told = facts.is_qualifier & (visible & ~np.isnan(self._seconds))[facts.owners]
        slots = np.flatnonzero(is_told & ~among(predicate_of(facts.roles), self._time_keys))
        rows = facts.owners[slots]
        ends = np.concatenate([facts.heads[rows], facts.tails[rows], np.full(len(rows), NOBODY)])
        slots, rows = np.tile(slots, 3), np.tile(rows, 3)
        lines = mix(facts.relations[rows], facts.roles[slots], ends)
        # One sorted number for both a line and a time, so that one search finds a place in it.
        self._lines, self._moments = distinct(lines), distinct(self._seconds[rows])
        codes = self._codes(lines, self._seconds[rows])
        order = np.argsort(codes, kind="stable")
        self._sorted, self._slots, self._line_of = codes[order], slots[order], lines[order]

    def _codes(self, lines: np.ndarray, seconds: Floats) -> Ints:
        ranks = np.searchsorted(self._moments, seconds)
        return np.searchsorted(self._lines, lines) * (len(self._moments) + 1) + ranks

    def covers(self, queries: Queries) -> Mask:
        """The queries about a qualifier of an event, other than its time."""
        is_dated = ~np.isnan(self._times.of(queries.statements.take(queries.rows)))
        is_time = among(predicate_of(queries.roles), self._time_keys)
        return np.asarray(is_dated & is_key(queries.roles) & ~is_time & (len(self._slots) > 0))

    def around(self, queries: Queries) -> Iterator[Around]:
        """For covered queries: among the events of the head, of the tail, and of anyone."""
        asked, facts = queries.statements.take(queries.rows), self._facts
        seconds = self._times.of(asked)
        for ends in (asked.heads, asked.tails, np.full(len(asked), NOBODY)):
            lines = mix(asked.relations, queries.roles, ends)
            middles = np.searchsorted(self._sorted, self._codes(lines, seconds))
            places = middles[:, None] + np.arange(-_REACH, _REACH)
            at = places.clip(0, len(self._slots) - 1)
            rows = facts.owners[self._slots[at]]
            is_real = (at == places) & (self._line_of[at] == lines[:, None])
            is_real &= ~_is_same(facts, rows, asked)
            offsets = np.where(is_real, self._seconds[rows] - seconds[:, None], np.inf)
            yield Around(rows, facts.entities[self._slots[at]], offsets)

    def agreement(self, role: int) -> tuple[int, int]:
        """How often a node's next event has the same value in a role, and how often it has any."""
        facts, slots = self._facts, self._slots
        of_all = mix(facts.relations[facts.owners[slots]], facts.roles[slots], NOBODY)
        is_own = (facts.roles[slots] == role) & (self._line_of != of_all)
        lines, values = self._line_of[is_own], facts.entities[slots[is_own]]
        has_next = lines[1:] == lines[:-1]
        return int(np.sum(has_next & (values[1:] == values[:-1]))), int(has_next.sum())


def _is_same(facts: Statements, rows: Ints, asked: Statements) -> Mask:
    """Whether each of a row of facts is the very event that is asked about."""
    has_ends = (facts.heads[rows] == asked.heads[:, None]) & (
        facts.tails[rows] == asked.tails[:, None]
    )
    return np.asarray(has_ends & (facts.all_places[rows] == asked.all_places[:, None]))
