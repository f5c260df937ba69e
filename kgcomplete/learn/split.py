"""The one splitter. Whatever hides statements, to learn from them or to test on them, is given it.

A draw follows from a stable hash, never from the order of rows. A fact and its inverse share a
draw, since hiding just one would leak the answer. But a graph that lacks some inverses can be
mended, so pairs are split as often as the inverses that the graph lacks suggest.
"""

from dataclasses import dataclass

import numpy as np

from kgcomplete.config.settings import MISSING_SHARE
from kgcomplete.data.arrays import Floats, Ints, Mask, among, coin, mix
from kgcomplete.data.redundancy import Redundancy, pair_keys
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements


@dataclass(frozen=True)
class Splitter:
    """Takes the share of facts that the graph is supposed to lack.

    Each `purpose` gives draws that are independent of those for any other.
    """

    missing_share: float = MISSING_SHARE

    def draw_facts(self, snapshot: Snapshot, purpose: str, by_content: bool = False) -> Floats:
        """A number in [0, 1) for each fact, or 1 for one that is given: hide those below a share.

        Facts of one identity share a draw. `by_content`, their other qualifiers set them apart.
        """
        vocab, facts = snapshot.vocabulary, snapshot.facts
        heads, tails = vocab.entity_hashes[facts.heads], vocab.entity_hashes[facts.tails]
        tags = facts.piecewise(lambda rows: snapshot.identity.tags(rows, vocab.slot_hashes(rows)))
        pairs = mix(np.minimum(heads, tails), np.maximum(heads, tails)) + tags
        is_alone = coin(pairs, "alone") < self.chances_alone(snapshot)[facts.relations]
        own = vocab.content_hashes(facts) if by_content else vocab.triple_hashes(facts) + tags
        return np.where(snapshot.is_given, 1, coin(np.where(is_alone, own, pairs), purpose))

    def chances_alone(self, snapshot: Snapshot) -> Floats:
        """For each relation: how often a fact is drawn apart from its inverse. It may pass 1."""
        return (1 - Redundancy.of(snapshot).share) / self.missing_share

    def draw_slots(self, snapshot: Snapshot, purpose: str) -> Floats:
        """The same for each slot. A qualifier's copies on statements alike share a draw."""
        vocab = snapshot.vocabulary

        def of_slots(facts: Statements) -> Floats:
            identities = (vocab.triple_hashes(facts) + facts.all_places)[facts.owners]
            return coin(mix(identities, vocab.slot_hashes(facts)), purpose)

        return snapshot.facts.piecewise(of_slots)

    def draw_rows(self, snapshot: Snapshot, purpose: str) -> Floats:
        """The same for each fact by itself, whatever its inverse or its parallels draw."""
        facts = snapshot.facts
        return coin(snapshot.vocabulary.content_hashes(facts) + facts.all_places, purpose)


def folds_of(draws: Floats, count: int) -> Ints:
    """Each draw's fold, from 0 up to `count`. What is never hidden gets `count` itself."""
    return (draws * count).astype(np.int64)


def unlinked(hidden: Statements, visible: Snapshot) -> Mask:
    """The hidden statements whose two ends no visible statement joins, so no inverse gives away."""
    ours, theirs = (pair_keys(s, visible.identity.tags(s)) for s in (hidden, visible.facts))
    return ~among(ours, theirs)
