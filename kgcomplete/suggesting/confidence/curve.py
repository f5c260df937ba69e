"""From the chance that a candidate is true as the classifier claims it, to what that proved to be.

A claim is a chance of a hit over the ceiling that the missing share allows, so by luck it can pass
1. The true log odds are a linear function of it, with a further correction for each stratum. All
weights have normal priors, and what stays uncertain about them draws the chance toward a half.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from kgcomplete.data.arrays import Floats, Ints, Mask, runs

_AS_CLAIMED = np.array([-1.15, 0.6, 3.15])
"""Weights for the `_shared_terms` that leave a claim about as it is, and bend it below 1."""
_SHARED_DEVIATIONS, _OWN_DEVIATIONS = np.array([1, 0.5, 3]), np.array([0.4, 2])
"""Of the priors. They were chosen on development splits."""
_LEAST_CLAIM, _MOST_CLAIM = 0.02, 1.3  # Below, no queue is reached. Above, it is all luck.


class _Weights(NamedTuple):
    """A posterior, by Laplace's approximation."""

    mean: Floats
    covariance: Floats

    def variance(self, terms: Floats) -> Floats:
        return np.asarray(np.sum(terms @ self.covariance * terms, axis=-1))


class Curve:
    def __init__(self, chances: Floats, hits: Mask, ceilings: Floats, strata: Ints) -> None:
        """From a backtest's list. A true candidate is a hit with the chance in `ceilings`."""
        used = np.flatnonzero(chances > _LEAST_CLAIM * ceilings)
        claims, hits, ceilings = chances[used] / ceilings[used], hits[used], ceilings[used]
        terms = _shared_terms(claims)
        moved = _fit(terms, terms @ _AS_CLAIMED, hits, ceilings, _SHARED_DEVIATIONS)
        self._shared = moved._replace(mean=moved.mean + _AS_CLAIMED)
        odds = terms @ self._shared.mean
        self._own = {
            stratum: _fit(_own_terms(claims[at]), odds[at], hits[at], ceilings[at], _OWN_DEVIATIONS)
            for stratum, at in runs(strata[used])
        }

    def of(self, claims: Floats, strata: Ints) -> Floats:
        """For a row of claims in each stratum."""
        terms = _shared_terms(claims)
        # A stratum's own correction makes up for about half of the shared weights' error.
        odds, variance = terms @ self._shared.mean, self._shared.variance(terms) / 2
        untested = _Weights(np.zeros(len(_OWN_DEVIATIONS)), np.diag(_OWN_DEVIATIONS**2))
        for stratum, at in runs(strata):
            own, terms = self._own.get(stratum, untested), _own_terms(claims[at])
            odds[at] += terms @ own.mean
            variance[at] += own.variance(terms)
        return np.asarray(expit(odds / np.sqrt(1 + np.pi * variance / 8)))  # MacKay's formula.


def _shared_terms(claims: Floats) -> Floats:
    terms = np.ones_like(claims), np.log(claims + 1e-6), np.minimum(claims, _MOST_CLAIM)
    return np.stack(terms, axis=-1)


def _own_terms(claims: Floats) -> Floats:
    """A shift that spares the hopeless candidates, and a slope for those likelier than not."""
    return np.stack([np.minimum(2 * claims, 1), claims.clip(0.5, _MOST_CLAIM) - 0.5], axis=-1)


def _fit(terms: Floats, odds: Floats, hits: Mask, ceilings: Floats, deviations: Floats) -> _Weights:
    """What to add to the log odds of being true, when only some of the true are seen as hits."""

    def loss(weights: Floats) -> tuple[float, Floats]:
        moved = odds + terms @ weights
        true = expit(moved)
        hit = ceilings * true
        fit = np.where(hits, log_expit(moved), np.log1p(-hit)).sum()
        slope = (1 - true) * np.where(hits, 1, -hit / (1 - hit)) @ terms
        return np.sum((weights / deviations) ** 2) / 2 - fit, weights / deviations**2 - slope

    mean = minimize(loss, np.zeros(len(deviations)), jac=True, method="L-BFGS-B").x
    true = expit(odds + terms @ mean)
    information = ceilings * true * (1 - true) ** 2 / (1 - ceilings * true)
    return _Weights(mean, np.linalg.inv(terms.T * information @ terms + np.diag(deviations**-2.0)))
