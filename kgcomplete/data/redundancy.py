"""Redundant relations: symmetric ones, inverse pairs, and two that nearly always come together."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from kgcomplete.data.arrays import Floats, Hashes, Ints, Mask, among, distinct, mix
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements

REDUNDANT_SHARE = 0.5
_MOST_INFERRED = 0.3


@dataclass(frozen=True)
class Redundancy:
    """For each predicate: the relation that most often repeats it, which way round, how often."""

    relation: Ints
    reversed: Mask
    share: Floats
    size: Ints
    """How many triples the predicate has."""

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Redundancy":
        if snapshot not in _COUNTED:
            _COUNTED[snapshot] = cls._counted(snapshot)
        return _COUNTED[snapshot]

    def as_declared(self, snapshot: Snapshot) -> "Redundancy":
        """With the user's word on which relations are symmetric."""
        redundancy = Redundancy(
            self.relation.copy(), self.reversed.copy(), self.share.copy(), self.size
        )
        for name, is_symmetric in snapshot.schema.symmetric.items():
            for own in snapshot.vocabulary.numbers_of([name]):
                if is_symmetric or redundancy.relation[own] == own:
                    redundancy.relation[own], redundancy.reversed[own] = own, True
                    redundancy.share[own] = is_symmetric
        return redundancy

    @classmethod
    def _counted(cls, snapshot: Snapshot) -> "Redundancy":
        facts, n_predicates = snapshot.facts, snapshot.vocabulary.n_predicates
        _, rows = np.unique(snapshot.identity.keys(facts), return_index=True)
        rows = rows[(facts.heads[rows] != facts.tails[rows]) & ~snapshot.is_given[rows]]
        counts, tags = (
            np.bincount(facts.relations[rows], minlength=n_predicates),
            snapshot.identity.tags(facts),
        )
        # Only a pair of nodes that is linked twice can hold twins.
        pairs = pair_keys(facts, tags)[rows]
        ordered = np.sort(pairs)
        rows = rows[among(pairs, ordered[1:][ordered[1:] == ordered[:-1]])]
        (heads, relations, tails), tags = facts.take(rows).triples.T, tags[rows]
        pairs, pair = np.unique(
            np.concatenate([mix(heads, tails) + tags, mix(tails, heads) + tags]),
            return_inverse=True,
        )
        links = sparse.csr_array(
            (np.ones(len(pair)), (pair, np.concatenate([relations, relations + n_predicates]))),
            shape=(len(pairs), 2 * n_predicates),
        )
        shared = sparse.csr_array(links[:, :n_predicates].T @ links)
        shared = shared - sparse.diags_array(shared.diagonal(), shape=shared.shape)
        best = np.asarray(shared.argmax(axis=1))
        share = shared.max(axis=1).toarray().ravel() / np.maximum(counts, 1)
        return cls(best % n_predicates, best >= n_predicates, share, counts.astype(np.int64))

    def mutual(self, least: float = REDUNDANT_SHARE) -> Mask:
        """The relations that repeat their twin, and are repeated by it, at least this often."""
        strong, own = self.share >= least, np.arange(len(self.share))
        return strong & strong[self.relation] & (self.relation[self.relation] == own)  # type: ignore[no-any-return]

    def least_missing(self) -> float:
        """The share of facts that the graph lacks at the least, going by its missing mirrors.

        One relation that is often reciprocated proves nothing. But if there are several, and even
        the most complete lacks a share of its mirrors, then the graph lacks facts at that rate.
        """
        mirrored = np.flatnonzero(self.mutual(0.3) & self.reversed & (self.size >= 100))
        families = distinct(np.minimum(mirrored, self.relation[mirrored]))
        best = self.share[mirrored].max(initial=0)
        return float(min(1 - best, _MOST_INFERRED)) if len(families) >= 4 and best >= 0.6 else 0.0


_COUNTED = WeakKeyDictionary[Snapshot, Redundancy]()


def pair_keys(facts: Statements, tags: Hashes) -> Hashes:
    return mix(np.minimum(facts.heads, facts.tails), np.maximum(facts.heads, facts.tails)) + tags
