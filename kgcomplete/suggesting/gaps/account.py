"""An account of every gap that can be seen: it was suggested, or there is a reason why not."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import tomlkit

from kgcomplete.data.arrays import Floats, Hashes, Mask
from kgcomplete.data.terms import digest
from kgcomplete.suggesting.confidence.estimate import Estimate
from kgcomplete.suggesting.gaps.census import LIKELY, USUAL, Group, Slot
from kgcomplete.suggesting.gaps.holders import shown_slot

type Row = dict[str, Any]

COLUMNS = ["holder", "slot", "kind", "holders", "lacking", "lost", "suggested", "unfilled"]
COLUMNS += ["required", "question", "text"]

NOT_TRIED = "no sync has tried them yet"
OPTIONAL = "it is set not to be required"
UNSURE = "it may be optional"
_UNFINISHED = "they also lack an end"
_ENDLESS = "they lack both ends"
BEYOND = "they are beyond the limit"


@dataclass(frozen=True)
class Attempt:
    """What a run did about the gaps. Each function takes their keys, from `Slot.keys`.

    Attributes:
        refusal: Why a slot gets no suggestions; empty if it does.
        best: The confidence of each gap's best answer, or NaN if none was sought.
        best_as_gap: The same among answers whose confidence is scaled by the chance of a loss.
        least: The confidence that a slot's suggestions need.
    """

    refusal: Callable[[Slot], str]
    is_suggested: Callable[[Hashes], Mask]
    best: Callable[[Hashes], Floats]
    best_as_gap: Callable[[Hashes], Floats]
    least: Callable[[Slot], float]


def account(slots: list[Slot], estimate: Estimate, attempt: Attempt | None = None) -> list[Row]:
    """A row for each slot that has gaps. Those that most likely lost the most come first."""
    rows = (_row(slot, estimate, attempt) for slot in slots)
    return in_order(row for row in rows if row["lacking"])


def with_earlier(rows: list[Row], earlier: list[Row], states: Collection[str]) -> list[Row]:
    """A run knows more than counting does, so its row stands while its slot has not changed."""
    kept = {(row["holder"], row["slot"]): row for row in earlier if row["state"] in states}
    return in_order(({(row["holder"], row["slot"]): row for row in rows} | kept).values())


def in_order(rows: Iterable[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (-row["lost"], -row["lacking"]))


def slot_state(slot: Slot) -> str:
    sizes = sum(len(group.empty) for group in slot.groups), len(slot.holders.members)
    return digest([slot.holders.name, slot.setting, slot.sort, slot.required, *sizes])


def _row(slot: Slot, estimate: Estimate, attempt: Attempt | None) -> Row:
    """Where a slot is usual among only some of its holders, only likely losses are counted."""
    holders, having = slot.holders, sum(group.having for group in slot.groups)
    is_general = having >= USUAL * len(holders.members)
    is_general &= len(slot.groups) == 1 or not holders.are_all_nodes
    is_general |= slot.sort == "end" or slot.required is not None
    groups = [g for g in slot.groups if is_general or estimate.lost(slot, g) >= LIKELY]
    endless = holders.snapshot.endless.get(holders.name, 0) if slot.sort == "end" else 0
    outcomes, lost, fillable = Counter({_ENDLESS: endless}), float(endless), 0
    for group in groups:
        chance = estimate.lost(slot, group)
        lost += chance * len(group.empty)
        for outcome, count in _outcomes(slot, group, chance, attempt):
            outcomes[outcome] += count
        if attempt and 0 < chance < LIKELY and group.is_usual:
            best = attempt.best_as_gap(slot.keys(group.empty))
            fillable += int(np.sum(best / chance >= attempt.least(slot)))
    row = row_of(
        holder=holders.name,
        slot=slot.setting,
        kind=slot.sort,
        holders=endless + sum(int(group.sizes.sum()) for group in groups) - holders.doubles,
        lost=lost,
        outcomes=outcomes,
        required=slot.required,
        state=slot_state(slot),
    )
    noun, wanted = _nouns(slot)
    if outcomes[UNSURE]:
        gain = f" That would fill at least {fillable:,}." if fillable else ""
        row["question"] = question(row, noun, wanted) + gain
    whose = f"{noun}s"
    if len(groups) < len(slot.groups):
        whose = f"{whose} {groups[0].condition}" if len(groups) == 1 else f"comparable {whose}"
    return row | {"text": sentence(row, whose, wanted)}


def row_of(outcomes: Counter[str], lost: float, **columns: Any) -> Row:
    """`outcomes` counts the gaps by their reason to stay empty. No reason means suggested."""
    unfilled = {why: count for why, count in outcomes.most_common() if why and count}
    counts = {"lacking": outcomes.total(), "lost": round(lost), "suggested": outcomes[""]}
    return columns | counts | {"unfilled": unfilled, "question": None}


def _outcomes(
    slot: Slot, group: Group, lost: float, attempt: Attempt | None
) -> Iterator[tuple[str, int]]:
    """How many of a group's gaps have each reason to stay empty. No reason means suggested."""
    rows = slot.fillable(group.empty)
    yield _UNFINISHED, len(group.empty) - len(rows)
    if attempt:
        is_suggested = attempt.is_suggested(slot.keys(rows))
        yield "", int(is_suggested.sum())
        rows = rows[~is_suggested]
    if slot.required is False:
        yield OPTIONAL, len(rows)
    elif not slot.required and not group.is_usual and group.condition:
        yield f"those {group.condition} seldom have it", len(rows)
    elif attempt and (refusal := attempt.refusal(slot)) and lost >= LIKELY:
        yield refusal, len(rows)
    elif lost < LIKELY:
        yield UNSURE, len(rows)
    elif attempt:
        least = attempt.least(slot)
        weak = int(np.sum(attempt.best(slot.keys(rows)) < least))
        yield f"no answer reached a confidence of {least}", weak
        yield BEYOND, len(rows) - weak
    else:
        yield NOT_TRIED, len(rows)


def _nouns(slot: Slot) -> tuple[str, str]:
    """What one holder is called, and what it lacks."""
    holders, snapshot = slot.holders, slot.holders.snapshot
    is_node = holders.table is None or holders.name in snapshot.schema.reified
    name = holders.name if holders.table is None else shown_slot(snapshot.vocabulary, holders.name)
    target = f" ({slot.target_label})" if slot.target_label else ""
    noun = f"{name} {'node' if is_node else 'relationship'}"
    return noun, shown_slot(snapshot.vocabulary, slot.name) + target


def question(row: Row, noun: str, wanted: str) -> str:
    table = tomlkit.key(["gaps", row["holder"], row["slot"]]).as_string()
    return f"Should every {noun} have {wanted}? If so, set `required = true` under [{table}]."


def sentence(row: Row, whose: str, wanted: str) -> str:
    verb = "lacks" if row["lacking"] == 1 else "lack"
    parts = [f"{row['lacking']:,} of {row['holders']:,} {whose} {verb} {wanted}"]
    parts += [f"{row['suggested']:,} suggested"] * (row["suggested"] > 0)
    for why, count in row["unfilled"].items():
        how_many = "none suggested" if count == row["lacking"] else f"{count:,} not"
        parts.append(f"{how_many}, because {why}")
    return "; ".join(parts) + "."
