"""What nodes and statements say: their texts and identifiers, and the vectors that nodes have.

A holder is known by a hash of its term, so nothing here changes when a snapshot is renumbered.
"""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from kgcomplete.data.arrays import Floats, Hashes, Ints, Mask, find, offsets_of
from kgcomplete.data.terms import Value

LONGEST_TEXT, MOST_TEXT = 2000, 4000
"""The characters that are read from one value, and from one node or relationship."""
_LONGEST_VALUE = 1000  # As in columns.cypher.
END = "\0"
"""Follows each text."""
_PIECE = 2**21  # Bytes at a time, so that temporary arrays stay small.

Sort = Literal["name", "words", "code"]


@dataclass(frozen=True)
class Field:
    """A property of a label or a type.

    Attributes:
        sort: All are matched as values. A `name` and `words` are also read as words.
        of_statements: Whether its holders are relationships or intermediate nodes.
    """

    owner: str
    name: str
    sort: Sort
    of_statements: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class PackedTexts:
    """Many texts in one array, each followed by `END`."""

    offsets: Ints = field(default_factory=lambda: np.zeros(1, np.int64))
    utf8: NDArray[np.uint8] = field(default_factory=lambda: np.zeros(0, np.uint8))

    @staticmethod
    def packed(texts: Iterable[str]) -> tuple[Ints, NDArray[np.uint8]]:
        joined, offsets = bytearray(), array("q", [0])
        for text in texts:
            joined += (text.replace(END, " ") + END).encode(errors="replace")
            offsets.append(len(joined))
        return np.array(offsets), np.frombuffer(joined, np.uint8)

    def __getitem__(self, row: int) -> str:
        return self.joined(slice(row, row + 1)).removesuffix(END)

    def joined(self, rows: slice) -> str:
        return self.utf8[self.offsets[rows.start] : self.offsets[rows.stop]].tobytes().decode()

    def gathered(self, rows: Ints, most: int = 4 * LONGEST_TEXT) -> str:
        """These texts joined, each cut to so many bytes."""
        ranges = zip(self.offsets[rows].tolist(), self.offsets[rows + 1].tolist(), strict=True)
        whole = self.utf8.data
        parts = (whole[start : min(stop - 1, start + most)] for start, stop in ranges)
        return END.encode().join([*parts, b""]).decode(errors="ignore")


@dataclass(frozen=True, eq=False)
class Texts(PackedTexts):
    """Rows of a holder, a field and a text, in order of holder."""

    fields: list[Field] = field(default_factory=list)
    holders: Hashes = field(default_factory=lambda: np.zeros(0, np.uint64))
    field_of: Ints = field(default_factory=lambda: np.zeros(0, np.int32))

    @classmethod
    def of(cls, fields: list[Field], holders: Hashes, field_of: Ints, texts: Iterable[str]) -> Self:
        """The rows must be in order of holder."""
        offsets, utf8 = cls.packed(texts)
        return cls(fields, holders, field_of.astype(np.int32), offsets=offsets, utf8=utf8)

    def __len__(self) -> int:
        return len(self.holders)

    def moved(self, old: Hashes, new: Hashes) -> Texts:
        """With the texts of each `old` holder, which are sorted, given to its `new` one."""
        at = find(old, self.holders)
        holders = np.where(at >= 0, new[at], self.holders)
        order = np.argsort(holders, kind="stable")
        texts = map(self.__getitem__, order.tolist())
        return Texts.of(self.fields, holders[order], self.field_of[order], texts)

    def rows_of(self, holder: np.uint64) -> range:
        return range(self.holders.searchsorted(holder), self.holders.searchsorted(holder, "right"))

    def pieces(self) -> Iterator[slice]:
        """Runs of rows, each with all the rows of its holders."""
        firsts = self.offsets[:-1].searchsorted(range(0, len(self.utf8), _PIECE), "right") - 1
        starts = np.unique(self.holders.searchsorted(self.holders[firsts])).tolist()
        return map(slice, starts, [*starts[1:], len(self)], strict=False)

    def are(self, *sorts: Sort) -> Mask:
        """The rows of these sorts."""
        return np.array([each.sort in sorts for each in self.fields], bool)[self.field_of]

    @property
    def of_statements(self) -> Mask:
        return np.array([each.of_statements for each in self.fields], bool)[self.field_of]

    def with_holder(self, holder: np.uint64, said: Sequence[tuple[Field, str]]) -> Texts:
        fields = list(dict.fromkeys([*self.fields, *(each for each, _ in said)]))
        numbers = np.array([fields.index(each) for each, _ in said])
        new = Texts.of(fields, np.full(len(said), holder), numbers, (text for _, text in said))
        at = self.holders.searchsorted(holder)
        return Texts(
            fields,
            np.insert(self.holders, at, new.holders),
            np.insert(self.field_of, at, new.field_of),
            offsets=offsets_of(np.insert(np.diff(self.offsets), at, np.diff(new.offsets))),
            utf8=np.insert(self.utf8, self.offsets[at], new.utf8),
        )


@dataclass(frozen=True, eq=False)
class Vectors:
    """Nodes' vectors from one source, a property or an encoder, in order of holder."""

    name: str
    length: int
    """That of the source's own vectors. Those in `rows` may have been shortened."""
    holders: Hashes
    rows: Floats

    @property
    def space(self) -> str:
        """Vectors can be compared if this is the same."""
        return f"{self.name} [{self.length}]"


@dataclass(frozen=True, eq=False)
class Contents:
    texts: Texts = field(default_factory=Texts)
    vectors: list[Vectors] = field(default_factory=list)


def as_read(text: str) -> Value:
    """What an export makes of a text. A long one is no value, and only its start is read."""
    if len(text) <= _LONGEST_VALUE:
        return text
    return {"type": "UNREAD", "value": "free text", "words": text[:LONGEST_TEXT]}
