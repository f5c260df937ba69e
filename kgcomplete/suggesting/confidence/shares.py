"""The missing share of each relation and key, as a posterior over a grid of shares.

This is a hierarchical model. A stratum's share either follows that of the whole graph, or is its
own. How many follow, and how closely, is inferred too. So relations that agree lend each other
strength, while one that is complete cannot empty the queue of another.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit, softmax

from kgcomplete.data.arrays import Floats, Ints, Mask, rank_within

_LOG_ODDS = np.linspace(logit(0.001), logit(0.7), 80)
SHARES: Floats = expit(_LOG_ODDS)
"""The grid. Its first share stands for a complete relation."""

_COMPLETE = 0.4  # The prior chance that nothing is missing.
_SELDOM_ABOVE = 0.25  # The prior is even over log odds, and fades out from about this share.
_AGREEMENTS = ((0.95, 0.08), (0.75, 0.16))
"""Equally likely: the share of strata that follow the graph, and their spread in log odds."""
_MOST_FOLLOWING = 0.75
"""For strata that a loader often makes complete, however much else the graph lacks."""
_FREE = 0.05
"""Of those that do not follow, the share that may lack more than the graph does.

Within one relation, exceptions to a pattern look just like missing facts. Only counting a uniform
slot tells the two apart, so all of those may.
"""
_VOTERS, _POSSIBLE = 8, 0.02
"""How many strata vote, by the highest share that has this part of their greatest likelihood."""
_QUANTILES = (np.arange(16) + 0.5) / 16  # Enough that confidence has no visible steps.


def _prior() -> Floats:
    incomplete = scaled(np.exp(-((SHARES / _SELDOM_ABOVE) ** 2)) * (SHARES > 0.003))
    return np.asarray((1 - _COMPLETE) * incomplete + _COMPLETE * np.eye(len(SHARES))[0])


class Witness(NamedTuple):
    """What is known of one stratum.

    Attributes:
        pool: Relations are pooled with each other, and so are keys.
        is_counted: Whether it is a uniform slot.
        is_apart: Whether it often lacks less than the rest of the graph.
        may_vote: Whether it has a say in the graph's share.
    """

    log_likelihood: Floats
    pool: int = 0
    is_counted: bool = False
    is_apart: bool = False
    may_vote: bool = True


def posteriors(witnesses: Sequence[Witness]) -> Floats:
    """A row over `SHARES` for each stratum.

    Each pool has a share of its own or, as likely, the one that all the others have.
    """
    log_likelihoods, pools, is_counted, _, may_vote = map(np.array, zip(*witnesses, strict=True))
    likelihoods, prior = softmax(log_likelihoods, axis=1), _prior()
    following, spreads = np.transpose(_AGREEMENTS)
    distances = (_LOG_ODDS - _LOG_ODDS[:, None]) / spreads[:, None, None]
    near, lower = softmax(-(distances**2) / 2, axis=2), scaled(np.tril(prior))

    def given_graph(is_apart: bool, is_counted: bool) -> Floats:
        """A stratum's prior, by agreement and by the graph's share."""
        follows = np.minimum(following, _MOST_FOLLOWING if is_apart else 1)[:, None, None]
        free = 1 if is_counted else _FREE
        return np.asarray(follows * near + (1 - follows) * (free * prior + (1 - free) * lower))

    sorts = [(each.is_apart or each.is_counted, each.is_counted) for each in witnesses]
    priors = {sort: given_graph(*sort) for sort in set(sorts)}
    evidence = np.array([priors[s] @ row for s, row in zip(sorts, likelihoods, strict=True)])
    votes = np.log(evidence) * _voters(likelihoods, pools, is_counted, may_vote)[:, None, None]
    found = np.empty_like(likelihoods)
    for pool in np.unique(pools):
        own = pools == pool
        others = softmax(votes[~own].sum(0) + np.log(prior + 1e-30))
        graph = votes[own].sum(0) + np.log(prior + others.sum(0) + 1e-30)
        for at in np.flatnonzero(own):
            # Its own vote is taken out of the graph's, so that its evidence counts once.
            before = np.tensordot(softmax(graph - votes[at]), priors[sorts[at]])
            found[at] = scaled(before * likelihoods[at])
    return found


def _voters(likelihoods: Floats, pools: Ints, is_counted: Mask, may_vote: Mask) -> Mask:
    """The strata that set the graph's share: the most complete ones.

    Most relations have exceptions that look like missing facts, and together they would outvote
    the few that have none. A slot that a loader may have made complete takes no other's place.
    """
    is_possible = likelihoods >= _POSSIBLE * likelihoods.max(1, keepdims=True)
    order = np.argsort(np.where(is_possible, SHARES, 0).max(1), kind="stable")
    votes = may_vote & is_counted & (likelihoods.argmax(1) == 0)
    order = order[(may_vote & ~votes)[order]]
    votes[order[rank_within(pools[order]) < _VOTERS]] = True
    return np.asarray(votes)


def quantiles(posterior: Floats) -> Floats:
    """Equally likely shares that stand for a posterior, in order."""
    # Each share of the grid is the middle of its cell.
    half_step = (_LOG_ODDS[1] - _LOG_ODDS[0]) / 2
    edges = np.append(_LOG_ODDS - half_step, _LOG_ODDS[-1] + half_step)
    return np.asarray(expit(np.interp(_QUANTILES, np.append(0, np.cumsum(posterior)), edges)))


def scaled(weights: Any) -> Floats:
    """So that each row adds up to 1."""
    return np.asarray(weights / weights.sum(-1, keepdims=True))
