"""What a family of features declares, and the columns that are derived from it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar, NamedTuple

import numpy as np

from kgcomplete.data.arrays import Floats, Ints, Records
from kgcomplete.data.queries import Queries
from kgcomplete.models.evidence.csr import ContextSlots
from kgcomplete.models.evidence.text.tally import Ranked
from kgcomplete.models.evidence.traits import Trait
from kgcomplete.models.evidence.view import GraphView

MAIN_SLOTS = 4
"""Costly families fill only this many of a query's context slots, so only these are averaged."""


class Feature(NamedTuple):
    name: str
    meaning: str
    unit: float | None = None
    """With one, the ranker sees log(1 + value / unit). Small units suit small probabilities."""
    gap: bool = False
    """Whether it also sees how far the candidate is behind the query's best."""


class Batch(NamedTuple):
    """Queries with their shortlists."""

    queries: Queries
    slots: ContextSlots
    candidates: Ints
    top_scores: Floats
    """The retriever's best scores for each query, descending."""
    n_known: Ints
    """How many answers each query already has."""
    hints: Mapping[str, Ranked] = {}

    def part(self, rows: slice) -> Batch:
        arrays = self.candidates[rows], self.top_scores[rows], self.n_known[rows]
        hints = {source: ranked.part(rows) for source, ranked in self.hints.items()}
        return Batch(self.queries[rows], self.slots.part(rows), *arrays, hints)


class Family(ABC):
    """Features that are computed together. Build any index of the view in `__init__`."""

    features: ClassVar[tuple[Feature, ...]]
    per_slot: ClassVar[bool] = False
    """Whether there is a value for each context slot of a query. The highest stands for all."""
    needs: ClassVar[frozenset[Trait]] = frozenset()
    is_batched: ClassVar[bool] = False
    """Whether it gets a whole batch, as suits torch and numpy. Kernels get parts, in threads."""

    def __init__(self, view: GraphView) -> None:
        self.view, self._forms = view, self.forms(view.retriever.knows_qualifiers)
        self._dtype = np.dtype([(each.name, "f4") for each in self.features], align=True)
        self._scaled = [at for at, each in enumerate(self.features) if each.unit]
        self._units = np.array([[each.unit] for each in self.features if each.unit], np.float32)

    @abstractmethod
    def fill(self, batch: Batch, out: Records) -> None:
        """Set fields of `out[query, place]`, or `out[slot, place]`. They start at zero."""

    @classmethod
    def forms(cls, qualified: bool) -> dict[str, list[int]]:
        """The suffix of each form's columns, and which features get that form."""
        every = list(range(len(cls.features)))
        gapped = [at for at in every if cls.features[at].gap]
        pooled = {".mean": every, ".lowest": gapped} if cls.per_slot and qualified else {}
        return {"": every, ".gap": gapped} | pooled

    def columns(self, batch: Batch) -> Floats:
        """By query, column and place. The mean and lowest over slots are less the highest."""
        rows = len(batch.slots.entities if self.per_slot else batch.candidates)
        records = np.zeros((rows, batch.candidates.shape[1]), self._dtype)
        self.fill(batch, records)
        values = records[..., None].view(np.float32).transpose(0, 2, 1).copy()
        if self._scaled:
            values[:, self._scaled] = np.log(values[:, self._scaled] / self._units + 1)
        forms: dict[str, Floats] = {"": values}
        forms |= _pooled(values, batch.slots.offsets) if self.per_slot else {}
        forms[".gap"] = forms[""] - forms[""].max(-1, keepdims=True)
        return np.hstack([forms[suffix][:, chosen] for suffix, chosen in self._forms.items()])


def _pooled(values: Floats, offsets: Ints) -> dict[str, Floats]:
    starts, counts = offsets[:-1], np.diff(offsets)
    highest, lowest, total = values[starts], values[starts], values[starts]
    for nth in range(1, counts.max()):
        longer = np.flatnonzero(counts > nth)
        more = values[starts[longer] + nth]
        highest[longer] = np.maximum(highest[longer], more)
        if nth < MAIN_SLOTS:
            lowest[longer] = np.minimum(lowest[longer], more)
            total[longer] += more
    total /= np.minimum(counts, MAIN_SLOTS, dtype=np.float32)[:, None, None]
    return {"": highest, ".mean": total - highest, ".lowest": lowest - highest}
