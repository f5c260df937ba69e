"""Equal-frequency binning. A model sees the bin that a value falls in, and which bins adjoin."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from kgcomplete.data.arrays import Floats, Ints
from kgcomplete.data.magnitudes import is_moment, magnitude
from kgcomplete.data.terms import Value, between, bounds, plain, value_term

MOST_EXACT = 24
"""A key with no more values than this keeps each as a bin of its own."""
_MOST_BINS = 16  # On each axis. Finer ranges are seldom predicted with confidence.
_LEAST_IN_BIN = 25  # Occurrences, so that a bin can be learned.


@dataclass(frozen=True)
class Bins:
    """
    Attributes:
        family: The kind of value that lies on it. Others stay categories.
        terms: The term of each bin: a value, or a range of them.
        lows, highs: Each bin's bounds, on every axis.
        is_exact: Whether every bin is one value.
    """

    family: str
    terms: list[str]
    lows: Floats
    highs: Floats
    is_exact: bool

    @classmethod
    def fit(cls, values: list[Value], counts: Ints) -> Self | None:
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
            most = _MOST_BINS * points.shape[1]
            size = max(counts[at].sum() / most, _LEAST_IN_BIN)
            groups = _halved(np.arange(len(at)), points, counts[at], size)
        lows, highs = (np.array([end(points[g], 0) for g in groups]) for end in (np.min, np.max))
        bins = [_term([values[n] for n in at[g]], points[g]) for g in groups]
        return cls(family, bins, lows, highs, is_exact)

    def bins_of(self, values: list[str]) -> list[str]:
        """For each term, that of the bin nearest to its value, or to the middle of its range."""
        if self.is_exact:
            return values
        bins, points = list(values), {}
        for at, value in enumerate(map(plain, values)):
            ends = [magnitude(end) for end in bounds(value) or [value, value]]
            if ends[0] and ends[1] and ends[0][0] == self.family:
                points[at] = ends[0][1], ends[1][1]
        middles = np.reshape(list(points.values()), (-1, 2, self.lows.shape[1])).mean(1)
        for at, nearest in zip(points, self._nearest(middles), strict=True):
            bins[at] = self.terms[nearest]
        return bins

    def bin_of_text(self, text: str) -> str | None:
        """The bin of a number or a date as a person types it."""
        found = None if self.is_exact else magnitude(text)
        if not found or is_moment(found[0]) != is_moment(self.family) or self.lows.shape[1] > 1:
            return None
        return self.terms[int(self._nearest(np.array([found[1]]))[0])]

    def _nearest(self, points: Floats) -> Ints:
        boxes = zip(self.lows, self.highs, strict=True)
        return np.argmin([abs(points - points.clip(*each)).sum(1) for each in boxes], 0)

    def neighbours(self) -> list[tuple[str, str]]:
        """Pairs of bins that adjoin, the lower one first."""
        if self.lows.shape[1] == 1:
            return list(pairwise(self.terms))
        centres = (self.lows + self.highs) / 2
        nearest = np.linalg.norm(centres[:, None] - centres, axis=2).argsort(1, kind="stable")
        pairs = {(min(a, b), max(a, b)) for a, row in enumerate(nearest) for b in row[1:4]}
        return [(self.terms[a], self.terms[b]) for a, b in sorted(pairs)]


def _halved(rows: Ints, points: Floats, counts: Ints, size: float) -> list[Ints]:
    """Cut along the widest axis, at the median, until each part is about `size` or one value."""
    axis = np.ptp(points[rows], axis=0).argmax()
    rows = rows[np.argsort(points[rows, axis], kind="stable")]
    below, cuts = np.cumsum(counts[rows]), np.flatnonzero(np.diff(points[rows, axis]))
    if below[-1] < 1.5 * size or not len(cuts):
        return [rows]
    cut = 1 + cuts[np.abs(below[cuts] - below[-1] / 2).argmin()]
    return [part for half in np.split(rows, [cut]) for part in _halved(half, points, counts, size)]


def _term(values: list[Value], points: Floats) -> str:
    """The values are in order."""
    low, high = values[0], values[-1]
    if isinstance(low, dict) and low["type"] == "POINT":
        corners = (
            dict(zip("xyz", at.tolist(), strict=False)) for at in (points.min(0), points.max(0))
        )
        low, high = [low | {"value": low["value"] | corner} for corner in corners]
    return value_term(low if len(values) == 1 else between(low, high))
