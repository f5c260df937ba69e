"""An index of the values that nodes hold, whole or within a longer text.

Values are compared by their letters and digits alone, so "WN3 4NL" equals "wn3-4nl". A channel is
a field and a way of holding a value. The nodes that hold one value in one channel form a group.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kgcomplete.data.arrays import Ints, Records, among, distinct, offsets_of, run_starts
from kgcomplete.data.contents import Texts
from kgcomplete.learn.compiled import kernel
from kgcomplete.learn.hash_table import locate, table_of
from kgcomplete.learn.runtime import in_threads
from kgcomplete.models.evidence.text.words import SEED, Words, hashed

WHOLE, WITHIN, START = WAYS = range(3)
"""The text is the value; has it among its words; or is one word that starts with it."""
_MOST_WORDS = 8  # A value of more words is matched only as a whole.
_LEAST_START, _LONGEST_CODE = 2, 24  # Letters.
_FOUND = np.dtype([("text", "i4"), ("value", "i4"), ("way", "i2"), ("position", "i2")])


@dataclass(frozen=True, eq=False)
class ValueIndex:
    """
    Attributes:
        first_groups: Value v has the groups from `first_groups[v]` up to the next.
        values, channels: Each group's.
        first_holders: Group g has the `holders` from `first_holders[g]` up to the next, in order.
        positions: For each holder, the number of the word at which the value first starts.
        first_held: Node n has the `held` from `first_held[n]` up to the next.
        held: Indexes of `holders`.
        group_of: The group of each of `holders`.
        examples: For each value, a row of the texts that is that value.
    """

    first_groups: Ints
    values: Ints
    channels: Ints
    first_holders: Ints
    holders: Ints
    positions: Ints
    first_held: Ints
    held: Ints
    group_of: Ints
    examples: Ints

    @classmethod
    def of(cls, texts: Texts, nodes: Ints, n_entities: int) -> Self:
        """`nodes` has each text's node, or -1. A value that only one node holds is left out."""
        found, examples = _found_in(texts, nodes)
        holders = nodes[found["text"]].astype(np.int32)
        channels = texts.field_of[found["text"]] * len(WAYS) + found["way"]
        groups = found["value"].astype(np.int64) << 32 | channels
        order = np.lexsort((holders, groups))
        groups, holders, positions = groups[order], holders[order], found["position"][order]
        del found, channels, order
        is_first, values = run_starts(groups) | run_starts(holders), groups >> 32
        is_shared = np.zeros(len(examples), bool)
        is_shared[values[run_starts(holders) & ~run_starts(values)]] = True
        kept = is_first & is_shared[values]
        groups, holders, is_start = groups[kept], holders[kept], run_starts(groups[kept])
        values, channels = np.divmod(groups[is_start], 2**32)
        return cls(
            offsets_of(np.bincount(values, minlength=len(examples))),
            *(values, channels, np.append(np.flatnonzero(is_start), len(holders))),
            *(holders, positions[kept], offsets_of(np.bincount(holders, minlength=n_entities))),
            np.argsort(holders, kind="stable").astype(np.int32),
            *(np.cumsum(is_start, dtype=np.int32) - 1, examples),
        )

    def holders_in(self, channels: Ints) -> Ints:
        return distinct(self.holders[np.isin(self.channels, channels)[self.group_of]])

    def sizes(self, groups: Ints) -> Ints:
        return self.first_holders[groups + 1] - self.first_holders[groups]


def field_of(channels: Ints) -> Ints:
    return channels // len(WAYS)


def way_of(channels: Ints) -> Ints:
    return channels % len(WAYS)


def _found_in(texts: Texts, nodes: Ints) -> tuple[Records, Ints]:
    """Where each value occurs, and a text that is each. A value is the whole of some text."""
    pieces, nothing = list(texts.pieces()), np.zeros(0, np.int64)
    hashes = in_threads(lambda rows: _hashes(Words.of(texts.joined(rows))), pieces)
    wholes = np.concatenate([nothing, *(whole for whole, _ in hashes)])
    rows = np.flatnonzero((nodes >= 0) & (wholes != SEED))
    values, first = np.unique(wholes[rows], return_index=True)
    openings = distinct(np.concatenate([nothing, *(own for _, own in hashes)]))
    openings = openings[~among(openings.view(np.uint64), values.view(np.uint64))]
    table, _ = table_of(np.concatenate([values, openings]))

    def search(piece: slice) -> Records:
        words = Words.of(texts.joined(piece))
        found = np.empty(2 * (len(words.starts) + len(words.texts)), _FOUND)
        found = found[: _find(words, wholes[piece], table, len(values), found)]
        found["text"] += piece.start
        return np.asarray(found[nodes[found["text"]] >= 0])

    return np.concatenate([np.zeros(0, _FOUND), *in_threads(search, pieces)]), rows[first]


@kernel
def _hashes(words: Words) -> tuple[Ints, Ints]:
    """Of each text, and of the first words of those that are short enough to lie within others."""
    texts, starts, letters = words
    wholes, openings = np.empty(len(texts) - 1, np.int64), np.empty(len(starts), np.int64)
    count = 0
    for text in range(len(wholes)):
        state, is_short = SEED, texts[text + 1] - texts[text] <= _MOST_WORDS
        for word in range(texts[text], texts[text + 1]):
            openings[count] = state = hashed(state, letters, starts[word], starts[word + 1])
            count += is_short and word + 1 < texts[text + 1]
        wholes[text] = state
    return wholes, openings[:count].copy()


@kernel
def _find(words: Words, wholes: Ints, table: Records, n_values: int, found: Records) -> int:
    """Fill `found`, as far as it has room. The table's other numbers are the openings of values."""
    (texts, starts, letters), count = words, 0

    def add(count: int, text: int, state: int, way: int, position: int) -> int:
        entry = table[locate(table, state)]
        if entry.hash == 0 or entry.number >= n_values or count == len(found):
            return count
        own = found[count]
        own.text, own.value, own.way, own.position = text, entry.number, way, position
        return count + 1

    for text in range(len(wholes)):
        first, stop = texts[text], texts[text + 1]
        count = add(count, text, wholes[text], WHOLE, 0)
        for word in range(first, stop):
            state = SEED
            for last in range(word, min(word + _MOST_WORDS, stop - (word == first))):
                state = hashed(state, letters, starts[last], starts[last + 1])
                if table[locate(table, state)].hash == 0:
                    break
                count = add(count, text, state, WITHIN, word - first)
        if stop - first == 1 and starts[stop] - starts[first] <= _LONGEST_CODE:
            before, end = count, starts[stop] - 1
            while count == before and end >= starts[first] + _LEAST_START:
                state, end = hashed(SEED, letters, starts[first], end), end - 1
                if state != wholes[text]:  # As it is if only an accent was cut off.
                    count = add(count, text, state, START, 0)
    return count
