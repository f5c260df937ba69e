"""A conditional logit model: which of a question's candidates is right, if any."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize

from kgcomplete.data.arrays import Floats, Ints, Mask, run_starts


@dataclass(frozen=True)
class Choice:
    """With one candidate for each question, it is a logistic regression."""

    weights: Floats

    @classmethod
    def fit(
        cls,
        features: Floats,
        questions: Ints,
        hits: Mask | Floats,
        centre: Floats | None = None,
        deviation: float | Floats = 1.0,
    ) -> Self:
        """`questions` are in order. The weights have a normal prior, and the last is the bias."""
        terms, hits = _terms(features), np.asarray(hits, np.float64)
        centre = np.zeros(terms.shape[1]) if centre is None else centre
        precision = np.ones(terms.shape[1]) / np.square(deviation)
        precision[-1] /= 10

        def loss(weights: Floats) -> tuple[float, Floats]:
            scores, moved = terms @ weights, weights - centre
            chances, totals = _softmax(scores, questions)
            value = totals - hits @ scores + precision @ moved**2 / 2
            return float(value), (chances - hits) @ terms + precision * moved

        def curvature(weights: Floats) -> Floats:
            weighed = terms * _softmax(terms @ weights, questions)[0][:, None]
            means = np.add.reduceat(weighed, starts) if len(starts) < len(terms) else weighed
            return np.asarray(weighed.T @ terms - means.T @ means + np.diag(precision))

        starts = np.flatnonzero(run_starts(questions))
        method: dict[str, Any] = {"method": "trust-exact", "hess": curvature, "tol": 0.01}
        return cls(minimize(loss, centre, jac=True, **method).x)

    def log_odds(self, features: Floats) -> Floats:
        return np.asarray(_terms(features) @ self.weights)

    def chances(self, features: Floats, questions: Ints) -> Floats:
        return _softmax(self.log_odds(features), questions)[0]


def _terms(features: Floats) -> Floats:
    return np.column_stack([features, np.ones(len(features))])


def _softmax(scores: Floats, questions: Ints) -> tuple[Floats, float]:
    """Beside a score of 0 for none. Also gives the sum of the logs of the questions' totals."""
    if not len(scores):
        return scores, 0.0
    is_first = run_starts(questions)
    starts, owners = np.flatnonzero(is_first), np.cumsum(is_first) - 1
    highest = np.maximum(np.maximum.reduceat(scores, starts), 0)
    powers = np.exp(scores - highest[owners])
    totals = np.add.reduceat(powers, starts) + np.exp(-highest)
    return powers / totals[owners], float(np.sum(np.log(totals) + highest))
