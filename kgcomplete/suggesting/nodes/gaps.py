"""An account of the properties and labels that nodes lack, in the rows of `gaps`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kgcomplete.data.arrays import Ints, among
from kgcomplete.data.same_as import SAME_AS
from kgcomplete.data.terms import digest
from kgcomplete.suggesting.gaps import account
from kgcomplete.suggesting.gaps.account import Row
from kgcomplete.suggesting.gaps.census import LIKELY, USUAL
from kgcomplete.suggesting.nodes.index import Population
from kgcomplete.suggesting.nodes.slots import Group, Slot

_LEAST_SAMPLE = 100
"""A category that so many nodes have is asked about, however many more lack it."""


@dataclass(frozen=True)
class Attempt:
    """What a run did about a slot.

    Attributes:
        refusal: Why it gets no suggestions; empty if it does.
        asked, answered, suggested: The rows for which a value was sought, reached the `least`
            confidence, and was within the limit.
    """

    refusal: str
    least: float
    asked: Ints
    answered: Ints
    suggested: Ints


def slot_state(slot: Slot) -> str:
    """Equal for as long as its counts are."""
    return digest([slot.title, slot.required, slot.refusal, int(slot.has.sum()), len(slot.has)])


def slot_rows(slot: Slot, attempt: Attempt | None = None) -> list[Row]:
    """None if it has no gaps. Where only some nodes usually have it, only those are counted."""
    having, groups = int(slot.has.sum()), slot.groups
    is_sample = slot.own.is_category and not (slot.is_labels or slot.refusal)
    is_sample &= having >= _LEAST_SAMPLE and not any(group.is_usual for group in groups)
    is_general = having >= USUAL * len(slot.has) and not slot.is_labels
    is_general &= any(group.is_usual for group in groups)
    if not (is_general or is_sample or slot.required is not None):
        groups = [group for group in groups if group.lost >= LIKELY]
    outcomes = Counter[str]()
    for group in groups:
        for outcome, count in _outcomes(slot, group, is_sample, attempt):
            outcomes[outcome] += count
    lacking, noun = outcomes.total(), slot.population.noun
    wanted = (
        slot.name
        if not slot.is_labels
        else "a further label"
        if slot.population.label
        else "a label"
    )
    whose = f"{noun}s"
    if len(groups) < len(slot.groups):
        whose = f"{whose} {groups[0].condition}" if len(groups) == 1 else f"comparable {whose}"
    row = account.row_of(
        holder=slot.population.label,
        slot=slot.name,
        kind="label" if slot.is_labels else "property",
        holders=sum(len(group.rows) for group in groups),
        lost=0 if is_sample else sum(float(slot.lost[group.rows].sum()) for group in groups),
        outcomes=outcomes,
        required=slot.required,
        state=slot_state(slot),
    )
    if outcomes[account.UNSURE] and not slot.refusal:
        row["question"] = account.question(row, noun, wanted)
    return [row | {"text": account.sentence(row, whose, wanted)}] if lacking else []


def _outcomes(
    slot: Slot, group: Group, is_sample: bool, attempt: Attempt | None
) -> Iterator[tuple[str, int]]:
    rows = group.rows[~slot.has[group.rows]]
    if attempt:
        is_suggested = among(rows, attempt.suggested)
        yield "", int(is_suggested.sum())
        rows = rows[~is_suggested]
    if slot.required is False:
        yield account.OPTIONAL, len(rows)
    elif not (group.is_usual or is_sample) and group.condition:
        yield f"those {group.condition} seldom have it", len(rows)
    elif slot.refusal:
        yield slot.refusal, len(rows)
    elif group.lost < LIKELY:
        yield account.UNSURE, len(rows)
    elif not attempt:
        yield account.NOT_TRIED, len(rows)
    elif attempt.refusal:
        yield attempt.refusal, len(rows)
    else:
        weak = int(np.sum(among(rows, attempt.asked) & ~among(rows, attempt.answered)))
        yield f"no answer reached a confidence of {attempt.least}", weak
        yield account.BEYOND, len(rows) - weak


def duplicates_state(population: Population) -> str:
    graph = population.nodes.graph
    things = len(np.unique(graph.representatives[population.members]))
    return digest([population.label, SAME_AS, len(population), things, len(graph.cells)])


def duplicate_rows(
    population: Population, found: int, suggested: int, expected: float
) -> list[Row]:
    """Each number is one of nodes that have a double. Only a run can tell them."""
    row = account.row_of(
        holder=population.label,
        slot=SAME_AS,
        kind="duplicate",
        holders=len(population),
        lost=expected,
        outcomes=Counter({"": suggested, account.BEYOND: found - suggested}),
        required=None,
        state=duplicates_state(population),
    )
    wanted = f"{SAME_AS} to a likely duplicate"
    return [row | {"text": account.sentence(row, f"{population.noun}s", wanted)}] if found else []
