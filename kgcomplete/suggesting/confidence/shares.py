"""The missing share of each relation and key, as a posterior over a grid of shares.

This is a hierarchical model. A stratum's share either follows that of the whole graph, or is its
own. How many follow, and how closely, is inferred too. So relations that agree lend each other
strength, while one that is complete cannot empty the queue of another.
"""

from typing import Any

import numpy as np
from scipy.special import expit, logit, softmax

from kgcomplete.data.arrays import Floats, Ints, Mask, rank_within

_LOG_ODDS = np.linspace(logit(0.001), logit(0.7), 80)
SHARES: Floats = expit(_LOG_ODDS)
"""The grid. Its first share stands for a complete relation."""
_NONE_MISSING = np.eye(len(SHARES))[0]

_COMPLETE = 0.35  # The prior chance that nothing is missing.
_SELDOM_ABOVE = 0.25  # The prior is even over log odds, and fades out from about this share.
_AGREEMENTS = ((0.95, 0.08), (0.75, 0.16))
"""Equally likely: the share of strata that follow the graph, and their spread in log odds."""
_MOST_FOLLOWING = 0.5
"""For strata that a loader often makes complete, however much else the graph lacks."""
_FREE, _FREE_IF_COUNTED = 0.05, 0.35
"""Of those that do not follow, the share that may lack any amount.

Within one relation, exceptions to a pattern look just like missing facts, so the others lack less
than the graph does. Counting a uniform slot tells the two apart, and there the others are complete.
"""
_VOTERS, _POSSIBLE = 8, 0.02
"""How many strata vote, by the highest share that has this part of their greatest likelihood."""
_QUANTILES = (np.arange(16) + 0.5) / 16  # Enough that confidence has no visible steps.


def _prior() -> Floats:
    incomplete = scaled(np.exp(-((SHARES / _SELDOM_ABOVE) ** 2)) * (SHARES > 0.003))
    return np.asarray((1 - _COMPLETE) * incomplete + _COMPLETE * _NONE_MISSING)


def posteriors(log_likelihoods: Floats, is_apart: Mask, is_counted: Mask, pools: Ints) -> Floats:
    """A row over `SHARES` for each stratum, from a row of evidence for each.

    Each pool has a share of its own or, as likely, the one that all the others have.
    """
    likelihoods, prior = softmax(log_likelihoods, axis=1), _prior()
    following, spreads = np.transpose(_AGREEMENTS)
    distances = (_LOG_ODDS - _LOG_ODDS[:, None]) / spreads[:, None, None]
    near, lower = softmax(-(distances**2) / 2, axis=2), scaled(np.tril(prior))

    def given_graph(is_apart: bool, is_counted: bool) -> Floats:
        """A stratum's prior, by agreement and by the graph's share."""
        follows = np.minimum(following, _MOST_FOLLOWING if is_apart else 1)[:, None, None]
        free, bound = (_FREE_IF_COUNTED, _NONE_MISSING) if is_counted else (_FREE, lower)
        return np.asarray(follows * near + (1 - follows) * (free * prior + (1 - free) * bound))

    sorts = list(zip(is_apart.tolist(), is_counted.tolist(), strict=True))
    priors = {sort: given_graph(*sort) for sort in set(sorts)}
    evidence = np.array([priors[s] @ row for s, row in zip(sorts, likelihoods, strict=True)])
    votes = np.log(evidence) * _voters(likelihoods, is_counted, pools)[:, None, None]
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


def _voters(likelihoods: Floats, is_counted: Mask, pools: Ints) -> Mask:
    """The strata that set the graph's share: those that are counted, and the most complete others.

    Most relations have exceptions that look like missing facts, and together they would outvote
    the few that have none.
    """
    is_possible = likelihoods >= _POSSIBLE * likelihoods.max(1, keepdims=True)
    order = np.argsort(np.where(is_possible, SHARES, 0).max(1), kind="stable")
    order = order[~is_counted[order]]
    votes = is_counted.copy()
    votes[order[rank_within(pools[order]) < _VOTERS]] = True
    return votes


def quantiles(posterior: Floats) -> Floats:
    """Equally likely shares that stand for a posterior, in order."""
    # Each share of the grid is the middle of its cell.
    half_step = (_LOG_ODDS[1] - _LOG_ODDS[0]) / 2
    edges = np.append(_LOG_ODDS - half_step, _LOG_ODDS[-1] + half_step)
    return np.asarray(expit(np.interp(_QUANTILES, np.append(0, np.cumsum(posterior)), edges)))


def scaled(weights: Any) -> Floats:
    """So that each row adds up to 1."""
    return np.asarray(weights / weights.sum(-1, keepdims=True))
