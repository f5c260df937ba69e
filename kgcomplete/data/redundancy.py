"""Redundant relations: symmetric ones, inverse pairs, and two that nearly always come together."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from kgcomplete.data.arrays import Floats, Hashes, Ints, Mask, among, mix
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements

REDUNDANT_SHARE = 0.5  # From here on, a triple implies its partner's more often than not.


@dataclass(frozen=True)
class Redundancy:
    """For each predicate: the relation that most often repeats its triples, its `partner`.

    Attributes:
        is_reversed: Whether the partner runs the other way. If it is its own, it is symmetric.
        share: The share of its triples that the partner repeats.
        size: How many triples it has.
    """

    partner: Ints
    is_reversed: Mask
    share: Floats
    size: Ints

    @classmethod
    def of(cls, snapshot: Snapshot) -> Redundancy:
        if snapshot not in _COUNTED:
            _COUNTED[snapshot] = cls._counted(snapshot)
        return _COUNTED[snapshot]

    def as_declared(self, snapshot: Snapshot) -> Redundancy:
        """With the user's word on which relations are symmetric."""
        partner, is_reversed = self.partner.copy(), self.is_reversed.copy()
        share = self.share.copy()
        for name, is_symmetric in snapshot.schema.symmetric.items():
            for own in snapshot.vocabulary.numbers_of([name]):
                if is_symmetric or partner[own] == own:
                    partner[own], is_reversed[own], share[own] = own, True, is_symmetric
        return Redundancy(partner, is_reversed, share, self.size)

    @classmethod
    def _counted(cls, snapshot: Snapshot) -> Redundancy:
        facts, n_predicates = snapshot.facts, snapshot.vocabulary.n_predicates
        _, rows = np.unique(snapshot.identity.keys(facts), return_index=True)
        rows = rows[(facts.heads[rows] != facts.tails[rows]) & ~snapshot.is_given[rows]]
        counts = np.bincount(facts.relations[rows], minlength=n_predicates)
        tags = snapshot.identity.tags(facts)
        # Only a pair of nodes that is linked twice can hold a repeat.
        pairs = pair_keys(facts, tags)[rows]
        ordered = np.sort(pairs)
        rows = rows[among(pairs, ordered[1:][ordered[1:] == ordered[:-1]])]
        (heads, relations, tails), tags = facts.take(rows).triples.T, tags[rows]
        both_ways = np.concatenate([mix(heads, tails) + tags, mix(tails, heads) + tags])
        pairs, pair = np.unique(both_ways, return_inverse=True)
        directed = np.concatenate([relations, relations + n_predicates])
        shape = len(pairs), 2 * n_predicates
        links = sparse.csr_array((np.ones(len(pair)), (pair, directed)), shape=shape)
        shared = sparse.csr_array(links[:, :n_predicates].T @ links)
        shared = shared - sparse.diags_array(shared.diagonal(), shape=shared.shape)
        best = np.asarray(shared.argmax(axis=1))
        share = shared.max(axis=1).toarray().ravel() / np.maximum(counts, 1)
        return cls(best % n_predicates, best >= n_predicates, share, counts.astype(np.int64))

    def inverse_of(self, relation: int) -> int | None:
        is_usual = self.is_reversed[relation] and self.share[relation] >= REDUNDANT_SHARE
        return int(self.partner[relation]) if is_usual else None

    def mutual(self) -> Mask:
        """The relations that repeat their partner, and are repeated by it."""
        strong, own = self.share >= REDUNDANT_SHARE, np.arange(len(self.share))
        return np.asarray(strong & strong[self.partner] & (self.partner[self.partner] == own))


_COUNTED = WeakKeyDictionary[Snapshot, Redundancy]()


def pair_keys(facts: Statements, tags: Hashes) -> Hashes:
    """Equal for statements between the same two nodes, with the same identifying qualifiers."""
    return mix(np.minimum(facts.heads, facts.tails), np.maximum(facts.heads, facts.tails)) + tags
