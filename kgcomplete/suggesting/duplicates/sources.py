"""Sources: where a graph was put together from lists that each have every thing just once.

Then a record's likest one is nearly always from another list, and they are matched one to one.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from kgcomplete.data.arrays import Floats, Ints, Mask, among, distinct, run_starts
from kgcomplete.learn.choice import Choice
from kgcomplete.models.evidence.text.terms import word_hashes
from kgcomplete.suggesting.duplicates.comparison import Comparison, table_of
from kgcomplete.suggesting.duplicates.records import Field, Records
from kgcomplete.suggesting.duplicates.scoring import Names, sorts_of
from kgcomplete.suggesting.nodes.index import NONE

_MOST_SOURCES, _LEAST_PAIRS = 12, 15
_CLEAR, _ALIKE = 0.1, 0.25
"""A clear pair is at least this much more alike than either's next, and so alike in all."""
_WITHIN = 0.3  # The share of clear pairs within a source, over what chance would give.
_SAME_NAMES, _APART = 0.02, 0.3  # Shares of the clear pairs.
_ROUNDS, _MESSAGES = 8, 20
_MOST_FITTED = 200_000  # Pairs.


class Sources(NamedTuple):
    """The field that tells them apart, or None if labels do, and each record's number or `NONE`."""

    field: Field | None
    numbers: Ints


def _clear_pairs(comparison: Comparison, likeness: Floats, margin: float) -> Mask:
    """Those in which each is the other's likest, by some margin."""
    (firsts, seconds), size = comparison.ends, len(comparison.records)
    ends, pairs = np.append(firsts, seconds), np.tile(np.arange(len(firsts)), 2)
    order = np.lexsort((-likeness[pairs], ends))
    ends, pairs = ends[order], pairs[order]
    is_second = np.roll(run_starts(ends), 1) & ~run_starts(ends)
    next_best = np.zeros(size)
    next_best[ends[is_second]] = likeness[pairs[is_second]]
    rival = np.maximum(next_best[firsts], next_best[seconds])
    return (likeness >= rival + margin) & (likeness >= _ALIKE)


def sources_of(comparison: Comparison) -> Sources | None:
    """Names with different numbers are those of siblings, which one source may well have."""
    likeness = comparison.spelling * (comparison.names.numbers < 2)
    found, is_clear = [], _clear_pairs(comparison, likeness, _CLEAR)
    for sources in _possible(comparison.records):
        numbers = sources.numbers
        ones, others = numbers[comparison.firsts[is_clear]], numbers[comparison.seconds[is_clear]]
        known = (ones != NONE) & (others != NONE)
        shares = np.bincount(numbers[numbers != NONE]) / np.count_nonzero(numbers != NONE)
        within = (np.sum(ones[known] == others[known]) + 1) / (known.sum() * shares @ shares + 1)
        if known.sum() >= _LEAST_PAIRS and within <= _WITHIN:
            found.append((within, sources))
    if not found or not _are_of_one_thing(comparison, is_clear):
        return None
    return min(found, key=lambda each: each[0])[1]


def _are_of_one_thing(comparison: Comparison, is_clear: Mask) -> bool:
    """A city and its airport, or a book and its film, also make pairs across a divide.

    But their names are never the same, or else their relationships set them apart.
    """
    is_same = sorts_of(comparison.names)[is_clear] <= Names.VARIANT
    is_apart = comparison.are_linked | (comparison.role_difference > 0.5)
    return bool(is_same.sum() > _SAME_NAMES * len(is_same) and is_apart[is_clear].mean() < _APART)


def _possible(records: Records) -> Iterator[Sources]:
    """A value that names spell out, as "left" or "XL", marks variants and not sources."""
    assert records.name
    for field in records.others:
        is_everywhere = field.times.sum() >= 0.95 * len(records)
        if len(field.times) <= _MOST_SOURCES and is_everywhere and not field.own.is_list:
            words, hashes, _ = records.name.words
            names = np.repeat(np.arange(len(words.texts) - 1), np.diff(words.texts))
            naming = distinct(names[among(hashes, word_hashes(field.words[0]))])
            if records.name.times[naming].sum() <= len(records) / 2:
                yield Sources(field, field.numbers)
    vocabulary = records.population.nodes.vocabulary
    sets, numbers = np.unique(
        vocabulary.label_set_of[records.population.members], return_inverse=True
    )
    if 1 < len(sets) <= _MOST_SOURCES:
        yield Sources(None, numbers)


def matched(comparison: Comparison, sources: Sources, verdicts: Floats) -> Floats:
    """The chance that each pair across sources is a match, by expectation-maximisation.

    A logistic regression learns what matches look like from the last round's chances. Belief
    propagation then gives each record at most one match in each other source. It starts from the
    clear pairs. `verdicts` has 1, 0 or NaN for each pair.
    """
    features = table_of(comparison.features(sources.field))
    start, ends = 1.0 * _clear_pairs(comparison, comparison.spelling, 0), comparison.ends
    numbers = np.unique(sources.numbers, return_inverse=True)[1]
    count = int(numbers.max()) + 1
    slots = [own * count + numbers[other] for own, other in (ends, ends[::-1])]
    sides = [numbers[own] * count + numbers[other] for own, other in (ends, ends[::-1])]
    sizes, chances = np.bincount(numbers).repeat(count), start
    sample, is_judged = slice(None, None, 1 + len(start) // _MOST_FITTED), ~np.isnan(verdicts)
    for _ in range(_ROUNDS):
        labels = np.where(is_judged, verdicts, chances)
        choice = Choice.fit(features[sample], np.arange(len(labels[sample])), labels[sample])
        taken = sum(np.bincount(side, labels, count * count) for side in sides)
        free = ((sizes - taken + 1) / (sizes + 1)).clip(0.02)
        odds = choice.log_odds(features) - np.log(free[sides[0]] * free[sides[1]])
        odds = np.where(is_judged, logit(np.nan_to_num(verdicts).clip(1e-9, 1 - 1e-9)), odds)
        chances = _one_to_one(np.exp(odds.clip(-30, 30)), slots)
    return chances


def _one_to_one(odds: Floats, slots: list[Ints]) -> Floats:
    """The marginals of a matching. A message says how free a pair's slot is of its other pairs."""
    _, numbers = np.unique(np.concatenate(slots), return_inverse=True)
    slots, free = np.split(numbers, 2), [np.ones(len(odds)), np.ones(len(odds))]
    for _ in range(_MESSAGES):
        for side in (0, 1):
            offers = [odds * free[1], odds * free[0]]
            totals = np.bincount(numbers, np.concatenate(offers))
            free[side] = 1 / (1 + (totals[slots[side]] - offers[side]).clip(0))
    believed = odds * free[0] * free[1]
    return believed / (1 + believed)
