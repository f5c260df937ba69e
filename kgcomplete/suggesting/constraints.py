"""What the graph's own shape rules out."""

from weakref import WeakKeyDictionary

import numpy as np

from kgcomplete.data import terms
from kgcomplete.data.arrays import (
    Hashes,
    Ints,
    Mask,
    among,
    distinct,
    find,
    mix,
    rank_within,
    run_starts,
)
from kgcomplete.data.queries import Queries
from kgcomplete.data.redundancy import REDUNDANT_SHARE, Redundancy
from kgcomplete.data.roles import HEAD, TAIL, role_of
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.data.suggestions import Kind
from kgcomplete.data.vocabulary import ABSENT

_SINGLE = 0.98
"""A role is single-valued if this share of its holders have one value: real graphs hold errors."""


class Constraints:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self._sorted = snapshot, WeakKeyDictionary[Statements, Hashes]()
        vocabulary, facts = snapshot.vocabulary, snapshot.facts
        self.redundancy = Redundancy.of(snapshot).as_declared(snapshot)
        self._loops = distinct(facts.relations[facts.heads == facts.tails])
        ambiguous = np.fromiter(map(terms.is_ambiguous, vocabulary.terms), bool)
        self._usable = (vocabulary.label_set_of != ABSENT) & ~ambiguous

        # A node fits a role if it has a label set seen there, or every label that all those share.
        nodes = ~vocabulary.is_value[facts.entities]
        self._fillers = distinct(mix(facts.roles[~nodes], facts.entities[~nodes]))
        self._fits = np.zeros((vocabulary.n_roles, len(vocabulary.label_sets)), bool)
        self._fits[facts.roles[nodes], vocabulary.label_set_of[facts.entities[nodes]]] = True
        sets = [set(labels) for labels in vocabulary.label_sets]
        for role in np.flatnonzero(self._fits.any(1)):
            if shared := set.intersection(*(sets[at] for at in np.flatnonzero(self._fits[role]))):
                self._fits[role] |= [shared <= labels for labels in sets]

        holders = facts.piecewise(self._holders)
        order = np.argsort(holders)
        holders.sort()
        first = np.flatnonzero(run_starts(holders))
        self._filled, roles, values = (
            holders[first],
            facts.roles[order[first]],
            facts.entities[order],
        )
        is_alone = np.minimum.reduceat(values, first) == np.maximum.reduceat(values, first)
        alone = np.bincount(roles[is_alone], minlength=vocabulary.n_roles)
        self.single = alone >= _SINGLE * np.bincount(roles, minlength=vocabulary.n_roles)
        for name, cardinality in snapshot.schema.cardinality.items():
            for own in vocabulary.numbers_of([name]):
                ends = [role_of(own, HEAD), role_of(own, TAIL)]
                self.single[ends] = [side == "one" for side in cardinality.split("-to-")]

    @staticmethod
    def _holders(statements: Statements) -> Hashes:
        """For each slot, a key for its role on what holds it: the other end, or the statement."""
        whole = (statements.content_keys() + statements.all_places)[statements.owners]
        other = np.zeros(len(whole), np.uint64)
        other[statements.starts], other[statements.starts + 1] = statements.tails, statements.heads
        return mix(statements.roles, np.where(statements.is_qualifier, whole, other))

    @staticmethod
    def places(statements: Statements, kind: Kind) -> tuple[Ints, Hashes]:
        """The roles and keys of the two slots that a fact fills, or twice a last qualifier's."""
        ends = statements.starts, statements.starts + 1
        slots = np.column_stack(ends if kind == "fact" else [statements.lasts] * 2)
        roles, entities = statements.roles[slots], statements.entities[slots]
        rest = (statements.content_keys() + statements.all_places)[:, None] - mix(roles, entities)
        return roles, mix(
            roles,
            np.where(statements.is_qualifier[slots], rest, entities[:, ::-1].astype(np.uint64)),
        )

    def vacant(self, statements: Statements, kind: Kind) -> Mask:
        """Whether each of those places has no value in the graph yet."""
        return find(self._filled, self.places(statements, kind)[1]) < 0

    def fit(self, roles: Ints, entities: Ints) -> Mask:
        """Whether entities can play roles. A plain value must have been seen under that key."""
        vocabulary = self.snapshot.vocabulary
        labelled: Mask = self._fits[roles, vocabulary.label_set_of[entities]]
        values = vocabulary.is_value[entities]
        labelled[values] = find(self._fillers, mix(roles[values], entities[values])) >= 0
        labelled &= self._usable[entities]
        return labelled

    def _fitting(self, statements: Statements) -> Mask:
        fits = self.fit(statements.roles, statements.entities)
        is_loop = (statements.heads == statements.tails) & ~among(statements.relations, self._loops)
        is_misfit = statements.mention(self.snapshot.identity.marks(statements) & ~fits)
        return np.asarray(~is_misfit & ~is_loop)

    def _among(self, statements: Statements, *tables: Statements) -> Mask:
        """Whether a table has each identity. A row that names only its triple covers all."""
        wanted = np.stack([self.snapshot.identity.keys(statements), statements.triple_keys()])
        found = np.array([find(self._keys(table), wanted) >= 0 for table in tables])
        return np.asarray(found.any((0, 1)))

    def _keys(self, table: Statements) -> Hashes:
        """The sorted identities of a table's rows."""
        if table not in self._sorted:
            self._sorted[table] = np.sort(self.snapshot.identity.keys(table))
        return self._sorted[table]

    def is_negated(self, statements: Statements) -> Mask:
        return self._among(statements, self.snapshot.negated)

    def allow_facts(self, facts: Statements) -> Mask:
        """Whether each fact is new, fits the graph's shape and was not ruled on."""
        snapshot = self.snapshot
        ruled = Statements.concat([snapshot.negated, snapshot.decided_facts])
        full = self.single[self.places(facts, "fact")[0]] & ~self.vacant(facts, "fact")
        # An intermediate node that lacks an end may be this very fact.
        for end, unfinished in enumerate((snapshot.headless, snapshot.tailless)):
            others = Queries(facts, facts.starts + end).filled((facts.tails, facts.heads)[end])
            full[:, end] |= self._among(others, unfinished)
        refused = ruled.take(~self._among(ruled, snapshot.facts))
        is_taken = self._among(facts, snapshot.facts, ruled, self.mirrors(refused))
        return np.asarray(self._fitting(facts) & ~full.any(1) & ~is_taken)

    def allow_ends(self, statements: Statements) -> Mask:
        """Whether an intermediate node can take the head or tail that makes it each statement."""
        decided, keys = self.snapshot.decided_facts, self.snapshot.identity.keys
        ours, theirs = (keys(each) + each.all_places for each in (statements, decided))
        is_ruled = among(ours, theirs) | self.is_negated(statements)
        return self._fitting(statements) & ~is_ruled

    def allow_qualifiers(self, statements: Statements) -> Mask:
        """Whether each statement can take its last qualifier."""
        snapshot, last = self.snapshot, statements.lasts
        roles, values = statements.roles[last], statements.entities[last]
        taken = [
            table.piecewise(lambda rows: rows.qualifier_keys()[rows.is_qualifier])
            for table in (snapshot.facts, snapshot.decided_qualifiers)
        ]
        doubles = snapshot.identity.marks(statements)[last] & (
            find(self._keys(snapshot.facts), snapshot.identity.keys(statements)) >= 0
        )
        return np.asarray(
            self.fit(roles, values)
            & self._usable[statements.heads]
            & self._usable[statements.tails]
            & (~self.single[roles] | self.vacant(statements, "qualifier")[:, 0])
            & ~among(statements.qualifier_keys()[last], np.concatenate(taken))
            & ~doubles
        )

    def compatible(self, statements: Statements, kind: Kind) -> Ints:
        """The rows that no earlier one repeats, or takes a single-valued place from."""
        is_fact, kept = kind == "fact", np.arange(len(statements))
        says = (
            self._pair_keys(statements)
            if is_fact
            else statements.qualifier_keys()[statements.lasts]
        )
        roles, places = self.places(statements, kind)
        for keys in (says, *np.where(self.single[roles], places, says[:, None]).T):
            kept = kept[rank_within(keys[kept]) == 0]
        return kept

    def mirrors(self, statements: Statements) -> Statements:
        """The identity of the twin that each statement implies, where its relation has one."""
        redundancy = self.redundancy
        own = self.snapshot.identity.of(
            statements.take(redundancy.share[statements.relations] >= REDUNDANT_SHARE)
        )
        heads, relations, tails = own.triples.T
        flip = redundancy.reversed[relations]
        ends = np.where(flip, tails, heads), np.where(flip, heads, tails)
        triples = np.column_stack([ends[0], redundancy.relation[relations], ends[1]])
        return Statements.build(triples, own.qualifiers)

    def _pair_keys(self, facts: Statements) -> Hashes:
        """Equal for facts that say the same: either direction, or a relation and its twin."""
        redundancy, own, vocab = (
            self.redundancy,
            np.arange(len(self.redundancy.share)),
            self.snapshot.vocabulary,
        )
        family = np.where(redundancy.mutual(), np.minimum(own, redundancy.relation), own)[
            facts.relations
        ]
        directed = vocab.numbers_of(
            r for r, yes in self.snapshot.schema.symmetric.items() if not yes
        )
        flip = (facts.heads > facts.tails) & ~among(facts.relations, directed)
        ends = np.where(flip, facts.tails, facts.heads), np.where(flip, facts.heads, facts.tails)
        return mix(family, *ends) + self.snapshot.identity.tags(facts)
