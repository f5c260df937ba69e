"""From a backtest's hits and misses to the chance that a suggestion is true.

This is learning from positive and unlabelled examples, as in Elkan and Noto (2008).
The backtest calls a candidate a hit only if it was hidden, yet some others are true and were never
in the graph. Let rho be the number really missing over the number hidden. Then a backtest
candidate is true with chance t = P(hit) * (1 + rho).

Production differs in two ways. Of the true candidates only the really missing are left, a share
rho / (1 + rho). Of the false ones, a share v is gone too: wrong guesses at a slot that was empty
only because its value was hidden. The odds of a suggestion are those of t, with both corrections.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import betaincinv, expit, softmax

from kgcomplete.data.arrays import Floats, Ints, Mask, distinct, runs
from kgcomplete.data.roles import target_of
from kgcomplete.data.statements import Statements
from kgcomplete.learn.classifier import Classifier
from kgcomplete.learn.runtime import Runtime
from kgcomplete.suggesting.candidates import Candidates

HIDDEN = 0.1
"""The share of the graph that the backtest hides."""
MIN_HITS = 10  # Fewer say too little to fit a chance on.
_TASK = "Fitting confidence"
_MISSES_A_HIT = 3  # Only the likeliest misses compete for the queue.
_DOUBT = 0.001
"""The chance, at each depth of the list, that luck alone overturns a correct missing share."""
_LIKELY = 0.1  # The quantile that sets the new share, once the old one is overturned.
_DEPTHS = (8 * 1.5 ** np.arange(24)).astype(int)  # Spaced so that the tests are nearly independent.
_NEAR_CEILING = 0.75  # A list that stays below this share of the most it could hit tests nothing.
_STEP, _BINS = 0.05, 28  # Of claimed chances, which can pass 1. Those beyond 1.35 share a bin.


@dataclass(frozen=True)
class Confidence:
    hit: Classifier
    emptied: Classifier
    """Whether a miss is at a slot that hiding emptied."""
    rho: Floats
    """For each target."""
    inverse_rho: Floats
    """For its candidates that are inverses of known facts, which go missing at their own rate."""
    lowered: Mask
    """The targets whose rho is less than was assumed."""
    curve: Floats
    """Two rows: values of t as the classifier gives it, and as they proved on rows it never saw."""
    reliability: list[list[float]]
    """Of the chance of a hit, on rows that the classifier never saw."""

    def missing_share(self, target: int) -> float:
        """The share that confidence rests on: the one assumed, or less."""
        return float(1 - 1 / (1 + HIDDEN * self.rho[target]))

    def of(self, candidates: Candidates) -> Floats:
        if not len(candidates):
            return np.zeros(0)
        hit = expit(self.hit.log_odds(candidates.features, candidates.asked))
        emptied = expit(self.emptied.log_odds(candidates.features, candidates.asked))
        rho = _rho_of(candidates, self.rho, self.inverse_rho)
        true = np.interp(hit * (1 + rho), *self.curve)
        gone = np.minimum(emptied * (1 - true / (1 + rho)), (1 - true) / (1 + rho))
        left = true * rho / (1 + rho)
        return left / (left + 1 - true - gone)

    @classmethod
    def fit(
        cls,
        candidates: Candidates,
        compatible: Callable[[Statements], Ints],
        hits: Mask,
        emptied: Mask,
        shares: Floats,
        stated: Mask,
        runtime: Runtime,
    ) -> Self:
        """Takes each target's missing share. `stated` marks those that were set one by one."""
        features, roles, size = candidates.features, candidates.asked, len(shares)
        hit, odds = Classifier.fit(_TASK, features, roles, size, hits, runtime)
        misses = np.argsort(np.where(hits, np.inf, -odds), kind="stable")
        top = misses[: _MISSES_A_HIT * hits.sum()]
        emptying, _ = Classifier.fit(_TASK, features[top], roles[top], size, emptied[top], runtime)
        assumed = shares / (1 - shares) / HIDDEN
        order = np.argsort(-odds, kind="stable")
        kept = order[compatible(candidates.statements.take(order))]
        # A fact and its inverse are hit or missed together, so only one of them is a test.
        tests, is_hit = candidates.take(kept), hits[kept]
        targets, is_inverse = target_of(tests.asked), tests.is_inverse
        rho, tested = _bounded(assumed, targets[~is_inverse], is_hit[~is_inverse])
        inverse_rho, _ = _bounded(assumed, targets[is_inverse], is_hit[is_inverse])
        # Within one relation, an exception to a pattern looks just like a missing fact. So if most
        # of the targets that were tested overturn the assumption, the tightest bound holds for all.
        # A graph that has all its inverses may still lack much else, so those have no say.
        if np.count_nonzero(rho < assumed) > max(tested / 2, 1):
            tightest = np.where(stated, np.inf, rho[rho < assumed].min())
            rho, inverse_rho = np.minimum(rho, tightest), np.minimum(inverse_rho, tightest)
        curve = _curve(expit(odds[kept]), is_hit, 1 + _rho_of(tests, rho, inverse_rho))
        seen = reliability(expit(odds), hits)
        return cls(hit, emptying, rho, inverse_rho, rho < assumed, curve, seen)


def reliability(chances: Floats, outcomes: Mask) -> list[list[float]]:
    """For each tenth of chance with enough cases: its mean, the share that came true, how many."""
    tenths = (at for _, at in runs((chances * 10).astype(np.int64)) if len(at) >= MIN_HITS)
    return [[float(chances[at].mean()), float(outcomes[at].mean()), len(at)] for at in tenths]


def _rho_of(candidates: Candidates, rho: Floats, inverse_rho: Floats) -> Floats:
    targets = target_of(candidates.asked)
    return np.where(candidates.is_inverse, inverse_rho[targets], rho[targets])


def _bounded(assumed: Floats, targets: Ints, hits: Mask) -> tuple[Floats, int]:
    """Lower rho wherever a Clopper-Pearson bound shows more hits at the top than it allows.

    Also returns how many targets had enough hits for that to be a test.
    """
    rho, tested = assumed.copy(), 0
    for target in distinct(targets[hits]):
        found = np.cumsum(hits[targets == target])
        depths = distinct(np.minimum(_DEPTHS, len(found)))
        found, ceiling = found[depths - 1], 1 / (1 + assumed[target])
        surely, likely = betaincinv(found + 1e-9, depths - found + 1, [[_DOUBT], [_LIKELY]]).max(1)
        if surely > ceiling:
            rho[target] = 1 / likely - 1
        tested += bool(np.any((found >= MIN_HITS) & (found >= _NEAR_CEILING * ceiling * depths)))
    return rho, tested


def _curve(chances: Floats, hits: Mask, scales: Floats) -> Floats:
    """Correct t by Bayesian isotonic regression on the hits, with the forward-backward algorithm.

    Near the top a few lucky hits look like certainty. The single best rising curve would trust
    them, and the posterior mean does not.
    """
    claimed = chances * scales
    bins = np.minimum(claimed // _STEP, _BINS - 1)
    levels = np.linspace(0.001, 0.99, 500)
    centres, fits = [0.0], []
    for number in distinct(bins):
        inside = bins == number
        found, chance = hits[inside].sum(), levels * np.mean(1 / scales[inside])
        log_likelihood = found * np.log(chance) + (inside.sum() - found) * np.log1p(-chance)
        fits.append(softmax(log_likelihood) + 1e-30)
        centres.append(claimed[inside].mean())
    # From one bin to the next, the curve rises by an exponential step of the mean that t claims.
    rises = levels - levels[:, None]
    steps = [np.exp(-np.abs(rises) / (gap + 0.01)) * (rises >= 0) for gap in np.diff(centres)]
    forward: list[Floats] = [np.eye(len(levels))[0]]
    backward: list[Floats] = [np.ones(len(levels))]
    for fit, step in zip(fits, steps, strict=True):
        forward.append(_scaled(forward[-1] @ step * fit))
    for fit, step in zip(fits[::-1], steps[::-1], strict=True):
        backward.insert(0, _scaled(step @ (fit * backward[0])))
    means = [_scaled(each) @ levels for each in np.multiply(forward, backward)[1:]]
    return np.array([centres, [0, *means]])


def _scaled(weights: Floats) -> Floats:
    return weights / weights.sum()
