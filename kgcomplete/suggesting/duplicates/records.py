"""Nodes as records: their fields, each ready to be compared."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from kgcomplete.data.arrays import Floats, Ints, mix
from kgcomplete.data.node_graph import JSON, NodeProperty
from kgcomplete.models.evidence.text.terms import word_hashes
from kgcomplete.models.evidence.text.words import Words
from kgcomplete.progress import chunks
from kgcomplete.suggesting.nodes.index import NONE, Population
from kgcomplete.suggesting.nodes.traits import Matrix

_SPELLED = str.maketrans({"+": " plus ", "#": " sharp ", "&": " and "})  # C is not C++.
_MOST_BITS = 24  # Terms are hashed.
_LONG = 100  # Bytes, on average: a description, and no longer a name or an address.
_MOST_BYTES, _LEAST_BYTES, _SHORT_BYTES = 120_000_000, 120, 240
"""What is read of descriptions: of all, and yet of each. And of any other value."""
_GRAM = 3  # Letters.
_FAN_OUT = 64


@dataclass(frozen=True, eq=False)
class Field:
    """`values` has each record's first value, or `NONE`."""

    population: Population
    key: int
    own: NodeProperty
    values: Ints

    @cached_property
    def _distinct(self) -> tuple[Ints, Ints]:
        found, numbers = np.unique(np.append(self.values, NONE), return_inverse=True)
        return found[1:], numbers[:-1] - 1

    @property
    def numbers(self) -> Ints:
        """Each record's value among the different ones, or `NONE`."""
        return self._distinct[1]

    @cached_property
    def times(self) -> Ints:
        """How many records have each of the different values."""
        return np.bincount(self.numbers[self.numbers != NONE])

    @cached_property
    def is_text(self) -> bool:
        """Whether it is compared word by word. Other values are equal or not."""
        forms = self.population.nodes.values.forms[self._distinct[0]]
        return self.own.sort != "amount" and not self.own.is_list and np.mean(forms == JSON) < 0.5

    @cached_property
    def is_long(self) -> bool:
        offsets, values = self.population.nodes.values.offsets, self._distinct[0]
        is_long = np.mean(offsets[values + 1] - offsets[values]) > _LONG
        return self.is_text and self.own.sort != "name" and bool(is_long)

    @property
    def can_tell(self) -> bool:
        """A code that never repeats may be a further id, which differs even between duplicates."""
        return len(self.times) > 1 and (self.own.sort != "code" or bool(self.times.max() > 1))

    @cached_property
    def variety(self) -> float:
        """The entropy of its values, in nats."""
        shares = self.times / self.times.sum()
        return float(-shares @ np.log(shares))

    def _words(self, part: slice) -> Words:
        most = max(_MOST_BYTES // len(self.times), _LEAST_BYTES) if self.is_long else _SHORT_BYTES
        texts = self.population.nodes.values.gathered(self._distinct[0][part], most)
        return Words.of(texts.translate(_SPELLED))

    @cached_property
    def words(self) -> tuple[Words, Ints, Ints]:
        """Those of the different values, with each word's hash and how many records have it."""
        words = self._words(slice(None))
        hashes = word_hashes(words)
        texts = np.repeat(np.arange(len(self.times)), np.diff(words.texts))
        _, word = np.unique(hashes, return_inverse=True)
        return words, hashes, np.bincount(word, self.times[texts]).astype(np.int64)[word]

    def vectors(self, as_grams: bool) -> Matrix:
        """TF-IDF of each record's words, and perhaps of its letters, across any spaces."""
        blocks, width = [], _width(self.population)
        for part in chunks(len(self.times), 50_000):
            words = self._words(part)
            size = len(words.texts) - 1
            texts = [np.repeat(np.arange(size), np.diff(words.texts))]
            hashes = [word_hashes(words).view(np.uint64)]
            if as_grams:
                follows = texts[0][1:] == texts[0][:-1]
                hashes.append(mix(hashes[0][1:] + hashes[0][:-1])[: len(follows)][follows])
                texts.append(texts[0][1:][follows])
                owners = np.repeat(texts[0], np.diff(words.starts))
                starts = np.flatnonzero(owners[_GRAM - 1 :] == owners[: 1 - _GRAM])
                letters = (words.letters[starts + at] for at in range(_GRAM))
                hashes.append(mix(*letters)[: len(starts)])
                texts.append(owners[starts])
            blocks.append(_hashed(np.concatenate(texts), np.concatenate(hashes), (size, width)))
        blocks.append(sparse.csr_array((1, width), dtype=np.float32))
        return _weighed(sparse.vstack(blocks, "csr")[self.numbers])


def _width(population: Population) -> int:
    return 1 << min(len(population).bit_length() + 9, _MOST_BITS)


def _hashed(rows: Ints, hashes: np.ndarray, shape: tuple[int, int]) -> Matrix:
    cells = rows.astype(np.int32), (hashes % shape[1]).astype(np.int32)
    return sparse.csr_array((np.ones(len(rows), np.float32), cells), shape=shape)


def _weighed(counts: Matrix) -> Matrix:
    holders = np.bincount(counts.indices, minlength=counts.shape[1])
    rarity = np.log((counts.shape[0] + 1) / np.maximum(holders, 1), dtype=np.float32)
    counts.data = rarity[counts.indices]
    return sparse.csr_array(normalize(counts, copy=False))


class Records:
    """
    Attributes:
        name: The field that names a record, or else its most telling short text. None if there
            is none: records of amounts and categories alone may well be alike.
        others: The other fields. A key that is no name differs even between duplicates.
    """

    def __init__(self, population: Population) -> None:
        self.population, cells = population, population.nodes.cells
        fields = [
            Field(population, key, own, values)
            for key, own in population.properties.items()
            if (own.sort == "name" or not own.is_key)
            and np.count_nonzero((values := cells.first(key, population.members)) != NONE) > 1
        ]
        naming = [
            each
            for each in fields
            if each.own.sort in ("name", "words") and each.is_text and not each.is_long
            if 2 * each.times.sum() > len(population)
        ]
        self.name = max(naming, key=lambda x: (x.own.sort == "name", x.variety), default=None)
        self._shape = len(population), _width(population)
        self.others = [each for each in fields if each is not self.name and each.can_tell]

    def __len__(self) -> int:
        return len(self.population)

    @cached_property
    def spellings(self) -> Matrix:
        assert self.name
        return self.name.vectors(as_grams=True)

    @cached_property
    def descriptions(self) -> dict[int, Matrix]:
        return {each.key: each.vectors(as_grams=False) for each in self.others if each.is_long}

    @cached_property
    def neighbours(self) -> Matrix:
        """In any role, since duplicates are often linked in other words or the other way."""
        rows, _, others = self.population.nodes.links.all(self.population.members, _FAN_OUT)
        shape = len(self), len(self.population.nodes.graph)
        return sparse.csr_array((np.ones(len(rows), np.float32), (rows, others)), shape).sign()

    @cached_property
    def roles(self) -> Matrix:
        rows, roles, _ = self.population.nodes.links.all(self.population.members, 1)
        return _weighed(_hashed(rows, roles, self._shape))

    def weighed_links(self, weights: Floats) -> tuple[Matrix, Matrix]:
        """Each record's roles, and its neighbours in those, with each role's weight."""
        links, members = self.population.nodes.links, self.population.members
        rows, roles, _ = links.all(members, 1)
        in_roles = sparse.csr_array((weights[roles], (rows, roles)), (len(self), len(weights)))
        rows, roles, others = links.all(members, _FAN_OUT // 8)
        found, ends = np.unique(roles.astype(np.int64) << 32 | others, return_inverse=True)
        return in_roles, sparse.csr_array((weights[roles], (rows, ends)), (len(self), len(found)))

    @cached_property
    def rest(self) -> Matrix:
        """TF-IDF of all but the name."""
        parts = [self.descriptions[each.key] for each in self.others if each.is_long]
        for each in self.others:
            if each.is_text and not each.is_long:
                weight = min(each.variety / np.log(len(self)), 1)
                parts.append(each.vectors(as_grams=False) * np.float32(weight))
        rows, _, others = self.population.nodes.links.all(self.population.members, _FAN_OUT // 8)
        parts.append(_weighed(_hashed(rows, mix(others, 1)[: len(rows)], self._shape)))
        return sparse.csr_array(normalize(sum(parts[1:], parts[0])))


def cosines(vectors: Matrix, firsts: Ints, seconds: Ints) -> Floats:
    parts = [
        vectors[firsts[part]].multiply(vectors[seconds[part]]).sum(axis=1)
        for part in chunks(len(firsts), 100_000)
    ]
    return np.concatenate([np.zeros(0, np.float32), *parts])
