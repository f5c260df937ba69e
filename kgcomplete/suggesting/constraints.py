"""What the graph's own shape rules out. Each kind of suggestion applies the checks it needs."""

from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from kgcomplete.data import arrays, terms
from kgcomplete.data.arrays import Hashes, Ints, Mask, among, distinct, find, mix
from kgcomplete.data.redundancy import REDUNDANT_SHARE, Redundancy
from kgcomplete.data.roles import HEAD, TAIL, role_of
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.data.vocabulary import ABSENT
from kgcomplete.suggesting.kinds import Kind

_SINGLE = 0.98
"""A role is single-valued if this share of its holders have one value: real graphs hold errors."""


class Constraints:
    """`single` marks the roles that take one value, and `is_usable` the entities to suggest."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self._sorted = snapshot, WeakKeyDictionary[Statements, Hashes]()
        vocabulary, facts = snapshot.vocabulary, snapshot.facts
        self.redundancy = Redundancy.of(snapshot).as_declared(snapshot)
        merged = vocabulary.numbers_of(snapshot.schema.merged_loops)
        self._loops = np.setdiff1d(facts.relations[facts.heads == facts.tails], merged)
        ambiguous = np.fromiter(map(terms.is_ambiguous, vocabulary.terms), bool)
        self.is_usable = (vocabulary.label_set_of != ABSENT) & ~ambiguous

        # A node fits a role if it has a label set seen there, or every label that all those share.
        nodes = ~vocabulary.is_value[facts.entities]
        self._fillers = distinct(mix(facts.roles[~nodes], facts.entities[~nodes]))
        self._fitting_labels = np.zeros((vocabulary.n_roles, len(vocabulary.label_sets)), bool)
        seen = facts.roles[nodes], vocabulary.label_set_of[facts.entities[nodes]]
        self._fitting_labels[seen] = True
        sets = [set(labels) for labels in vocabulary.label_sets]
        for role in np.flatnonzero(self._fitting_labels.any(1)):
            own = (sets[at] for at in np.flatnonzero(self._fitting_labels[role]))
            if shared := set.intersection(*own):
                self._fitting_labels[role] |= [shared <= labels for labels in sets]

        holders = facts.piecewise(lambda rows: slot_keys(rows, of_whole=True))
        order = np.argsort(holders)
        holders.sort()
        first = np.flatnonzero(arrays.run_starts(holders))
        self._filled = holders[first]
        roles, values = facts.roles[order[first]], facts.entities[order]
        is_alone = np.minimum.reduceat(values, first) == np.maximum.reduceat(values, first)
        alone = np.bincount(roles[is_alone], minlength=vocabulary.n_roles)
        self.single = alone >= _SINGLE * np.bincount(roles, minlength=vocabulary.n_roles)
        for name, cardinality in snapshot.schema.cardinality.items():
            for own in vocabulary.numbers_of([name]):
                ends = [role_of(own, HEAD), role_of(own, TAIL)]
                self.single[ends] = [side == "one" for side in cardinality.split("-to-")]

    def vacancies(self, statements: Statements, slots: Ints) -> Hashes:
        """The keys of those of these slots that have no value in the graph."""
        keys = slot_keys(statements)[slots]
        return keys[find(self._filled, keys) < 0]

    def is_full(self, statements: Statements, slots: Ints) -> Mask:
        """Whether any in each row of slots takes a single value, and has one in the graph."""
        has_value = find(self._filled, slot_keys(statements)[slots]) >= 0
        return np.asarray((self.single[statements.roles[slots]] & has_value).any(1))

    def can_play(self, roles: Ints, entities: Ints) -> Mask:
        """Whether entities can play roles. A plain value must have been seen under that key."""
        vocabulary = self.snapshot.vocabulary
        labelled: Mask = self._fitting_labels[roles, vocabulary.label_set_of[entities]]
        values = vocabulary.is_value[entities]
        labelled[values] = find(self._fillers, mix(roles[values], entities[values])) >= 0
        labelled &= self.is_usable[entities]
        return labelled

    def fits(self, statements: Statements) -> Mask:
        """Whether all of each identity can play its roles, with a loop only where some exist."""
        fits = self.can_play(statements.roles, statements.entities)
        fits |= (
            self.snapshot.stands_in(statements)
            & (statements.heads != statements.tails)[statements.owners]
        )
        is_loop = (statements.heads == statements.tails) & ~among(statements.relations, self._loops)
        is_misfit = statements.mention(self.snapshot.identity.marks(statements) & ~fits)
        return np.asarray(~is_misfit & ~is_loop)

    def has(self, statements: Statements, *tables: Statements) -> Mask:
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
        return self.has(statements, self.snapshot.negated)

    def exists(self, statements: Statements) -> Mask:
        """Whether the graph has a statement of exactly each identity."""
        return find(self._keys(self.snapshot.facts), self.snapshot.identity.keys(statements)) >= 0

    def compatible(self, statements: Statements, kind: Kind) -> Ints:
        """The rows that no earlier one repeats, or takes a single-valued slot from."""
        slots, says = kind.filled_slots(statements), kind.duplicate_keys(statements, self)
        is_single, kept = self.single[statements.roles[slots]], np.arange(len(statements))
        for keys in (says, *np.where(is_single, slot_keys(statements)[slots], says[:, None]).T):
            kept = kept[arrays.rank_within(keys[kept]) == 0]
        return kept

    def inverses(self, statements: Statements) -> Statements:
        """The identity that each statement implies, where its relation has a redundant partner."""
        redundancy = self.redundancy
        is_redundant = redundancy.share[statements.relations] >= REDUNDANT_SHARE
        own = self.snapshot.identity.of(statements.take(is_redundant))
        heads, tails = _swapped(own, redundancy.is_reversed[own.relations])
        triples = np.column_stack([heads, redundancy.partner[own.relations], tails])
        return Statements.build(triples, own.qualifiers)

    @cached_property
    def implied(self) -> Statements:
        """The inverses of all the graph's facts, whether it has them or not."""
        return self.inverses(self.snapshot.facts)

    def is_implied(self, facts: Statements) -> Mask:
        return find(self._keys(self.implied), self.snapshot.identity.keys(facts)) >= 0

    def undirected_keys(self, facts: Statements) -> Hashes:
        """Equal for facts that say the same: in either direction, or under a partner relation."""
        redundancy, snapshot = self.redundancy, self.snapshot
        own = np.arange(len(redundancy.partner))
        family = np.where(redundancy.mutual(), np.minimum(own, redundancy.partner), own)
        names = (name for name, yes in snapshot.schema.symmetric.items() if not yes)
        is_directed = among(facts.relations, snapshot.vocabulary.numbers_of(names))
        ends = _swapped(facts, (facts.heads > facts.tails) & ~is_directed)
        return mix(family[facts.relations], *ends) + snapshot.identity.tags(facts)


def slot_keys(statements: Statements, of_whole: bool = False) -> Hashes:
    """For each slot, a key for its role on what holds it: the other end, or the other slots.

    `of_whole`, a qualifier is held by its whole statement, as a further one would be.
    """
    holders = statements.row_keys()[statements.owners]
    if not of_whole:
        holders -= mix(statements.roles, statements.entities)
    holders[statements.starts + HEAD] = statements.tails
    holders[statements.starts + TAIL] = statements.heads
    return mix(statements.roles, holders)


def _swapped(facts: Statements, where: Mask) -> tuple[Ints, Ints]:
    return np.where(where, facts.tails, facts.heads), np.where(where, facts.heads, facts.tails)
