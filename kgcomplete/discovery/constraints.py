"""What the graph's own shape rules out."""

import numpy as np

from kgcomplete.data import terms
from kgcomplete.data.arrays import Hashes, Ints, Mask, mix, rank_within
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.data.vocabulary import ABSENT
from kgcomplete.learn.split import TWIN_SHARE, Twins

_SINGLE = 0.98
"""A role is single-valued if this share of its holders have one value: real graphs hold errors."""


class Constraints:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        vocabulary, facts = snapshot.vocabulary, snapshot.facts
        self.twins = Twins.of(facts, vocabulary.n_predicates)
        self._loops = np.unique(facts.relations[facts.heads == facts.tails])
        self._fillers = np.unique(mix(facts.roles, facts.entities))
        ambiguous = np.fromiter(map(terms.is_ambiguous, vocabulary.terms), bool)
        self._usable = (vocabulary.label_set_of != ABSENT) & ~ambiguous

        # A node fits a role if it has a label set seen there, or every label that all those share.
        nodes = ~vocabulary.is_value[facts.entities]
        self._fits = np.zeros((vocabulary.n_roles, len(vocabulary.label_sets)), bool)
        self._fits[facts.roles[nodes], vocabulary.label_set_of[facts.entities[nodes]]] = True
        sets = [set(labels) for labels in vocabulary.label_sets]
        for role in np.flatnonzero(self._fits.any(1)):
            if shared := set.intersection(*(sets[at] for at in np.flatnonzero(self._fits[role]))):
                self._fits[role] |= [shared <= labels for labels in sets]

        holders = self._holders(facts)
        _, distinct = np.unique(mix(holders, facts.entities), return_index=True)
        self._filled, first, values = np.unique(
            holders[distinct], return_index=True, return_counts=True
        )
        roles = facts.roles[distinct][first]
        alone = np.bincount(roles[values == 1], minlength=vocabulary.n_roles)
        self.single = alone >= _SINGLE * np.bincount(roles, minlength=vocabulary.n_roles)

    @staticmethod
    def _holders(statements: Statements) -> Hashes:
        """For each slot, a key for its role on what holds it: the other end, or the statement."""
        whole = statements.content_keys()[statements.owners]
        other = np.zeros(len(whole), np.uint64)
        other[statements.starts], other[statements.starts + 1] = statements.tails, statements.heads
        return mix(statements.roles, np.where(statements.is_qualifier, whole, other))

    @staticmethod
    def places(statements: Statements) -> tuple[Ints, Hashes]:
        """The roles and keys of the two slots that a triple fills, or twice a last qualifier's."""
        slots = np.column_stack([statements.starts, statements.offsets[1:] - 1])
        slots[statements.sizes > 2, 0] = slots[statements.sizes > 2, 1]
        roles, entities = statements.roles[slots], statements.entities[slots]
        rest = statements.content_keys()[:, None] - mix(roles, entities)
        return roles, mix(
            roles,
            np.where(statements.is_qualifier[slots], rest, entities[:, ::-1].astype(np.uint64)),
        )

    def vacant(self, statements: Statements) -> Mask:
        """Whether each of those places has no value in the graph yet."""
        return ~np.isin(self.places(statements)[1], self._filled)

    def fit(self, roles: Ints, entities: Ints) -> Mask:
        """Whether entities can play roles. A plain value must have been seen under that key."""
        vocabulary = self.snapshot.vocabulary
        labelled: Mask = self._fits[roles, vocabulary.label_set_of[entities]]
        values = vocabulary.is_value[entities]
        labelled[values] = np.isin(mix(roles[values], entities[values]), self._fillers)
        labelled &= self._usable[entities]
        return labelled

    def allow_facts(self, triples: Statements) -> Mask:
        """Whether each triple is new, fits the graph's shape and was not ruled on."""
        snapshot = self.snapshot
        verdicts = Statements.concat(
            [snapshot.negated, snapshot.decided.take(snapshot.decided.sizes == 2)]
        )
        taken = [part.triple_keys() for part in (snapshot.facts, verdicts, self.mirrors(verdicts))]
        full = self.single[triples.roles] & ~self.vacant(triples).ravel()
        return np.asarray(
            (self.fit(triples.roles, triples.entities) & ~full).reshape(-1, 2).all(1)
            & ((triples.heads != triples.tails) | np.isin(triples.relations, self._loops))
            & ~np.isin(triples.triple_keys(), np.concatenate(taken))
        )

    def allow_qualifiers(self, statements: Statements) -> Mask:
        """Whether each statement can take its last qualifier."""
        last = statements.offsets[1:] - 1
        roles, values = statements.roles[last], statements.entities[last]
        taken = [part.qualifier_keys() for part in (self.snapshot.facts, self.snapshot.decided)]
        return np.asarray(
            self.fit(roles, values)
            & self._usable[statements.heads]
            & self._usable[statements.tails]
            & (~self.single[roles] | self.vacant(statements)[:, 0])
            & ~np.isin(statements.qualifier_keys()[last], np.concatenate(taken))
        )

    def compatible(self, statements: Statements) -> Ints:
        """The rows that no earlier one repeats, or takes a single-valued place from."""
        qualifier = statements.qualifier_keys()[statements.offsets[1:] - 1]
        says = np.where(statements.sizes > 2, qualifier, self._pair_keys(statements))
        roles, places = self.places(statements)
        kept = np.arange(len(statements))
        for keys in (says, *np.where(self.single[roles], places, says[:, None]).T):
            kept = kept[rank_within(keys[kept]) == 0]
        return kept

    def mirrors(self, statements: Statements) -> Statements:
        """The twin that each triple implies, where its relation has one."""
        twinned = self.twins.share[statements.relations] >= TWIN_SHARE
        heads, relations, tails = statements.triples[twinned].T
        flip = self.twins.reversed[relations]
        ends = np.where(flip, tails, heads), np.where(flip, heads, tails)
        return Statements.build(np.column_stack([ends[0], self.twins.relation[relations], ends[1]]))

    def _pair_keys(self, triples: Statements) -> Hashes:
        """Equal for triples that say the same: either direction, or a relation and its twin."""
        twins, own = self.twins, np.arange(len(self.twins.share))
        family = np.where(twins.mutual(), np.minimum(own, twins.relation), own)[triples.relations]
        heads, tails = triples.heads, triples.tails
        return mix(family, np.minimum(heads, tails), np.maximum(heads, tails))
