"""A statement is true if its score is above its relation's threshold."""

import numpy as np

from kgcomplete.data.arrays import Floats, Ints, Mask


def thresholds(scores: Floats, groups: Ints, n_groups: int, labels: Mask) -> Floats:
    """The most accurate threshold for each group, or over all for a group without both labels."""
    found = np.full(n_groups, _best(scores, labels))
    for group in np.intersect1d(groups[labels], groups[~labels]):
        found[group] = _best(scores[groups == group], labels[groups == group])
    return found


def _best(scores: Floats, labels: Mask) -> float:
    values, at = np.unique(scores.astype(np.float64), return_inverse=True)
    gains = np.append(0, np.cumsum(np.bincount(at, np.where(labels, -1, 1))))
    cuts = np.concatenate([[values[0] - 1], (values[:-1] + values[1:]) / 2, [values[-1] + 1]])
    best = np.flatnonzero(gains == gains.max())
    return float(cuts[best[len(best) // 2]])
