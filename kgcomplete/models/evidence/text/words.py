"""Splits texts in any script into words, without regard to case, accents or punctuation."""

import unicodedata
from functools import cache
from typing import NamedTuple

import numpy as np

from kgcomplete.data.arrays import Ints, offsets_of
from kgcomplete.data.contents import END
from kgcomplete.learn.compiled import helper

_GAP, _LETTER, _UNSPACED, _MARK = range(4)
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")
"""These put no spaces between words, so each character counts as one."""
_FIRST_ACCENT, _LAST_ACCENT = 0x300, 0x36F
_MULTIPLIER = 0x2545F4914F6CDD1D
SEED = 0x1B873593
"""The hash of no letters."""


class Words(NamedTuple):
    """Text t has the words from `texts[t]` up to the next, and word w the letters likewise."""

    texts: Ints
    starts: Ints
    letters: Ints

    @classmethod
    def of(cls, joined: str) -> Words:
        """Each text ends with `END`."""
        folded = unicodedata.normalize("NFKD", joined).casefold()
        points = np.frombuffer(folded.encode("utf-32-le"), np.int32)
        table = np.bincount(points, minlength=1).astype(bool).astype(np.int8)
        present = np.flatnonzero(table)
        table[present] = list(map(_kind_of, present.tolist()))
        kinds = table[points]
        is_mark = kinds == _MARK
        if is_mark.any():  # A mark is of one kind with the character that it is on.
            kinds = kinds[np.maximum.accumulate(np.arange(len(kinds)) * ~is_mark)] % _MARK
        before = np.roll(kinds, 1)
        is_start = (kinds == _LETTER) & ((before == _GAP) | (before == _UNSPACED))
        is_start = (is_start | (kinds == _UNSPACED)) & ~is_mark
        is_kept, ends = kinds != _GAP, np.flatnonzero(points == ord(END))
        starts = np.append(np.flatnonzero(is_start[is_kept]), np.count_nonzero(is_kept))
        sizes = np.diff(np.flatnonzero(is_start).searchsorted(ends), prepend=0)
        return cls(offsets_of(sizes), starts, points[is_kept])

    def spelled(self, word: int) -> str:
        letters = self.letters[self.starts[word] : self.starts[word + 1]]
        return unicodedata.normalize("NFC", letters.tobytes().decode("utf-32-le"))


@cache
def _kind_of(point: int) -> int:
    category, name = unicodedata.category(chr(point)), unicodedata.name(chr(point), "")
    if category.startswith("M"):
        return _GAP if name.startswith("VARIATION") else _MARK
    if category.startswith("L") and name.startswith(_UNSPACED_SCRIPTS):
        return _UNSPACED
    return _LETTER if category.startswith(("L", "N")) else _GAP


@helper
def hashed(state: int, letters: Ints, start: int, stop: int) -> int:
    """Add some letters to a hash, which is never 0."""
    for at in range(start, stop):
        if not _FIRST_ACCENT <= letters[at] <= _LAST_ACCENT:
            state = (state ^ letters[at]) * _MULTIPLIER
            state ^= (state >> 29) & 0x7FFFFFFFF
    return state if state else 1
