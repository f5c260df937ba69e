"""From a backtest's hits and misses to the chance that a suggestion is true.

The backtest calls a candidate a hit only if it was hidden, yet some others are true and were never
in the graph. Let rho be the number really missing over the number hidden. Then a backtest
candidate is true with chance t = P(hit) * (1 + rho).

Production differs in two ways. Of the true candidates only the really missing are left, a share
rho / (1 + rho). Of the false ones, a share v is gone too: wrong guesses at a slot that was empty
only because its value was hidden. The odds of a suggestion are those of t, with both corrections.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy.special import betaincinv, expit, softmax

from kgcomplete.data.archive import Tree
from kgcomplete.data.arrays import Floats, Ints, Mask, distinct, runs
from kgcomplete.data.roles import TAIL, position_of
from kgcomplete.data.statements import Statements
from kgcomplete.learn.classifier import Classifier
from kgcomplete.learn.runtime import Runtime
from kgcomplete.suggesting.candidates import Candidates

HIDDEN = 0.1
"""The share of the graph that the backtest hides."""
MIN_HITS = 10
_TASK = "Fitting confidence"
_DOUBT = 0.001
"""The chance, at each depth of the list, that luck alone overturns a correct missing share."""
_STEP = 0.05
_BINS = 28


@dataclass(frozen=True)
class Confidence:
    hit: Classifier
    emptied: Classifier
    """Whether a miss is at a slot that hiding emptied."""
    rho: Floats
    """For each group of candidates."""
    lowered: Mask
    """The groups whose rho is less than was assumed."""
    curve: Floats
    """Two rows: values of t as the classifier gives it, and as they proved on rows it never saw."""
    reliability: list[list[float]] = field(default_factory=list)
    """Of the chance of a hit, on rows that the classifier never saw."""

    def missing_share(self, group: int) -> float:
        """The share that confidence rests on: the one assumed, or less."""
        return float(1 - 1 / (1 + HIDDEN * self.rho[group]))

    def of(self, candidates: Candidates) -> Floats:
        if not len(candidates):
            return np.zeros(0)
        hit, emptied = (
            expit(each.log_odds(candidates.features, candidates.asked))
            for each in (self.hit, self.emptied)
        )
        rho = self.rho[candidates.groups]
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
        """Takes each group's missing share. `stated` marks those that were set one by one."""
        features, roles, size = candidates.features, candidates.asked, len(shares)
        hit, odds = Classifier.fit(_TASK, features, roles, size, hits, runtime)
        misses = np.argsort(np.where(hits, np.inf, -odds), kind="stable")[: 3 * hits.sum()]
        emptying, _ = Classifier.fit(
            _TASK, features[misses], roles[misses], size, emptied[misses], runtime
        )
        assumed = shares / (1 - shares) / HIDDEN
        order = np.argsort(-odds, kind="stable")
        kept = order[compatible(candidates.statements.take(order))]
        # Twins are hit or missed together, so only one of them is a test of the assumption.
        rho = _bounded(assumed, stated, candidates.groups[kept], hits[kept])
        curve = _curve(expit(odds[kept]), hits[kept], 1 + rho[candidates.groups[kept]])
        return cls(hit, emptying, rho, rho < assumed, curve, reliability(expit(odds), hits))

    def to_tree(self) -> Tree:
        return vars(self) | {"hit": self.hit.to_tree(), "emptied": self.emptied.to_tree()}

    @classmethod
    def from_tree(cls, tree: Tree, runtime: Runtime) -> Self:
        fitted: Tree = {
            name: Classifier.from_tree(tree[name], runtime) for name in ("hit", "emptied")
        }
        return cls(**tree | fitted)


def reliability(chances: Floats, outcomes: Mask) -> list[list[float]]:
    """For each tenth of chance with enough cases: its mean, the share that came true, how many."""
    groups = runs((chances * 10).astype(np.int64))
    rows = [[float(chances[at].mean()), float(outcomes[at].mean()), len(at)] for _, at in groups]
    return [row for row in rows if row[2] >= MIN_HITS]


def _bounded(assumed: Floats, stated: Mask, groups: Ints, hits: Mask) -> Floats:
    """Lower rho wherever the first candidates are hits more often than it allows.

    Within one relation, an exception to a pattern looks just like a missing fact. So if most of the
    groups that can be tested overturn the assumption, the tightest bound holds for them all.
    A graph that has all its mirrors may still lack much else, so groups of mirrors have no say.
    """
    rho, tested = assumed.copy(), 0
    for group in distinct(groups[hits]):
        found = np.cumsum(hits[groups == group])
        depths = distinct(np.minimum((8 * 1.5 ** np.arange(24)).astype(int), len(found)))
        found, ceiling = found[depths - 1], 1 / (1 + assumed[group])
        surely, likely = betaincinv(found + 1e-9, depths - found + 1, [[_DOUBT], [0.1]]).max(1)
        if surely > ceiling:
            rho[group] = 1 / likely - 1
        is_tested = np.any((found >= MIN_HITS) & (found >= 0.75 * ceiling * depths))
        tested += bool(is_tested and position_of(group) != TAIL)
    lowered = (rho < assumed) & (position_of(np.arange(len(rho))) != TAIL)
    if np.count_nonzero(lowered) > max(tested / 2, 1):
        rho = np.where(stated, rho, np.minimum(rho, rho[lowered].min()))
    return rho


def _curve(chances: Floats, hits: Mask, scales: Floats) -> Floats:
    """Correct t by the hits: the mean of all rising curves below 1, weighted by how well they fit.

    Near the top a few lucky hits look like certainty, and the single best curve would trust them.
    """
    claimed = chances * scales
    bins = np.minimum(claimed // _STEP, _BINS - 1)
    levels = np.linspace(0.001, 0.99, 500)
    centres, fits = [0.0], []
    for number in distinct(bins):
        inside = bins == number
        found, chance = hits[inside].sum(), levels * np.mean(1 / scales[inside])
        fits.append(
            softmax(found * np.log(chance) + (inside.sum() - found) * np.log1p(-chance)) + 1e-30
        )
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
    means = [
        _scaled(ahead * behind) @ levels for ahead, behind in zip(forward, backward, strict=True)
    ]
    return np.array([centres, [0, *means[1:]]])


def _scaled(weights: Floats) -> Floats:
    return weights / weights.sum()  # type: ignore[no-any-return]
