"""New nodes: those with something to say and no relationship yet, among nodes that have several.

No missing share explains them, so their gaps have a chance of their own, and a test of their own.
"""

from dataclasses import replace

import numpy as np

from kgcomplete.data.arrays import Floats, Ints, Mask, among, coin
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.suggesting.gaps.census import LIKELY
from kgcomplete.suggesting.holdout import HIDDEN, Holdout
from kgcomplete.suggesting.kinds import Fact

_DUE = 0.9  # The prior chance that such a node is yet to be linked, and not retired or a stray.
_WORTH_A_TEST = 10  # So many new nodes. The test takes facts from the rest of the backtest.
_HUBS = 0.95  # The quantile of degree above which no new node is likely to lie.


def _degrees(snapshot: Snapshot) -> Ints:
    stated = snapshot.facts.entities[~snapshot.is_given[snapshot.facts.owners]]
    return np.bincount(stated, minlength=snapshot.vocabulary.n_entities)


def newness(snapshot: Snapshot) -> Floats:
    """For each entity, the chance that it is a new node.

    Where many nodes of a label have just one relationship, or none, having none is natural.
    """
    vocab, contents, degrees = snapshot.vocabulary, snapshot.contents, _degrees(snapshot)
    holders = [contents.texts.holders[contents.texts.are("name", "words")]]
    holders += [each.holders for each in contents.vectors]
    is_bare = (degrees == 0) & among(vocab.entity_hashes, np.concatenate(holders))
    sets = vocab.label_set_of + 1
    several, linked, bare = (np.bincount(sets, x) for x in (degrees > 1, degrees > 0, is_bare))
    chances = _DUE * several / np.maximum(linked, 1) * (bare < linked)
    return np.asarray(is_bare * np.where(chances >= LIKELY, chances, 0)[sets])


def are_many(snapshot: Snapshot) -> bool:
    return bool(np.count_nonzero(newness(snapshot)) >= _WORTH_A_TEST)


def hide_nodes(holdout: Holdout, whole: Snapshot, purpose: str) -> tuple[Holdout, Mask]:
    """Make some nodes look like the graph's new ones, if it has many. Also returns which."""
    vocab, degrees = whole.vocabulary, _degrees(whole)
    is_hidden = np.zeros(vocab.n_entities, bool)
    if not are_many(whole):
        return holdout, is_hidden
    for label_set, count in enumerate(np.bincount(vocab.label_set_of[newness(whole) > 0])):
        own = np.flatnonzero((vocab.label_set_of == label_set) & (degrees > 0))
        if count:
            own = own[degrees[own] <= np.quantile(degrees[own], _HUBS)]
            drawn = own[np.argsort(coin(vocab.entity_hashes[own], f"{purpose} new nodes"))]
            is_hidden[drawn[: min(max(count, _WORTH_A_TEST), int(HIDDEN * len(own)))]] = True
    visible, facts = holdout.visible, holdout.visible.facts
    is_taken = facts.mention(is_hidden[facts.entities]) & ~visible.is_given
    hidden = holdout.hidden | {Fact: facts.concat([holdout.hidden[Fact], facts.take(is_taken)])}
    return replace(
        holdout, visible=visible.with_facts(facts.take(~is_taken)), hidden=hidden
    ), is_hidden
