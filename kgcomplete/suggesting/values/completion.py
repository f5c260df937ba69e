"""Completes one slot: exact values where they can be had, and else ranges."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from kgcomplete.data import terms
from kgcomplete.data.arrays import Floats, Ints
from kgcomplete.data.wording import Detail
from kgcomplete.suggesting.confidence.recalibration import Recalibration
from kgcomplete.suggesting.kinds import MissingLabel, MissingProperty
from kgcomplete.suggesting.kinds.property import ESTIMATE
from kgcomplete.suggesting.nodes.slots import Slot
from kgcomplete.suggesting.quality import NO_BETTER, TOO_THIN
from kgcomplete.suggesting.values import reasons
from kgcomplete.suggesting.values.amounts import AmountPredictor
from kgcomplete.suggesting.values.exact import LEAST_EXAMPLES, TESTED, Answers, ExactPredictor

_LIKELY = 0.5  # An amount's exact value is suggested from this chance on, in place of a range.
_CORRECTED = 1e-3  # A smaller change of confidence is rounding.


class Proposal(NamedTuple):
    """A value for a node, by its row. `value` is its number, or that of the best in a range."""

    row: int
    term: str
    value: int
    confidence: float
    first_confidence: float
    is_estimate: bool = False

    @property
    def claim(self) -> str:
        return ESTIMATE if terms.is_range(self.term) else self.term


class Completion:
    def __init__(self, slot: Slot, rng: np.random.Generator, tested: int = TESTED) -> None:
        self.slot, self._rng, self._tested = slot, rng, tested
        self.kind, self.nodes = (
            MissingLabel if slot.is_labels else MissingProperty,
            slot.population.nodes,
        )

    @cached_property
    def _exact(self) -> ExactPredictor | None:
        predictor = ExactPredictor(self.slot, self._rng, self._tested)
        return predictor if len(predictor.holders) >= LEAST_EXAMPLES else None

    @cached_property
    def exact(self) -> ExactPredictor | None:
        """If it does better than popularity. For a label, knowing who lacks one may be all."""
        is_told = self.slot.is_labels and (len(self.slot.groups) > 1 or self.slot.required)
        return self._exact if self._exact and (self._exact.test.is_better or is_told) else None

    @cached_property
    def amounts(self) -> AmountPredictor | None:
        if self.slot.own.sort != "amount" or self.slot.own.is_list:
            return None
        predictor = AmountPredictor(self.slot, self._rng, self._tested)
        is_tested = len(predictor.holders) >= LEAST_EXAMPLES and predictor.varies
        return predictor if is_tested and predictor.is_better else None

    @property
    def refusal(self) -> str:
        return "" if self.exact or self.amounts else NO_BETTER if self._exact else TOO_THIN

    def quality(self) -> dict[str, Any]:
        """A row like those of relations. An amount that only has ranges has no rank."""
        test = self._exact.test if self._exact else None
        is_ranked = test and (self.exact or not self.amounts)
        lost = float(self.slot.lost.sum())
        share = None if self.refusal else lost / (lost + int(self.slot.has.sum()))
        return {
            "kind": self.kind.kind,
            "name": self.slot.title,
            "examples": int(self.slot.has.sum()),
            "hidden": test.hidden if test else 0,
            "mrr": test.mrr if test and is_ranked else None,
            "popularity_mrr": test.popularity_mrr if test and is_ranked else None,
            "missing_share": share,
            "estimated_share": share,
            "refusal": self.refusal or None,
        }

    def for_gaps(
        self, rows: Ints, needed: Floats, least: float, any_width: bool = False
    ) -> Iterator[Proposal]:
        """For nodes that hold nothing, each with the chance that it `needed` a value."""
        unsure = rows
        if self.exact and len(rows):
            answers = self.exact.answers(rows)
            answers = answers.take(answers.chances >= _LIKELY) if self.amounts else answers
            unsure = np.setdiff1d(rows, answers.rows)
            yield from self.proposed(
                answers._replace(chances=answers.chances * needed[answers.rows]), least
            )
        if self.amounts and len(unsure):
            found, value = self.amounts.estimates(unsure), self.nodes.values.value
            chances = self.amounts.coverage * needed[unsure]
            for at in np.flatnonzero((found.is_telling | any_width) & (chances >= least)).tolist():
                low, high, chance = (
                    value(found.lows[at]),
                    value(found.highs[at]),
                    float(chances[at]),
                )
                term = terms.value_term(low if low == high else terms.between(low, high))
                yield Proposal(int(unsure[at]), term, int(found.best[at]), chance, chance, True)

    def proposed(self, answers: Answers, least: float = 0) -> Iterator[Proposal]:
        kept = answers.take(answers.chances >= least)
        for row, value, chance in zip(*(column.tolist() for column in kept), strict=True):
            yield Proposal(row, terms.value_term(self.value(value)), value, chance, chance)

    def further(self, rows: Ints, least: float) -> Iterator[Proposal]:
        """Further items for nodes that have some."""
        found = self._exact.further(rows) if self._exact and self.slot.own.is_list else None
        return self.proposed(found, least) if found else iter(())

    def value(self, number: int) -> terms.Value:
        return self._exact.value(number) if self._exact else self.slot.value(number)

    def node(self, proposal: Proposal) -> int:
        return int(self.slot.population.members[proposal.row])

    def corrected(self, found: Sequence[Proposal], recalibration: Recalibration) -> list[Proposal]:
        if not found or not recalibration.corrects(self.kind.kind, self.slot.title):
            return list(found)
        heads = self.nodes.vocabulary.entity_hashes[list(map(self.node, found))]
        answers = terms.hashes_of([each.claim for each in found])
        before = np.array([each.confidence for each in found])
        after = recalibration.named(self.kind.kind, self.slot.title, heads, answers, before)
        return [each._replace(confidence=x) for each, x in zip(found, after.tolist(), strict=True)]

    def suggestion(self, proposal: Proposal) -> MissingProperty:
        vocabulary, slot, node = self.nodes.vocabulary, self.slot, self.node(proposal)
        is_range = terms.is_range(proposal.term)
        if self.amounts and proposal.is_estimate:
            why = reasons.for_amount(self.amounts, proposal.row, proposal.value)
        else:
            assert self._exact
            why = reasons.for_exact(self._exact, proposal.row, proposal.value)
        basis = "estimated" if slot.has[proposal.row] else "gap"
        is_corrected = abs(proposal.confidence - proposal.first_confidence) > _CORRECTED
        own = self.kind(
            text="",
            confidence=round(proposal.confidence, 6),
            first_confidence=round(proposal.first_confidence, 6),
            basis="verdicts" if is_corrected else basis,
            head=vocabulary.terms[node],
            tail=vocabulary.terms[node],
            head_name=vocabulary.names[node],
            tail_name=vocabulary.names[node],
            relation=slot.population.label or str(terms.plain(proposal.term)),
            addition=Detail(slot.name, proposal.term, ""),
            best=terms.value_term(self.nodes.values.value(proposal.value)) if is_range else None,
            is_one_of_many=slot.own.is_list,
            keys=[],
            reasons=[each.text for each in why],
            evidence=list(dict.fromkeys(link for each in why for link in each.cited)),
        )
        return own.worded(vocabulary.distinct_names[node]).with_id()
