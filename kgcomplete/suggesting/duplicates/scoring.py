"""The chance that two records are one, where no sources keep them apart.

It starts from how their names differ. In some graphs equal names are mostly duplicates, and in
others mostly namesakes, so the share for each sort of difference is estimated from the graph.
"""

from enum import IntEnum

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from kgcomplete.data.arrays import Floats, Ints
from kgcomplete.suggesting.duplicates.alignment import Alignment

_PRIOR_PAIRS, _ROUNDS = 5, 30  # How firmly the usual shares are held, and enough to settle.
_LOOSE_TO_CLOSE = 2
"""Where there are duplicates, many have close names. So there are at most this many others for
each of those: in a catalogue or a taxonomy, names that differ by a word are siblings."""
_SPARE = 0.5  # And this many in any graph.
_MOST_SHARE, _TRUSTED, _LEAST_TRUST = 0.9, 0.4, 0.3


class Names(IntEnum):
    SAME = 0
    VARIANT = 1
    """They differ in an initial, a slip or a part moved to the front."""
    LONGER = 2
    OTHER = 3


_USUAL_SHARES = np.array([0.6, 0.25, 0.05, 0.005])


def sorts_of(names: Alignment) -> Ints:
    is_other = (names.replaced > 0) | (names.moves > 1) | (names.numbers > 1)
    differences = [is_other, names.extra > 0, names.variants + names.moves > 0]
    return np.select(differences, [Names.OTHER, Names.LONGER, Names.VARIANT], Names.SAME)


def priors(sorts: Ints, hard: Floats, soft: Floats, verdicts: Floats) -> tuple[Floats, float]:
    """For each sort of names the log odds of a duplicate, and how far soft evidence is trusted.

    They come from expectation-maximisation. Each pair has a log likelihood ratio in two parts,
    and a verdict of 1, 0 or NaN. Namesakes have soft evidence too, so it counts in full only
    where close names are mostly duplicates.
    """
    shares, sizes, trust = _USUAL_SHARES, np.bincount(sorts, minlength=len(Names)), 1.0
    is_loose = sorts >= Names.LONGER
    for _ in range(_ROUNDS):
        chances = expit(logit(shares)[sorts] + hard + trust * soft)
        chances = np.where(np.isnan(verdicts), chances, verdicts)
        found = np.bincount(sorts, chances, len(Names)) + _PRIOR_PAIRS * _USUAL_SHARES
        shares = np.minimum.accumulate(found / (sizes + _PRIOR_PAIRS)).clip(max=_MOST_SHARE)
        trust = float(np.clip(shares[Names.SAME] / _TRUSTED, _LEAST_TRUST, 1))
    odds = logit(shares)
    loose = (odds[sorts] + hard + trust * soft)[is_loose]
    most = _LOOSE_TO_CLOSE * (chances[~is_loose].sum() + np.nansum(verdicts[is_loose])) + _SPARE
    if expit(loose).sum() > most:
        odds[Names.LONGER :] += brentq(lambda shift: expit(loose + shift).sum() - most, -99, 0)
    return odds, trust
