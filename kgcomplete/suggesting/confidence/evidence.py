"""What a graph can say of its missing share: a likelihood over `SHARES`, from each of two sources.

One is the backtest's best candidates. The other is the number of holders with an empty slot.
"""

from functools import cache

import numpy as np
from scipy.special import expit, xlog1py, xlogy

from kgcomplete.data.arrays import Floats, Ints, Mask
from kgcomplete.suggesting.confidence.shares import SHARES, scaled

ODDS = SHARES / (1 - SHARES)
"""Missing examples for each one that the graph has."""

_DEPTHS = 16 * 2 ** np.arange(12)  # Each stretch of a list is as long as all before it.
_SHORTFALLS = np.arange(0, 8, 0.04)
"""The grid for minus the log of the chance that a candidate is true: 0 is certain."""
_SURE, _NEARLY = 0.15, 0.1
"""The prior chance that the top of a list is nearly certain, and its mean shortfall if so."""
_LEVEL, _LEVEL_IF_SURE, _RISE = 0.3, 0.6, 0.5
"""From one stretch to the next: the chances that the shortfall stays, and else its mean rise."""

_MOST_EMPTY = 200
"""A larger count is scaled down to this, since no real loss is as even as a coin's."""
_UNNEEDED = expit(np.append(-np.inf, np.linspace(-7, 4, 220)))
"""The grid for the share of a slot's holders that are rightly without it."""
_REQUIRED, _REQUIRED_IF_UNIFORM = 0.2, 0.5  # The prior chances that none is.
_EXCEPTIONS = 0.5  # Expected in any slot, such as the one employee who has no manager.


@cache
def _chain() -> tuple[Floats, Floats]:
    """The prior of a list's shortfall: at its top, and from one stretch to the next."""
    nearly, rises = np.exp(-_SHORTFALLS / _NEARLY), _SHORTFALLS - _SHORTFALLS[:, None]
    rising = np.exp(-np.abs(rises) / _RISE) * (rises >= 0)
    level = _LEVEL + (_LEVEL_IF_SURE - _LEVEL) * nearly[:, None]
    steps = level * np.eye(len(rises)) + (1 - level) * scaled(rising)
    return _SURE * scaled(nearly) + (1 - _SURE) / len(nearly), steps


def from_hits(hits: Mask, hidden_share: float) -> Floats:
    """The log likelihood of a backtest's list, best first, by the forward algorithm.

    A true candidate is either hidden or really missing, so the missing share puts a ceiling on the
    hit rate. Down the list, the rate can only fall further short of that. So a high rate proves a
    low share. A low one may mean only that the relation is hard, unless it stays level over ever
    stronger evidence, or other relations stop at the same level.
    """
    chance = np.exp(-_SHORTFALLS) / (1 + ODDS[:, None] / hidden_share)
    (forward, steps), total = _chain(), np.zeros(len(SHARES))
    for stretch in np.split(hits, _DEPTHS[len(hits) > _DEPTHS]):
        fit = xlogy(stretch.sum(), chance) + xlog1py((~stretch).sum(), -chance)
        forward = forward * np.exp(fit - fit.max(1, keepdims=True)) + 1e-200
        total += fit.max(1) + np.log(forward.sum(1))
        forward = scaled(forward) @ steps
    return total


def _unneeded_prior(is_uniform: bool) -> Floats:
    """A uniform slot that nearly all have is seldom optional. Any other is, on any scale."""
    density = _UNNEEDED ** (4 if is_uniform else 0) * (1 - _UNNEEDED) * (_UNNEEDED > 0)
    required = _REQUIRED_IF_UNIFORM if is_uniform else _REQUIRED
    return np.asarray(required * (_UNNEEDED == 0) + (1 - required) * scaled(density))


def from_counts(sizes: Ints, is_uniform: bool) -> tuple[Floats, Floats]:
    """For each share: the log likelihood of so many empty slots, and the part of them that is lost.

    `sizes` has how many holders have no value, one, two and so on.
    """
    empty, having = int(sizes[0]), int(sizes[1:].sum())
    # Good and Toulmin's estimate of the holders that lost every value, from those that kept some.
    # Its series holds up to odds of 1, and is continued in a straight line.
    series = -((-np.minimum(ODDS, 1)[:, None]) ** np.arange(1, len(sizes))) @ sizes[1:]
    lost = np.maximum.accumulate(np.maximum(series, 0)) * np.maximum(ODDS, 1) + SHARES / 100
    lost[0] = 1e-9  # The first share stands for none.
    emptied = (1 - _UNNEEDED) * (lost / (lost + max(having, 1)))[:, None]
    chance, scale = emptied + _UNNEEDED, min(1, _MOST_EMPTY / max(empty, 1))
    fit = scale * (xlogy(empty, chance) + xlog1py(having, -chance))
    weights = np.exp(fit - fit.max()) * _unneeded_prior(is_uniform) + 1e-15
    return np.log(weights.sum(1)), np.sum(scaled(weights) * emptied / chance, axis=1)


def less_exceptions(empty: int) -> float:
    """The share of a slot's gaps that are no exception to an otherwise true rule."""
    return empty / (empty + _EXCEPTIONS)
