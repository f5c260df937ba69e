"""Open-ended relations: from a backtest's hits and misses to the chance that a suggestion is true.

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
from scipy.special import expit

from kgcomplete.data.arrays import Floats, Ints, Mask, runs
from kgcomplete.data.statements import Statements
from kgcomplete.learn.classifier import Classifier
from kgcomplete.learn.runtime import Runtime
from kgcomplete.suggesting.candidates import Candidates
from kgcomplete.suggesting.confidence.curve import Curve
from kgcomplete.suggesting.confidence.estimate import Estimate
from kgcomplete.suggesting.confidence.strata import strata_of

MIN_HITS = 10  # Fewer say too little to fit a chance on.
SUREST = 0.99  # A suggestion can be wrong in ways that no test shows.
_TASK = "Fitting confidence"
_DRIFT = 0.95
"""A real run has more evidence than the backtest had, for false candidates too, so its claims are
discounted. The factor was chosen on development splits."""
_PLAUSIBLE = (0.4, 0.6)  # Over these confidences, a candidate comes to count as following one.
_NEGLIGIBLE = 0.01  # A chance that cannot move a confidence visibly.
_MISSES_A_HIT = 3  # Only the likeliest misses compete for the queue.


@dataclass(frozen=True)
class SearchFit:
    """What the backtest learned of one search. None of it depends on a missing share.

    Attributes:
        emptied: Whether a miss is at a slot that hiding emptied.
        chances, hits, strata: The backtest's list, best first. Each chance of a hit is from a
            classifier that never saw that question.
    """

    hit: Classifier
    emptied: Classifier
    chances: Floats
    hits: Mask
    strata: Ints

    @classmethod
    def fit(
        cls,
        candidates: Candidates,
        compatible: Callable[[Statements], Ints],
        hits: Mask,
        emptied: Mask,
        n_roles: int,
        runtime: Runtime,
    ) -> Self:
        features, roles = candidates.features, candidates.asked
        questions = candidates.queries.keys()
        hit, odds = Classifier.fit(_TASK, features, roles, n_roles, hits, runtime, questions)
        odds = hit.adjust_groups(odds, roles, hits)
        misses = np.argsort(np.where(hits, np.inf, -odds), kind="stable")
        top = misses[: _MISSES_A_HIT * hits.sum()]
        examples = features[top], roles[top], n_roles, emptied[top]
        emptying, _ = Classifier.fit(_TASK, *examples, runtime, questions[top])
        order = np.argsort(-odds, kind="stable")
        # A fact and its inverse are hit or missed together, so only one of them is a test.
        kept = order[compatible(candidates.statements.take(order))]
        chances = expit(odds[kept]).astype(np.float32)
        return cls(hit, emptying, chances, hits[kept], strata_of(candidates)[kept].astype(np.int32))


class OpenEnded:
    """One search's confidence, under an estimate of the missing shares."""

    def __init__(self, fit: SearchFit, estimate: Estimate, exactness: float) -> None:
        """`exactness` is the chance that the graph's patterns tend to have no exceptions."""
        self._fit, self._estimate, self._is_exact = fit, estimate, exactness
        self._lists = dict(runs(fit.strata)) if exactness > _NEGLIGIBLE else {}
        ceilings = 1 / (1 + np.median(estimate.rhos(fit.strata), axis=1).astype(float))
        self._curve = Curve(fit.chances, fit.hits, ceilings, fit.strata)

    def of(self, candidates: Candidates) -> Floats:
        """The mean over the values that rho may have."""
        if not len(candidates):
            return np.zeros(0)
        hit, emptied = (
            expit(each.log_odds(candidates.features, candidates.asked))[:, None]
            for each in (self._fit.hit, self._fit.emptied)
        )
        rho = self._estimate.rhos(strata := strata_of(candidates))
        true = self._curve.of(_DRIFT * hit * (1 + rho), strata)
        gone = np.minimum(emptied * (1 - true / (1 + rho)), (1 - true) / (1 + rho))
        left = true * rho / (1 + rho)
        confidence = np.minimum(np.mean(left / (left + 1 - true - gone), axis=1), SUREST)
        # The stretch in which a pattern ends also holds candidates that plainly do not follow it.
        exact = self._exactness(hit.ravel(), strata) * np.interp(confidence, _PLAUSIBLE, (0, 1))
        return np.asarray(confidence + exact * (SUREST - confidence))

    def _exactness(self, chances: Floats, strata: Ints) -> Floats:
        """The chance that each follows a pattern without exceptions, which no curve can reach."""
        found = np.zeros(len(chances))
        for stratum, at in runs(strata):
            if stratum in self._lists:
                rows = self._lists[stratum]
                depths, exactness = self._estimate.exactness(stratum, self._fit.hits[rows])
                lowest = self._fit.chances[rows[depths - 1]]
                found[at] = np.interp(chances[at], lowest[::-1], exactness[::-1], left=0)
        return found * self._is_exact


def reliability(chances: Floats, outcomes: Mask) -> list[list[float]]:
    """For each tenth of chance with enough cases: its mean, the share that came true, how many."""
    tenths = (at for _, at in runs((chances * 10).astype(np.int64)) if len(at) >= MIN_HITS)
    return [[float(chances[at].mean()), float(outcomes[at].mean()), len(at)] for at in tenths]
