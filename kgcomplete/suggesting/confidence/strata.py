"""Strata: the parts of a graph that can each go missing at a rate of their own.

A relation or a key is one. A graph can have every return flight and still lack whole routes, so a
relation's inverses are another. And its intermediate nodes can lack an end, which is a third.
"""

import numpy as np

from kgcomplete.data.arrays import Ints
from kgcomplete.data.roles import target_of
from kgcomplete.suggesting.candidates import Candidates

WHOLE, INVERSES, END = _PARTS = 0, 1, 2


def stratum_of[N: (int, Ints)](role: N, part: int | Ints) -> N:
    """An end goes by its own role, and the others by their target."""
    return len(_PARTS) * np.where(part == END, role, target_of(np.asarray(role))) + part  # type: ignore[no-any-return]


def role_and_part(strata: Ints) -> tuple[Ints, Ints]:
    return np.divmod(strata, len(_PARTS))


def strata_of(candidates: Candidates) -> Ints:
    return stratum_of(candidates.asked, np.where(candidates.is_inverse, INVERSES, WHOLE))
