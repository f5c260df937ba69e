"""Reasons that no path can give: from another statement between the same two nodes."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from kgcomplete.data.arrays import Hashes, Ints, among, distinct, mix
from kgcomplete.data.roles import is_key, predicate_of
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.data.wording import predicate_text, qualifier_text, statement_text
from kgcomplete.models.base import Pattern, Reason
from kgcomplete.models.evidence.csr import Incidence

Counted = tuple[int, int, Reason, str]
"""Hits, trials, the cited statement, and a sentence with a place for those counts."""


class ParallelReasons:
    def __init__(self, snapshot: Snapshot, incidence: Incidence) -> None:
        self.facts, self.vocab, self.incidence = snapshot.facts, snapshot.vocabulary, incidence
        self.identity, self._tags = snapshot.identity, snapshot.identity.tags(snapshot.facts)
        self._identifies = snapshot.identity.marks(snapshot.facts)

    def of(self, statement: Statements, blank: int) -> Iterator[Counted]:
        if is_key(statement.roles[blank]):
            yield from self._from_inverse(statement, blank)
        elif self.identity.covers(statement)[0]:
            yield from self._accompanied(statement)

    def _at(self, entity: int, ends: Ints, relation: int) -> Ints:
        """The facts of a relation that have this entity as that end."""
        rows = self.incidence.rows[slice(*self.incidence.mentions[entity : entity + 2])]
        return distinct(rows[(ends[rows] == entity) & (self.facts.relations[rows] == relation)])

    def _cite(self, row: int, *more: int) -> Reason:
        slots = range(*self.facts.offsets[row : row + 2])
        shown = [slot for slot in slots if self._identifies[slot] or slot in more]
        return Reason(statement_text(self.vocab, self.facts, row, shown), (int(row),))

    @cached_property
    def _agreement(self) -> tuple[np.ndarray, np.ndarray]:
        """For each role: how often a statement's inverse has the same value, and has any."""
        facts = self.facts

        def slots(each: Statements) -> tuple[Hashes, Hashes]:
            holders = mix(self.identity.keys(each)[facts.owners], facts.roles)
            return mix(holders, facts.entities), holders

        same, some = map(among, slots(facts.reversed()), slots(facts), strict=False)
        return np.bincount(facts.roles, same), np.bincount(facts.roles, some)

    def _from_inverse(self, statement: Statements, blank: int) -> Iterator[Counted]:
        facts, (head, relation, tail) = self.facts, statement.triples[0]
        role, value = statement.roles[blank], statement.entities[blank]
        mentions = self.incidence.mentions
        if mentions[tail + 1] - mentions[tail] < mentions[head + 1] - mentions[head]:
            rows = self._at(tail, facts.heads, relation)
        else:
            rows = self._at(head, facts.tails, relation)
        rows = rows[(facts.heads[rows] == tail) & (facts.tails[rows] == head)]
        rows = rows[self._tags[rows] == self.identity.tags(statement)]
        _, slots = facts.slots_of(rows)
        for slot in slots[(facts.roles[slots] == role) & (facts.entities[slots] == value)][:1]:
            hits, trials = (int(each[role]) for each in self._agreement)
            name, key = (predicate_text(self.vocab, at) for at in (relation, predicate_of(role)))
            when, then = f"B — {name} → A ({key}: C)", f"A — {name} → B ({key}: C)"
            pattern = Pattern(when, then, hits, trials)
            cited = self._cite(facts.owners[slot], slot)._replace(pattern=pattern)
            yield hits, trials, cited, "Where both directions have one, it was shared {} times"

    def _accompanied(self, fact: Statements) -> Iterator[Counted]:
        """How often, at one end, the identity of a parallel fact goes with this one's."""
        facts, tags, (head, relation, tail) = self.facts, self._tags, fact.triples[0]
        named = ", ".join(qualifier_text(self.vocab, fact, at) for at in fact.qualifier_slots(0))
        for near, far, nears, fars, side in (
            (head, tail, facts.heads, facts.tails, "from"),
            (tail, head, facts.tails, facts.heads, "to"),
        ):
            rows = self._at(near, nears, relation)
            served = fars[rows[tags[rows] == self.identity.tags(fact)]]
            for row in rows[fars[rows] == far][:20]:
                others = np.setdiff1d(fars[rows[tags[rows] == tags[row]]], far)
                sentence = f"Of the others like it {side} {self.vocab.distinct_names[near]}, "
                sentence = f"{_literal(sentence)}{{}} have a parallel with {_literal(named)}"
                yield int(among(others, served).sum()), len(others), self._cite(row), sentence


def _literal(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
