"""The values that other events had, shortly before and after the one that is asked about."""

import numpy as np

from kgcomplete.data.arrays import Floats, Ints, Records
from kgcomplete.models.evidence.features.base import Batch, Family, Feature
from kgcomplete.models.evidence.timeline import Around
from kgcomplete.models.evidence.traits import Trait
from kgcomplete.models.evidence.view import GraphView

_LONGEST = np.log(1e9)  # Seconds: about thirty years. Closeness falls to 0 there.
_SHARPNESS = 20  # Of the weights in a vote. An event ten times as far counts about a tenth.


class NearInTime(Family):
    needs = frozenset([Trait.QUALIFIERS, Trait.TIMES])
    features = (
        Feature("closest", "How close either end's nearest event with it is", gap=True),
        Feature("closest_for_both", "The same for the end whose nearest is further", gap=True),
        Feature("closest_before", "The same among earlier events", gap=True),
        Feature("closest_after", "The same among later events", gap=True),
        Feature("near_share", "Its share of both ends' events, weighted by closeness", gap=True),
        Feature("closest_anywhere", "How close anyone's nearest event with it is", gap=True),
        Feature("current_share", "Its share of anyone's events, weighted likewise", gap=True),
    )

    def __init__(self, view: GraphView) -> None:
        super().__init__(view)
        self._timeline = view.timeline

    def fill(self, batch: Batch, out: Records) -> None:
        rows = np.flatnonzero(self._timeline.covers(batch.queries))
        if not len(rows):
            return
        head, tail, anyone = self._timeline.around(batch.queries[rows])
        ends, candidates = head.joined(tail), batch.candidates[rows]
        by_end = [_closeness(each, candidates).max(-1) for each in (head, tail)]
        out["closest"][rows], out["closest_for_both"][rows] = np.max(by_end, 0), np.min(by_end, 0)
        closeness, offsets = _closeness(ends, candidates), ends.offsets[:, None]
        out["closest_before"][rows] = (closeness * (offsets <= 0)).max(-1)
        out["closest_after"][rows] = (closeness * (offsets >= 0)).max(-1)
        out["near_share"][rows] = _share(ends, candidates)
        out["closest_anywhere"][rows] = _closeness(anyone, candidates).max(-1)
        out["current_share"][rows] = _share(anyone, candidates)


def _closeness(events: Around, candidates: Ints | None = None) -> Floats:
    """From 1 for the same moment down to 0. By candidate, it is 0 for events with another value."""
    closeness = np.maximum(1 - np.log1p(np.abs(events.offsets)) / _LONGEST, 0)
    if candidates is None:
        return np.asarray(closeness)
    return np.asarray(closeness[:, None] * (events.values[:, None] == candidates[..., None]))


def _share(events: Around, candidates: Ints) -> Floats:
    total = np.expm1(_SHARPNESS * _closeness(events)).sum(-1, keepdims=True)
    return np.asarray(np.expm1(_SHARPNESS * _closeness(events, candidates)).sum(-1) / (total + 1))
