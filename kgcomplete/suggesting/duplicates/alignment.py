"""Compares two short texts word by word, allowing for initials, joined words and misspellings."""

from typing import NamedTuple

import numpy as np

from kgcomplete.data.arrays import Floats, Ints, among
from kgcomplete.data.contents import END
from kgcomplete.learn.compiled import helper, kernel
from kgcomplete.models.evidence.text.terms import word_hashes
from kgcomplete.models.evidence.text.words import Words
from kgcomplete.suggesting.duplicates.records import Field

_IDLE_WORDS = "the mr inc incorporated ltd limited llc corp corporation co plc gmbh"
"""A name means the same with these and without."""
_LEAST_MISSPELT, _LEAST_JOINED, _MOST_JOINED = 5, 3, 4  # Letters, letters and words.
_RARER = 4
"""A misspelling is unique, or this much rarer than the word. Else it is another word."""
_FIRST_UNSPACED = 0xE00  # From here on, one letter may be a word.
_TOTALS = np.dtype([(name, "f4") for name in ("shared", "left", "numbers", "variants", "moves")])


class Alignment(NamedTuple):
    """For pairs of texts. A word weighs its rarity, the log of one over the share that have it.

    Attributes:
        shared: The weight of the words that both have.
        extra, replaced: The share of a text's weight that the other lacks: the higher, and the
            lower. If one text only adds words, nothing is replaced.
        numbers: How many of the two texts have a number that the other lacks, or has elsewhere.
        variants: How many words match only as an initial, a plural or a misspelling.
        moves: 0 if the words are in order, 1 if the end was moved to the front, and else more.
    """

    shared: Floats
    extra: Floats
    replaced: Floats
    numbers: Floats
    variants: Floats
    moves: Floats

    @classmethod
    def of(cls, field: Field, firsts: Ints, seconds: Ints) -> Alignment:
        """Of pairs of records that both have the field."""
        words, hashes, times = field.words
        rarity = np.log((field.times.sum() + 1) / np.minimum(times, field.times.sum()))
        rarity *= ~among(hashes, word_hashes(Words.of(_IDLE_WORDS + END)))
        sides = np.zeros((2, len(firsts)), _TOTALS)
        ones, others = field.numbers[firsts], field.numbers[seconds]
        _align(words, hashes, times, rarity, ones, others, sides[0])
        _align(words, hashes, times, rarity, others, ones, sides[1])
        whole = sides["shared"] + sides["left"]
        lacking = np.where(whole > 0, sides["left"] / np.maximum(whole, 1e-9), ones != others)
        numbers = np.sign(sides["numbers"]).sum(0)
        counts = numbers, sides["variants"].max(0), sides["moves"].max(0)
        return cls(sides["shared"].min(0), lacking.max(0), lacking.min(0), *counts)


@kernel
def _align(
    words: Words,
    hashes: Ints,
    times: Ints,
    rarity: Floats,
    ones: Ints,
    others: Ints,
    totals: np.ndarray,
) -> None:
    """Add up, for each pair, what becomes of the first text's words in the second."""
    texts, starts, letters = words
    for pair in range(len(ones)):
        first, count = texts[others[pair]], texts[others[pair] + 1] - texts[others[pair]]
        own, opening, last = totals[pair], -1, -1
        several = min(count, texts[ones[pair] + 1] - texts[ones[pair]]) > 1
        for word in range(texts[ones[pair]], texts[ones[pair] + 1]):
            if rarity[word] == 0:
                continue
            has_digit, place, is_same = False, -1, False
            for at in range(starts[word], starts[word + 1]):
                has_digit |= _is_digit(letters[at])
            for step in range(count):  # From the last match on, so that a repeat keeps its order.
                other = (last + 1 + step) % count
                if hashes[first + other] == hashes[word]:
                    place, is_same = other, True
                    break
                if place < 0 and not has_digit:
                    place = other if _is_variant(words, times, word, first + other, several) else -1
            if not is_same and _is_joined(words, word, ones[pair], others[pair]):
                own.shared += rarity[word]
            elif place < 0:
                own.left += rarity[word]
                own.numbers += has_digit
            else:
                own.shared += min(rarity[word], rarity[first + place])
                own.variants += not is_same
                own.moves += place <= last
                own.numbers += has_digit and place <= last
                opening, last = place if opening < 0 else opening, place
        own.moves += own.moves > 0 and last >= opening


@helper
def _is_digit(letter: int) -> bool:
    return 48 <= letter <= 57


@helper
def _is_variant(words: Words, times: Ints, word: int, other: int, several: bool) -> bool:
    """An initial among `several` words, a plural, or one slip that spares the first letter."""
    _, starts, letters = words
    if starts[word + 1] - starts[word] > starts[other + 1] - starts[other]:
        word, other = other, word
    one, two = starts[word], starts[other]
    short, long = starts[word + 1] - one, starts[other + 1] - two
    front = back = 0
    while front < short and letters[one + front] == letters[two + front]:
        front += 1
    if front == 0 or letters[one] >= _FIRST_UNSPACED or _is_digit(letters[two + long - 1]):
        return False
    if short == 1 or (front == short == long - 1 and letters[two + front] == ord("s")):
        return bool(long > 4 if short > 1 else long > 3 and several)
    while (
        back < short - front and letters[one + short - 1 - back] == letters[two + long - 1 - back]
    ):
        back += 1
    is_swap = (
        short == long == front + back + 2
        and letters[one + front] == letters[two + front + 1]
        and letters[one + front + 1] == letters[two + front]
    )
    rarer, commoner = min(times[word], times[other]), max(times[word], times[other])
    is_stray = rarer == 1 or _RARER * rarer <= commoner
    return bool(is_stray and long >= _LEAST_MISSPELT and (long - front - back <= 1 or is_swap))


@helper
def _is_joined(words: Words, word: int, text: int, other: int) -> bool:
    """Whether it lies in a run of words that spells the same as a run in the other text."""
    texts, starts, letters = words
    for opening in range(max(word + 1 - _MOST_JOINED, texts[text]), word + 1):
        for rival in range(texts[other], texts[other + 1]):
            one, two, own, theirs = starts[opening], starts[rival], opening, rival
            while (
                one < starts[texts[text + 1]]
                and two < starts[texts[other + 1]]
                and letters[one] == letters[two]
            ):
                one, two = one + 1, two + 1
                own += one == starts[own + 1]
                theirs += two == starts[theirs + 1]
                if one == starts[own] and two == starts[theirs]:
                    if own > word and one - starts[opening] >= _LEAST_JOINED:
                        return True
                    break
    return False
