"""Which statements to hide. A draw follows from a stable hash, never from the order of rows.

Twins are statements that repeat one another: both directions of a symmetric relation, a relation
and its inverse, or two relations that always come together. Hiding one and leaving the other
would make any model look good, so twins share a draw. But a graph that lacks some mirrors can be
mended, so as many twins are drawn alone as the mirrors that the graph lacks suggest.
"""

from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from kgcomplete.data.arrays import Floats, Hashes, Ints, Mask, among, coin, distinct, mix
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.data.suggestions import Kind

TWIN_SHARE = 0.5
_MOST_INFERRED = 0.3


@dataclass(frozen=True)
class Twins:
    """For each predicate: the relation that most often repeats it, which way round, how often."""

    relation: Ints
    reversed: Mask
    share: Floats
    size: Ints
    """How many triples the predicate has."""

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Twins":
        if snapshot not in _COUNTED:
            _COUNTED[snapshot] = cls._counted(snapshot)
        return _COUNTED[snapshot]

    def as_declared(self, snapshot: Snapshot) -> "Twins":
        """With the user's word on which relations are symmetric."""
        twins = Twins(self.relation.copy(), self.reversed.copy(), self.share.copy(), self.size)
        for name, is_symmetric in snapshot.schema.symmetric.items():
            for own in snapshot.vocabulary.numbers_of([name]):
                if is_symmetric or twins.relation[own] == own:
                    twins.relation[own], twins.reversed[own] = own, True
                    twins.share[own] = is_symmetric
        return twins

    @classmethod
    def _counted(cls, snapshot: Snapshot) -> "Twins":
        facts, n_predicates = snapshot.facts, snapshot.vocabulary.n_predicates
        _, rows = np.unique(snapshot.identity.keys(facts), return_index=True)
        rows = rows[(facts.heads[rows] != facts.tails[rows]) & ~snapshot.is_given[rows]]
        counts, tags = (
            np.bincount(facts.relations[rows], minlength=n_predicates),
            snapshot.identity.tags(facts),
        )
        # Only a pair of nodes that is linked twice can hold twins.
        pairs = _pair_keys(facts, tags)[rows]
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

    def mutual(self, least: float = TWIN_SHARE) -> Mask:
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


_COUNTED = WeakKeyDictionary[Snapshot, Twins]()


def draws(
    snapshot: Snapshot, missing_share: float | Floats, purpose: str, alone: Hashes | None = None
) -> Floats:
    """A number in [0, 1) for each fact, or 1 for one that is given: hide those below a share.

    A fact that is drawn alone follows its identity, or its hash in `alone`.
    """
    vocabulary, facts = snapshot.vocabulary, snapshot.facts
    heads, tails = vocabulary.entity_hashes[facts.heads], vocabulary.entity_hashes[facts.tails]
    tags = facts.piecewise(lambda rows: snapshot.identity.tags(rows, vocabulary.slot_hashes(rows)))
    pairs = mix(np.minimum(heads, tails), np.maximum(heads, tails)) + tags
    lacking = 1 - Twins.of(snapshot).share
    is_alone = coin(pairs, "alone") < (lacking / missing_share)[facts.relations]
    own = vocabulary.triple_hashes(facts) + tags if alone is None else alone
    return np.where(snapshot.is_given, 1, coin(np.where(is_alone, own, pairs), purpose))


def qualifier_draws(snapshot: Snapshot, purpose: str) -> Floats:
    """A number in [0, 1) for each slot, shared by a qualifier's copies on statements alike."""
    vocabulary = snapshot.vocabulary

    def of_slots(facts: Statements) -> Floats:
        identities = (vocabulary.triple_hashes(facts) + facts.all_places)[facts.owners]
        return coin(mix(identities, vocabulary.slot_hashes(facts)), purpose)

    return snapshot.facts.piecewise(of_slots)


def unlinked(hidden: Statements, visible: Snapshot) -> Mask:
    """The hidden statements whose two ends no visible statement joins, so no twin gives away."""
    ours, theirs = (_pair_keys(s, visible.identity.tags(s)) for s in (hidden, visible.facts))
    return ~among(ours, theirs)


def _pair_keys(facts: Statements, tags: Hashes) -> Hashes:
    return mix(np.minimum(facts.heads, facts.tails), np.maximum(facts.heads, facts.tails)) + tags


def _lacking(snapshot: Snapshot) -> Floats:
    """For each slot: 1, or for an identifying qualifier the share of its relation that lacks it."""
    facts = snapshot.facts
    slots = np.flatnonzero(snapshot.identity.marks(facts) & facts.is_qualifier)
    relations, shares = facts.relations[facts.owners[slots]], np.ones(len(facts.roles))
    _, kind, counts = np.unique(
        mix(relations, facts.roles[slots]), return_inverse=True, return_counts=True
    )
    shares[slots] = 1 - counts[kind] / np.bincount(facts.relations)[relations]
    return shares


@dataclass(frozen=True)
class Withheld:
    """A graph with some of its truth taken out."""

    visible: Snapshot
    facts: Statements
    qualifiers: Statements
    """For each qualifier taken off a visible statement: that statement with it put back, last."""
    singly: Statements = field(default_factory=lambda: Statements.build(()))
    """Taken out one by one, of relations in which some intermediate node lacks an end."""

    @classmethod
    def of(cls, snapshot: Snapshot, facts: Mask, qualifiers: Mask) -> "Withheld":
        """Take out the marked facts, and the qualifiers in the marked slots of the others."""
        whole = snapshot.facts
        slots = qualifiers & whole.is_qualifier & ~facts[whole.owners]
        bare = whole.without_qualifiers(slots)
        restored = bare.take(whole.owners[slots]).with_qualifier(
            whole.roles[slots] // 3, whole.entities[slots]
        )
        return cls(snapshot.with_facts(bare.take(~facts)), whole.take(facts), restored)

    @classmethod
    def drawn(
        cls, snapshot: Snapshot, share: float, missing_share: float | Floats, purpose: str
    ) -> "Withheld":
        """Take out a share of the facts, and the same share of the other facts' qualifiers.

        An identifying qualifier is taken out no more often than the graph lacks it.
        """
        facts = draws(snapshot, missing_share, purpose) < share
        shares = np.minimum(_lacking(snapshot), share)
        withheld = cls.of(snapshot, facts, qualifier_draws(snapshot, purpose) < shares)
        visible, rest = withheld.visible, withheld.visible.facts
        unfinished = np.union1d(snapshot.headless.relations, snapshot.tailless.relations)
        if not len(unfinished):
            return withheld
        draw = coin(visible.vocabulary.content_hashes(rest) + rest.all_places, f"{purpose} ends")
        singly = among(rest.relations, unfinished) & (draw < share)
        # They are true, yet not among the hidden facts, so they must not count as misses.
        ruled = Statements.concat([visible.negated, visible.identity.of(rest.take(singly))])
        visible = replace(visible, facts=rest.take(~singly), negated=ruled)
        return replace(withheld, visible=visible, singly=rest.take(singly))

    def confirms(self, statements: Statements, kind: Kind) -> Mask:
        """Whether each statement is a withheld fact, or its last qualifier a withheld one."""
        if kind == "fact":
            keys = self.visible.identity.keys
            return among(keys(statements), keys(self.facts))
        ours, theirs = (s.content_keys() + s.all_places for s in (statements, self.qualifiers))
        return among(ours, theirs)
