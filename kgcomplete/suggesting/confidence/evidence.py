"""What a graph can say of its missing share: a likelihood over `SHARES`, from each of two sources.

One is the backtest's best candidates. The other is the number of holders with an empty slot.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit, xlog1py, xlogy

from kgcomplete.data.arrays import Floats, Ints, Mask
from kgcomplete.suggesting.confidence.shares import SHARES, scaled

ODDS = SHARES / (1 - SHARES)
"""Missing examples for each one that the graph has."""

_DEPTHS = (48 * 1.5 ** np.arange(18)).astype(int)
"""Where a list is cut into stretches. With a shorter first one, luck would lower the share."""
_SHORTFALLS = np.append(0, np.geomspace(0.015, 8, 90))
"""The grid for minus the log of the chance that a candidate is true. 0 is an exact pattern."""
_NEARLY = 0.04  # The mean shortfall of a pattern that is nearly exact.
_FAR = 4  # Any other shortfall is equally likely, up to about this: one true in fifty.
_LEVEL, _RISE = 0.82, 0.4
"""From one stretch to the next: the chance that the shortfall stays, and else its mean rise."""
_LEVEL_IF_EXACT, _RISE_IF_EXACT = 0.95, 2.0  # An exact pattern holds on, and then ends abruptly.

_MOST_EMPTY = 200
"""A larger count is scaled down to this, since no real loss is as even as a coin's."""
_UNNEEDED = expit(np.append(-np.inf, np.linspace(-7, 4, 220)))
"""The grid for the share of a slot's holders that are rightly without it."""
_REQUIRED, _REQUIRED_IF_UNIFORM = 0.1, 0.5  # The prior chances that none is.
_SELDOM = 0.01  # Of optional uniform slots: those that only a few holders may be without.
_EXCEPTIONS = 0.5  # Expected in any slot, such as the one employee who has no manager.


class Ceiling(NamedTuple):
    """What a backtest's list shows, for each share.

    Attributes:
        exactness: The chance that all candidates are true, down to each of the `depths`.
    """

    log_likelihood: Floats
    exactness: Floats
    depths: Ints


@cache
def _chain(nearly_exact: float, exact: float) -> tuple[Floats, Floats]:
    """The prior of a list's shortfall: at its top, and from one stretch to the next."""
    is_exact, rises = _SHORTFALLS == 0, _SHORTFALLS - _SHORTFALLS[:, None]
    widths = np.gradient(_SHORTFALLS) * ~is_exact
    nearly = scaled(widths * np.exp(-_SHORTFALLS / _NEARLY))
    any_other = scaled(widths * expit(_FAR - _SHORTFALLS))
    inexact = nearly_exact * nearly + (1 - nearly_exact) * any_other
    rise = np.where(is_exact, _RISE_IF_EXACT, _RISE)[:, None]
    rising = scaled(widths * np.exp(-np.abs(rises) / rise) * (rises >= 0))
    level = np.where(is_exact, _LEVEL_IF_EXACT, _LEVEL)[:, None]
    steps = level * np.eye(len(rises)) + (1 - level) * rising
    return exact * is_exact + (1 - exact) * inexact, steps


def from_hits(hits: Mask, hidden_share: float, nearly_exact: float, exact: float = 0) -> Ceiling:
    """Read a backtest's list, best first, as a hidden Markov chain, by forward-backward.

    A true candidate is either hidden or really missing, so the missing share puts a ceiling on the
    hit rate. Down the list, the rate can only fall further short of that. So a high rate proves a
    low share. A low one may mean only that the relation is hard, unless it stays level over ever
    stronger evidence, or other relations stop at the same level.

    The last two are the prior chances that the top of the list has few exceptions, or none.
    """
    chance = np.exp(-_SHORTFALLS) / (1 + ODDS[:, None] / hidden_share)
    cuts, (before, steps) = _DEPTHS[len(hits) > _DEPTHS], _chain(nearly_exact, exact)
    total, fits, forwards = np.zeros(len(SHARES)), [], []
    for stretch in np.split(hits, cuts):
        fit = stretch.sum() * np.log(chance) + (~stretch).sum() * np.log1p(-chance)
        fits.append(np.exp(fit - fit.max(1, keepdims=True)) + 1e-100)
        forwards.append(scaled(joint := before * fits[-1] + 1e-250))
        total += fit.max(1) + np.log(joint.sum(1))
        before = forwards[-1] @ steps
    after: Floats = np.ones_like(chance)
    exactness = []
    for fit, forward in zip(fits[::-1], forwards[::-1], strict=True):
        exactness.append(scaled(forward * after + 1e-300)[:, 0])
        after = scaled((fit * after) @ steps.T + 1e-300)
    return Ceiling(total, np.column_stack(exactness[::-1]), np.append(cuts, len(hits)))


def _unneeded_prior(is_uniform: bool) -> Floats:
    """A uniform slot that nearly all have is seldom optional. Any other is, on any scale."""
    is_none = _UNNEEDED == 0
    any_scale = scaled((1 - _UNNEEDED) * ~is_none)
    if not is_uniform:
        return np.asarray(_REQUIRED * is_none + (1 - _REQUIRED) * any_scale)
    optional = (1 - _SELDOM) * scaled(any_scale * _UNNEEDED**4) + _SELDOM * any_scale
    return np.asarray(_REQUIRED_IF_UNIFORM * is_none + (1 - _REQUIRED_IF_UNIFORM) * optional)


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
