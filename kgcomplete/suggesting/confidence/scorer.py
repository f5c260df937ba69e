"""Confidence before any verdict: measured where a gap can be seen, and estimated elsewhere."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np

from kgcomplete.data.arrays import Floats, Hashes, Ints, Mask, among, rank_within, runs
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.models.base import Reference
from kgcomplete.suggesting.candidates import Candidates
from kgcomplete.suggesting.confidence.estimate import Estimate
from kgcomplete.suggesting.confidence.open_ended import SUREST, OpenEnded, SearchFit
from kgcomplete.suggesting.gaps.census import LIKELY, Required, Slot, census, filled_keys
from kgcomplete.suggesting.gaps.filling import GapFiller, Questions
from kgcomplete.suggesting.gaps.newcomers import newness
from kgcomplete.suggesting.generator import CandidateGenerator
from kgcomplete.suggesting.kinds import Kind

_NEARLY_ALL = 0.9  # Of a slot's gaps are lost, so that little is left to tell apart.
_QUESTIONS = 2  # For each that a search may ask, since gaps are the better bet.


class Scorer:
    """For the graph as it is now, which may be later than the backtest."""

    def __init__(
        self,
        snapshot: Snapshot,
        fits: Mapping[str, SearchFit],
        filler: GapFiller | None,
        gap_counts: Ints,
        references: list[Reference],
        stated_shares: Mapping[str, float],
        required: Required,
    ) -> None:
        self._vocabulary, self._filler = snapshot.vocabulary, filler
        self.slots = census(snapshot, required)
        lists = [(fit.strata, fit.hits) for fit in fits.values()]
        self._references = references
        self.estimate = Estimate(snapshot, self.slots, lists, stated_shares, gap_counts, references)
        exactness = filler.exactness if filler else 0
        self.open_ended = {name: OpenEnded(fits[name], self.estimate, exactness) for name in fits}
        self._newness = newness(snapshot)

    def of_search(self, name: str, found: Candidates) -> Floats:
        """What a reference gives is as good as a gap that can be counted, with its answer."""
        confidence, keys = self.open_ended[name].of(found), found.statements.triple_keys()
        for each in self._references if len(found) else ():
            counted = min(self.estimate.unmet(each) * each.precision, SUREST)
            is_given = among(keys, each.unmet.triple_keys()) & (found.statements.sizes == 2)
            confidence = np.maximum(confidence, counted * is_given)
        return confidence

    def can_fill(self, slot: Slot) -> bool:
        return bool(self._filler and slot.role in self._filler.roles)

    @cached_property
    def _gaps(self) -> tuple[Questions, Hashes, Floats]:
        """The questions that are answered as gaps: with keys, and the chance that one is due.

        Where a gap is probably none, and much else bears on that, the searches judge it better.
        """
        parts, keys, chances = [], [np.zeros(0, np.uint64)], [np.zeros(0)]
        for slot in filter(self.can_fill, self.slots):
            for group in slot.groups:
                lost, rows = self.estimate.lost(slot, group), slot.fillable(group.empty)
                is_plain = group.is_usual and (slot.is_uniform or lost >= LIKELY)
                is_asked = is_plain or slot.sort == "end" or slot.required is not None
                due = self._due_to_new(slot, rows)
                rows, due = rows[is_asked | (due > 0)], due[is_asked | (due > 0)]
                if len(rows):
                    parts.append((slot, slot.blanks(rows)))
                    keys.append(slot.keys(rows))
                    chances.append(np.maximum(lost, due))
        return Questions.of(parts), np.concatenate(keys), np.concatenate(chances)

    def _due_to_new(self, slot: Slot, rows: Ints) -> Floats:
        """For new nodes among these. They have no relationships to be compared by, so all count."""
        if slot.sort != "relationship" or slot.required is not None:
            return np.zeros(len(rows))
        chances = self._newness[slot.holders.members]
        coverage = sum(group.having for group in slot.groups) / max(np.sum(chances == 0), 1)
        is_measured = self._filler and self._filler.knows_new_nodes
        return np.asarray(chances[rows] * (1 if is_measured else coverage))

    def fills_gap(self, found: Candidates, kind: Kind) -> Mask:
        """Whether each of a search's candidates is left to the answers to those questions.

        Where some of the gaps are lost and some are not, a search can tell which by the evidence.
        """
        _, keys, lost = self._gaps
        keys = keys[(lost == 0) | (lost >= _NEARLY_ALL)]
        return np.asarray(among(filled_keys(found, kind, self._vocabulary), keys).any(1))

    def _turns(self, generator: CandidateGenerator) -> list[Ints]:
        """The questions that there is time for, and the rest. The likeliest gaps come first."""
        questions, _, lost = self._gaps
        order = np.lexsort((rank_within(questions.numbers), -lost.round(1)))
        return np.split(order[lost[order] > 0], [_QUESTIONS * generator.max_queries])

    def unasked(self, generator: CandidateGenerator) -> Hashes:
        _, keys, _ = self._gaps
        return keys[self._turns(generator)[1]]

    def filled(
        self, generator: CandidateGenerator, only: Hashes | None = None
    ) -> Iterator[tuple[Kind, Candidates, Floats]]:
        """Answers to the gaps, or to those with some keys."""
        questions, keys, lost = self._gaps
        order = self._turns(generator)[0] if only is None else np.flatnonzero(among(keys, only))
        if not self._filler or not len(order):
            return
        asked = questions.take(order)
        rows, found, right = self._filler.answer(generator, asked, self._newness > 0)
        confidence = np.minimum(lost[order][rows] * right, SUREST)
        for number, at in runs(asked.numbers[rows]):
            if (slot := asked.slots[number]).sort == "end":
                at = at[np.argsort(-confidence[at], kind="stable")]
                at = at[rank_within(rows[at]) == 0]
            yield slot.kind, found.take(at), confidence[at]
