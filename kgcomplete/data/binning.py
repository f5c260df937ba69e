"""Steps along a scale. A model sees the step that a value falls in, and which steps adjoin."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from kgcomplete.data import terms
from kgcomplete.data.arrays import Floats, Ints
from kgcomplete.data.magnitudes import is_moment, magnitude

MOST_EXACT = 24
"""A key with no more values than this keeps each as a step of its own."""
_MOST_STEPS = 16
_LEAST_IN_STEP = 25


@dataclass(frozen=True)
class Bins:
    """
    Attributes:
        family: The kind of value that lies on it. Others stay categories.
        steps: The term of each step: a value, or a range of them.
        lows, highs: Each step's bounds, on every axis.
        is_exact: Whether every step is one value.
    """

    family: str
    steps: list[str]
    lows: Floats
    highs: Floats
    is_exact: bool

    @classmethod
    def fit(cls, values: list[terms.Value], counts: Ints) -> Self | None:
        """From the distinct values of one key, and how often each occurs."""
        found = [magnitude(value) for value in values]
        families = Counter(each[0] for each in found if each)
        if not families:
            return None
        family = max(sorted(families), key=families.__getitem__)
        at = np.array([n for n, each in enumerate(found) if each and each[0] == family])
        points = np.array([each[1] for each in found if each and each[0] == family])
        if is_exact := len(at) <= MOST_EXACT:
            groups = list(np.argsort(points[:, 0], kind="stable")[:, None])
        else:
            most = _MOST_STEPS * points.shape[1]
            size = max(counts[at].sum() / most, _LEAST_IN_STEP)
            groups = _halved(np.arange(len(at)), points, counts[at], size)
        lows, highs = (np.array([end(points[g], 0) for g in groups]) for end in (np.min, np.max))
        steps = [_term([values[n] for n in at[g]], points[g]) for g in groups]
        return cls(family, steps, lows, highs, is_exact)

    def steps_of(self, values: list[str]) -> list[str]:
        """For each term, that of the step nearest to its value, or to the middle of its range."""
        if self.is_exact:
            return values
        steps, points = list(values), {}
        for at, value in enumerate(map(terms.plain, values)):
            ends = [magnitude(end) for end in terms.bounds(value) or [value, value]]
            if ends[0] and ends[1] and ends[0][0] == self.family:
                points[at] = ends[0][1], ends[1][1]
        middles = np.reshape(list(points.values()), (-1, 2, self.lows.shape[1])).mean(1)
        for at, step in zip(points, self._nearest(middles), strict=True):
            steps[at] = self.steps[step]
        return steps

    def step_of_text(self, text: str) -> str | None:
        """The step of a number or a date as a person types it."""
        found = None if self.is_exact else magnitude(text)
        if not found or is_moment(found[0]) != is_moment(self.family) or self.lows.shape[1] > 1:
            return None
        return self.steps[int(self._nearest(np.array([found[1]]))[0])]

    def _nearest(self, points: Floats) -> Ints:
        bounds = zip(self.lows, self.highs, strict=True)
        return np.argmin([abs(points - points.clip(*each)).sum(1) for each in bounds], 0)  # type: ignore[no-any-return]

    def neighbours(self) -> list[tuple[str, str]]:
        """Pairs of steps that adjoin, the lower one first."""
        if self.lows.shape[1] == 1:
            return list(pairwise(self.steps))
        centres = (self.lows + self.highs) / 2
        nearest = np.linalg.norm(centres[:, None] - centres, axis=2).argsort(1, kind="stable")
        pairs = {(min(a, b), max(a, b)) for a, row in enumerate(nearest) for b in row[1:4]}
        return [(self.steps[a], self.steps[b]) for a, b in sorted(pairs)]


def _halved(rows: Ints, points: Floats, counts: Ints, size: float) -> list[Ints]:
    """Cut along the widest axis, at the median, until each part is about `size` or one value."""
    axis = np.ptp(points[rows], axis=0).argmax()
    rows = rows[np.argsort(points[rows, axis], kind="stable")]
    below, cuts = np.cumsum(counts[rows]), np.flatnonzero(np.diff(points[rows, axis]))
    if below[-1] < 1.5 * size or not len(cuts):
        return [rows]
    cut = 1 + cuts[np.abs(below[cuts] - below[-1] / 2).argmin()]
    return [part for half in np.split(rows, [cut]) for part in _halved(half, points, counts, size)]


def _term(values: list[terms.Value], points: Floats) -> str:
    """The values are in order."""
    low, high = values[0], values[-1]
    if isinstance(low, dict) and low["type"] == "POINT":
        low, high = (
            {
                "type": "POINT",
                "value": low["value"] | dict(zip("xyz", corner.tolist(), strict=False)),
            }
            for corner in (points.min(0), points.max(0))
        )
    return terms.value_term(low if len(values) == 1 else terms.between(low, high))
