"""Estimates a number or a date, with a range that held on hidden values as often as it says."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict

from kgcomplete.data.arrays import Floats, Ints, among, offsets_of
from kgcomplete.data.node_graph import PARTIAL
from kgcomplete.progress import chunks
from kgcomplete.suggesting.nodes.slots import Slot
from kgcomplete.suggesting.values.embedding import embedding_of
from kgcomplete.suggesting.values.exact import TESTED, folds_of, is_better
from kgcomplete.suggesting.values.witnesses import Testimony, Witnesses

COVERAGE = 0.8
_NARROWER = 0.7  # Than the range that holds as many of all the values. A wider one says little.
_LEAST_FOR_TREES, _PARTS = 300, 3  # Examples, and the folds that the trees are tested in.
_OWN_COLUMNS = 24  # The channels of amounts that the trees see one by one.
_SKEWED = 2  # The mean over the median, from which an amount is estimated by its logarithm.
_AT_ONCE = 10_000


class Estimates(NamedTuple):
    """Each is a value that some node holds, so that it has the property's own type and form."""

    best: Ints
    lows: Ints
    highs: Ints
    is_telling: np.ndarray


class AmountPredictor:
    """The weighted median of a node's witnesses, corrected by boosted trees where that helps.

    Its range is conformal: the expected error, times what covered `COVERAGE` of the hidden values.
    """

    def __init__(self, slot: Slot, rng: np.random.Generator, tested: int = TESTED) -> None:
        self.slot, nodes = slot, slot.population.nodes
        positions = nodes.positions(slot.values)
        kept = ~np.isnan(positions) & (nodes.values.forms[slot.values] != PARTIAL)
        positions, self._seed = positions[kept], int(rng.integers(2**31))
        is_skewed = len(positions) and 0 < _SKEWED * np.median(positions) < positions.mean()
        if is_skewed and positions.min() >= 0:
            positions = np.log(positions + positions[positions > 0].min())
        self.targets = np.full(len(slot.has), np.nan)
        self.targets[slot.rows[kept]] = positions
        self._scale, first = np.unique(positions, return_index=True)
        self._values, self.holders = slot.values[kept][first], rng.permutation(slot.rows[kept])
        self._middles = (self._scale[1:] + self._scale[:-1]) / 2
        self._folds = folds_of(self.holders, tested)

    @property
    def varies(self) -> bool:
        return len(self._scale) > 2

    @cached_property
    def examples(self) -> Ints:
        return np.concatenate(self._folds)

    @cached_property
    def witnesses(self) -> Witnesses:
        return Witnesses(self.slot, self.targets, self.examples)

    def _features(self, rows: Ints, hidden: Ints) -> Floats:
        """The first two are an estimate, and the log of the best witness's error."""
        is_hidden, witnesses = among(np.arange(len(self.targets)), hidden), self.witnesses
        known = self.holders[~is_hidden[self.holders]][:20_000]
        usual, spread = np.median(self.targets[known]), witnesses.spread
        amounts, traits = witnesses.of(rows, is_hidden if len(hidden) else None)
        none = np.zeros(len(rows), np.int64)
        prior = Testimony(np.arange(len(rows)), none + usual, none + spread, none, none, none)
        every = Testimony._make(map(np.concatenate, zip(amounts, traits, prior, strict=True)))
        low, estimate, high, least = _summary(every, len(rows))
        columns = [estimate, np.log(least), high - low, low - estimate, high - estimate]
        for own in (amounts, traits):
            _, middle, _, least = _summary(own, len(rows))
            columns += [middle - estimate, least, np.bincount(own.owners, minlength=len(rows))]
        lines = list(witnesses.lines.values())
        worth = sorted(range(len(lines)), key=lambda at: -lines[at].examples / lines[at].error)
        for channel in worth[:_OWN_COLUMNS]:
            own = Testimony(*(column[amounts.channels == channel] for column in amounts))
            columns.append(_summary(own, len(rows))[1] - estimate)
        is_large = len(self.examples) >= _LEAST_FOR_TREES
        if is_large and (vectors := embedding_of(self.slot.population).own).size:
            ridge = Ridge(1.0).fit(vectors[known], (self.targets[known] - usual) / spread)
            columns.append(ridge.predict(vectors[rows]) * spread + usual - estimate)
        return np.column_stack(columns)

    def _trees(self, loss: str, rounds: int) -> Any:
        options = {"max_leaf_nodes": 12, "max_bins": 64, "early_stopping": False}
        return HistGradientBoostingRegressor(
            loss, learning_rate=0.15, max_iter=rounds, random_state=self._seed, **options
        )

    @cached_property
    def _backtest(self) -> _Backtest:
        features = np.concatenate([self._features(rows, rows) for rows in self._folds])
        wanted, spread = self.targets[self.examples], self.witnesses.spread
        estimates, errors = features[:, 0], np.exp(features[:, 1])
        used, correction, width = ~np.isnan(features).all(0), None, None
        if len(wanted) >= _LEAST_FOR_TREES:
            inputs, misses = features[:, used], (wanted - estimates) / spread
            trees = self._trees("absolute_error", 60)
            corrections = cross_val_predict(trees, inputs, misses, cv=_PARTS)
            if np.abs(misses - corrections).mean() < np.abs(misses).mean():
                correction = trees.fit(inputs, misses)
                estimates = estimates + corrections * spread
            sizes, width = (
                np.log(np.abs(wanted - estimates) / spread + 0.02),
                self._trees("squared_error", 25),
            )
            errors = np.exp(cross_val_predict(width, inputs, sizes, cv=_PARTS)) * spread
            width.fit(inputs, sizes)
        stretch = np.quantile(np.abs(wanted - estimates) / errors, COVERAGE, method="higher")
        return _Backtest(estimates, errors, float(stretch), used, correction, width)

    def misses(self) -> tuple[Floats, Floats]:
        """For each of the `examples`: how far it is from its estimate, in half ranges, and the
        share of all values that are at least as far.
        """
        test, every = self._backtest, np.sort(self.targets[self.holders])
        misses = np.abs(self.targets[self.examples] - test.estimates)
        low, high = (every.searchsorted(test.estimates + side * misses) for side in (-1, 1))
        return misses / (test.errors * test.stretch + 1e-12), 1 - (high - low) / len(every)

    @cached_property
    def tested(self) -> Estimates:
        """For the `examples`, each while it was hidden."""
        return self._snapped(self._backtest.estimates, self._backtest.errors)

    @cached_property
    def coverage(self) -> float:
        """The share of hidden values that lay in their range, of those where that was telling."""
        found, positions = self.tested, self.slot.population.nodes.positions
        held = positions(self.slot.values[self.slot.rows.searchsorted(self.examples)])
        is_within = (positions(found.lows) <= held) & (held <= positions(found.highs))
        return float((is_within[found.is_telling].sum() + 1) / (found.is_telling.sum() + 2))

    @property
    def is_better(self) -> bool:
        """Than always guessing the median."""
        wanted = self.targets[self.examples]
        gains = np.abs(wanted - np.median(wanted)) - np.abs(wanted - self._backtest.estimates)
        return is_better(gains)

    def estimates(self, rows: Ints) -> Estimates:
        test, spread = self._backtest, self.witnesses.spread
        parts = [self._features(rows[part], rows[:0]) for part in chunks(len(rows), _AT_ONCE)]
        features = np.concatenate(parts)
        estimates, errors = features[:, 0], np.exp(features[:, 1])
        if test.correction:
            estimates = estimates + test.correction.predict(features[:, test.used]) * spread
        if test.width:
            errors = np.exp(test.width.predict(features[:, test.used])) * spread
        return self._snapped(estimates, errors)

    def estimate_at(self, value: int) -> float:
        return float(self._scale[self._values == value][0])

    def shown(self, estimate: float) -> str:
        nearest = self._middles.searchsorted(estimate)
        return self.slot.population.nodes.values.shown(self._values[nearest])

    def _snapped(self, estimates: Floats, errors: Floats) -> Estimates:
        scale, reach = self._scale, errors * self._backtest.stretch
        best, lows, highs = (
            self._middles.searchsorted(estimates + side * reach) for side in (0, -1, 1)
        )
        low, high = np.nanquantile(self.targets, [0.5 - COVERAGE / 2, 0.5 + COVERAGE / 2])
        is_telling = scale[highs] - scale[lows] <= _NARROWER * (high - low)
        return Estimates(self._values[best], self._values[lows], self._values[highs], is_telling)


class _Backtest(NamedTuple):
    """For each example, an estimate and an expected error from trees that never saw it."""

    estimates: Floats
    errors: Floats
    stretch: float
    used: np.ndarray
    correction: Any
    width: Any


def _summary(testimony: Testimony, size: int) -> tuple[Floats, Floats, Floats, Floats]:
    """For each node: the weighted quartiles of its estimates, and the least error. NaN for none."""
    order = np.lexsort((testimony.estimates, testimony.owners))
    owners, estimates = testimony.owners[order], testimony.estimates[order]
    errors = testimony.errors[order]
    least = np.full(size, np.nan)
    np.fmin.at(least, owners, errors)
    running = np.append(0, np.cumsum((least[owners] / errors) ** 3))
    offsets = offsets_of(np.bincount(owners, minlength=size))
    before, totals = running[offsets[:-1]], np.diff(running[offsets])
    places = (running.searchsorted(before + share * totals) - 1 for share in (0.25, 0.5, 0.75))
    low, middle, high = (
        np.append(estimates, np.nan)[np.where(totals > 0, at, -1)] for at in places
    )
    return low, middle, high, least
