"""Predicts the exact values of a slot, and tests that on values that it hid, fold by fold."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse, stats

from kgcomplete.data.arrays import Floats, Ints, Mask, among, mix, rank_within
from kgcomplete.data.terms import Value
from kgcomplete.learn.choice import Choice
from kgcomplete.progress import chunks
from kgcomplete.suggesting.nodes.slots import Slot
from kgcomplete.suggesting.values.evidence import Candidates, Evidence, Fitted

LEAST_EXAMPLES = 20
TESTED, _FOLDS = 6000, 10  # A fold hides at most a tenth of the values.
_TESTED_LISTS = 20_000  # The share of missing items takes more to measure.
_AT_ONCE = 10_000  # Nodes, to bound the memory of their features.
_STANDARD_ERRORS = 2.0
_SUREST, _LEAST_SUREST = 0.9, 50  # The quantile of held items where the surest start, and how many.
_AS_SURE, _LUCK = (0.4, 1.0), 0.005  # Margins in log odds, and the p-value that rules one out.
_EXCEPTIONS = 3  # A complete graph has a few.
_MOST_MISSING = 0.25  # If even the surest items are absent more often, they are not sure.


class Answers(NamedTuple):
    """Rows of the population, each with a value and the chance that it is right."""

    rows: Ints
    values: Ints
    chances: Floats

    def take(self, kept: Ints | Mask) -> Answers:
        return Answers(self.rows[kept], self.values[kept], self.chances[kept])

    def ranked(self) -> tuple[Answers, Ints]:
        """The likeliest first, with each one's rank among those of its row."""
        ordered = self.take(np.argsort(-self.chances, kind="stable"))
        return ordered, rank_within(ordered.rows)


@dataclass(frozen=True)
class Test:
    """How a predictor did on hidden values: its mean reciprocal rank, and popularity's."""

    hidden: int
    mrr: float | None
    popularity_mrr: float | None
    is_better: bool


def folds_of(holders: Ints, tested: int = TESTED) -> list[Ints]:
    """Of holders in a random order."""
    size = max(len(holders) // _FOLDS, 1)
    return [np.sort(holders[:tested][part]) for part in chunks(len(holders[:tested]), size)]


def is_better(gains: Floats) -> bool:
    """A one-sided paired t-test."""
    return bool(gains.mean() > _STANDARD_ERRORS * gains.std() / np.sqrt(len(gains) - 1))


def _missing_share(odds: Floats, is_held: Mask) -> float:
    """The share that is absent among the surest items. Not all are true, so it is a low bound.

    Less sure ones count too, for as long as they are not clearly absent more often.
    """
    surest = min(np.quantile(odds[is_held], _SUREST), np.sort(odds)[-_LEAST_SUREST:][0])
    missing, held = np.bincount(is_held[odds >= surest], minlength=2)
    for margin in _AS_SURE:
        wider = np.bincount(is_held[odds >= surest - margin], minlength=2)
        if stats.binom.cdf(missing, missing + held, wider[0] / wider.sum()) < _LUCK:
            break
        missing, held = wider
    return float(stats.beta.ppf(0.3, missing, held + 1)) if missing > _EXCEPTIONS else 0.0


class ExactPredictor:
    def __init__(self, slot: Slot, rng: np.random.Generator, tested: int = TESTED) -> None:
        self.slot, self.evidence = slot, Evidence(slot, rng)
        order, self._sizes = self.evidence.order, np.diff(self.evidence.answers.indptr)
        self.holders = order[self._sizes[order] > 0]
        tested = max(tested, _TESTED_LISTS * slot.own.is_list)
        self._folds, self._held = folds_of(self.holders, tested), mix(slot.rows, slot.values)

    def is_held(self, rows: Ints, values: Ints) -> Mask:
        return among(mix(rows, values), self._held)[: len(rows)]

    def value(self, number: int) -> Value:
        return self.evidence.copies.value(number)

    @cached_property
    def whole(self) -> Fitted:
        """With nothing hidden."""
        return Fitted(self.evidence, np.zeros(len(self._sizes), bool))

    def _each_fold(self) -> Iterator[tuple[Fitted, Ints]]:
        for rows in self._folds:
            yield Fitted(self.evidence, among(np.arange(len(self._sizes)), rows)), rows

    def _asked(self, fitted: Fitted, rows: Ints, items: bool = False) -> Candidates:
        """Their questions are the rows themselves."""
        parts = []
        for part in chunks(len(rows), _AT_ONCE):
            own = fitted.candidates(
                rows[part], self.evidence.answers[rows[part]] if items else None
            )
            parts.append(Candidates(rows[part][own.questions], own.values, own.features))
        return Candidates.concat(parts)

    def _questions(self, found: Candidates) -> Ints:
        """A list's items do not compete."""
        return np.arange(len(found.values)) if self.slot.own.is_list else found.questions

    @cached_property
    def _backtest(self) -> tuple[Choice, Answers]:
        found = Candidates.concat([self._asked(*fold) for fold in self._each_fold()])
        hits, questions = self.is_held(found.questions, found.values), self._questions(found)
        choice = Choice.fit(found.features, questions, hits)
        chances = choice.chances(found.features, questions)
        return choice, Answers(found.questions, found.values, chances)

    @property
    def tested(self) -> Answers:
        """The answers for the nodes whose values were hidden."""
        return self._backtest[1]

    @cached_property
    def test(self) -> Test:
        rows = np.concatenate(self._folds)
        answers, ranks = self.tested.ranked()
        hits = self.is_held(answers.rows, answers.values)
        ours, theirs = np.zeros((2, len(self._sizes)))
        np.maximum.at(ours, answers.rows[hits], 1 / (1 + ranks[hits]))
        held = self.evidence.answers.tocoo()
        sizes = np.bincount(held.col)
        # A value is ranked as if its own node did not hold it.
        ahead = len(sizes) - np.sort(sizes).searchsorted(sizes - 1, "right")
        np.maximum.at(theirs, held.row, ((sizes > 1) / ahead)[held.col])
        ours, theirs = ours[rows], theirs[rows]
        return Test(len(rows), float(ours.mean()), float(theirs.mean()), is_better(ours - theirs))

    def answers(self, rows: Ints) -> Answers:
        """For nodes that hold no value, given that they should."""
        found = self._asked(self.whole, rows)
        chances = self._backtest[0].chances(found.features, self._questions(found))
        # No test shows more than Laplace's rule of succession allows.
        return Answers(found.questions, found.values, chances * (1 - 1 / (self.test.hidden + 2)))

    @cached_property
    def _item_backtest(self) -> tuple[Choice, float, Candidates] | None:
        """Tells held items from absent ones, given the node's other items.

        Also gives the odds that a true item is absent, and the absent ones that were tested.
        """
        if np.sum(self._sizes > 1) < LEAST_EXAMPLES:
            return None
        absent, held = [], []
        for fitted, rows in self._each_fold():
            absent.append(self._asked(fitted, rows, items=True))
            rows = rows[self._sizes[rows] > 1]
            pairs = self.evidence.answers[rows].tocoo()
            each = np.arange(pairs.nnz)
            own = sparse.csr_array((pairs.data, (each, pairs.col)), (pairs.nnz, pairs.shape[1]))
            found = fitted.candidates(rows[pairs.row], self.evidence.answers[rows[pairs.row]] - own)
            held.append(
                found.take(found.values == self.evidence.classes[pairs.col[found.questions]])
            )
        lacked, had = Candidates.concat(absent), Candidates.concat(held)
        features = np.concatenate([had.features, lacked.features])
        is_held = np.arange(len(features)) < len(had.values)
        choice = Choice.fit(features, np.arange(len(features)), is_held)
        share = _missing_share(choice.log_odds(features), is_held) if is_held.any() else 0
        return (choice, share / (1 - share), lacked) if 0 < share <= _MOST_MISSING else None

    def further(self, rows: Ints) -> Answers | None:
        """Further items for lists that have some: learning from positive and unlabelled examples.

        It covers the nodes that were tested, and these rows.
        """
        if not self._item_backtest:
            return None
        choice, odds_absent, found = self._item_backtest
        untested = np.intersect1d(self.holders[sum(map(len, self._folds)) :], rows)
        if len(untested):
            found = Candidates.concat([found, self._asked(self.whole, untested, items=True)])
        chances = odds_absent * np.exp(choice.log_odds(found.features).clip(max=30))
        # A ratio of two estimates passes 1 by luck, so it is bent below that.
        return Answers(found.questions, found.values, 0.95 * np.tanh(chances))
