"""TF-IDF vectors of names and of whole texts, and an inverted index to find similar ones.

The terms of a text are its words, their stems, and the pairs of characters in a script that has no
spaces. Names also have their character n-grams. Terms are hashed, so no vocabulary is kept.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from kgcomplete.data.arrays import Floats, Ints, Mask, find, offsets_of, spread
from kgcomplete.data.contents import Texts
from kgcomplete.learn.compiled import kernel
from kgcomplete.learn.rates import Matrix
from kgcomplete.learn.runtime import in_threads
from kgcomplete.models.evidence.text.tally import Ballots
from kgcomplete.models.evidence.text.words import SEED, Words, hashed

_STEM, _GRAM = 5, 4  # Letters. Cutting a word short stems it in most languages.
_STEM_SEED, _GRAM_SEED = SEED + 1, SEED + 2
_FIRST_UNSPACED = 0xE00  # A word of one letter from here on is a part of a longer one.
_MOST_TERMS, _LEAST_TERMS, _ALL_TERMS = 96, 24, 40_000_000
"""The heaviest terms that a document keeps: at most, at least, and over all documents."""
_MOST_BITS = 24
_POSTINGS = 2500  # Read for one search, from the rarest terms on: recall against time.


class Space(NamedTuple):
    """Document d has the `weights` from `offsets[d]` up to the next, each for one of `terms`.

    Dense vectors have no `terms`: their weights are for all `width` of them, in order.
    """

    offsets: Ints
    terms: Ints
    weights: Floats
    width: int

    @classmethod
    def of(cls, rows: Matrix) -> Space:
        terms = rows.indices.astype(np.int32, copy=False)
        return cls(rows.indptr.astype(np.int64), terms, rows.data, rows.shape[1])

    @classmethod
    def dense(cls, rows: Floats) -> Space:
        offsets = np.arange(len(rows) + 1) * rows.shape[1]
        return cls(offsets, np.zeros(0, np.int32), rows.ravel(), rows.shape[1])


class Documents(NamedTuple):
    """Texts, with the number of the document that each is a part of, or -1."""

    texts: Texts
    numbers: Ints


@dataclass(frozen=True, eq=False)
class Terms:
    """
    Attributes:
        texts, names: Unit vectors, in the same terms.
        spellings: Those of the names' n-grams.
        postings: `texts` by term.
        hashes: Each term's.
    """

    texts: Space
    names: Space
    spellings: Space
    postings: Space
    hashes: Ints
    mask: int

    @classmethod
    def of(cls, sources: Sequence[Documents], size: int) -> Self:
        letters = sum(len(each.texts.utf8) for each in sources)
        mask = (1 << min(letters.bit_length() + 4, _MOST_BITS)) - 1
        most = int(np.clip(_ALL_TERMS // max(size, 1), _LEAST_TERMS, _MOST_TERMS))
        jobs = [
            (source, rows, *sorts)
            for source in sources
            for sorts in [(source.texts.are("name"), ~source.texts.are("code"))]
            for rows in source.texts.pieces()
        ]
        counted = in_threads(lambda job: _counted(*job, mask), jobs)
        documents = np.concatenate([np.zeros(0, np.int64), *(own for own, _ in counted)])
        of_texts, of_names, of_grams = ([own[at] for _, own in counted] for at in range(3))
        del counted
        weighed = partial(_weighed, documents=documents, size=size, most=most)
        shared, rarity = _rarities(of_texts, mask)
        texts, names = weighed(of_texts, shared, rarity), weighed(of_names, shared, rarity)
        spellings = weighed(of_grams, *_rarities(of_grams, mask))
        postings = Space.of(texts.T.tocsr())
        return cls(Space.of(texts), Space.of(names), Space.of(spellings), postings, shared, mask)

    def ballots(self, documents: Ints) -> Ballots:
        """Each document's terms vote for those that have them, so that votes add up to cosines."""
        (offsets, terms, weights, _), (firsts, holders, shares, _) = self.texts, self.postings
        queries, at = spread(offsets[documents], offsets[documents + 1] - offsets[documents])
        counts = firsts[terms[at] + 1] - firsts[terms[at]]
        order = np.argsort(queries << 32 | counts)
        at, counts, before = at[order], counts[order], offsets_of(counts[order])
        starts = queries.searchsorted(queries)
        is_read = (before[1:] - before[starts] <= _POSTINGS) | (starts == np.arange(len(at)))
        ranges, chosen = (firsts[terms[at]][is_read], counts[is_read]), weights[at][is_read]
        size = len(documents)
        return Ballots.of(size, queries[is_read], ranges, chosen, holders, _POSTINGS, shares)

    def weights(self, document: int, wanted: Ints) -> Floats:
        """Those of some terms in a document's text."""
        own = slice(*self.texts.offsets[document : document + 2])
        return np.append(self.texts.weights[own], 0)[find(self.texts.terms[own], wanted)]

    def cosine(self, document: int, other: int) -> float:
        own = slice(*self.texts.offsets[document : document + 2])
        return float(self.texts.weights[own] @ self.weights(other, self.texts.terms[own]))

    def of_words(self, words: Words) -> Ints:
        """The term that each word is, or -1."""
        return find(self.hashes, word_hashes(words) & self.mask)


def _counted(
    source: Documents, rows: slice, is_name: Mask, is_read: Mask, mask: int
) -> tuple[Ints, list[Matrix]]:
    """Some documents, and the counts of their texts' terms, their names' terms, and n-grams."""
    words, numbers = Words.of(source.texts.joined(rows)), source.numbers[rows]
    documents, row_of = np.unique(numbers, return_inverse=True)
    counts = []
    for wanted, as_grams in ((is_read, False), (is_name, False), (is_name, True)):
        texts, hashes = terms_of(words, wanted[rows] & (numbers >= 0), as_grams)
        cells = row_of[texts].astype(np.int32), (hashes & mask).astype(np.int32)
        ones = np.ones(len(texts), np.uint16)
        counts.append(sparse.csr_array((ones, cells), shape=(len(documents), mask + 1)))
    return documents, counts


def _rarities(counts: list[Matrix], mask: int) -> tuple[Ints, Floats]:
    """The terms that several documents have, and their inverse document frequencies."""
    holders = np.zeros(mask + 1, np.int32)
    for each in counts:
        np.add.at(holders, each.indices, np.int32(1))
    size = sum(np.count_nonzero(np.diff(each.indptr)) for each in counts)
    shared = np.flatnonzero((holders > 1) & (holders < size))
    return shared, np.log(size / holders[shared], dtype=np.float32)


def _weighed(
    counts: list[Matrix], shared: Ints, rarity: Floats, documents: Ints, size: int, most: int
) -> Matrix:
    """For each of `size` documents, a unit vector of its heaviest terms. Empties `counts`."""
    numbers = np.full(counts[0].shape[1] if counts else 0, -1, np.int32)
    numbers[shared], rarity = np.arange(len(shared)), np.append(rarity, np.float32(0))
    parts = [sparse.csr_array((0, len(shared)), dtype=np.float32)]
    while counts:
        own = counts.pop(0)
        terms = numbers[own.indices]
        weights = (1 + np.log(own.data, dtype=np.float32)) * rarity[terms]
        _keep_heaviest(own.indptr.astype(np.int64), weights, most)
        kept = weights > 0
        cells = weights[kept], terms[kept], offsets_of(kept)[own.indptr].astype(np.int32)
        parts.append(sparse.csr_array(cells, shape=(own.shape[0], len(shared))))
    parts.append(sparse.csr_array((1, len(shared)), dtype=np.float32))
    rows = np.full(size + 1, len(documents))
    rows[documents] = np.arange(len(documents))
    return sparse.vstack(parts, "csr")[rows[:size]]


@kernel
def _keep_heaviest(offsets: Ints, weights: Floats, most: int) -> None:
    """Set all but each row's `most` highest weights to 0, and give the row a length of 1."""
    for row in range(len(offsets) - 1):
        own, least, high = weights[offsets[row] : offsets[row + 1]], 0.0, 200.0
        for _ in range(14 * (len(own) > most)):  # Bisection, to about 0.01.
            middle, count = (least + high) / 2, 0
            for weight in own:
                count += weight >= middle
            least, high = (middle, high) if count >= most else (least, middle)
        squares = 1e-12
        for at in range(len(own)):
            own[at] *= own[at] >= least
            squares += own[at] ** 2
        for at in range(len(own)):
            own[at] /= np.sqrt(squares)


def word_hashes(words: Words) -> Ints:
    each = words._replace(texts=np.arange(len(words.starts)))
    texts, hashes = terms_of(each, np.ones(len(words.starts) - 1, bool), False)
    return hashes[texts.searchsorted(each.texts[:-1])]


@kernel
def terms_of(words: Words, wanted: Mask, as_grams: bool) -> tuple[Ints, Ints]:
    """Each term's text, and its hash. A word itself comes before its other term."""
    (texts, starts, letters), count = words, 0
    room = len(letters) + 2 * len(starts) if as_grams else 2 * len(starts)
    owners, hashes = np.empty(room, np.int32), np.empty(room, np.int64)
    for text in range(len(wanted)):
        before = count
        for word in range(texts[text], texts[text + 1] if wanted[text] else 0):
            start, stop = starts[word], starts[word + 1]
            if as_grams:  # Those that reach past an end of the word are marked.
                for first in range(start - 2, max(stop - _GRAM + 3, start)):
                    seed = _GRAM_SEED + (first < start) + 2 * (first + _GRAM > stop) << 32
                    hashes[count] = hashed(
                        seed, letters, max(first, start), min(first + _GRAM, stop)
                    )
                    count += count + 1 < room
                continue
            hashes[count] = hashed(SEED, letters, start, stop)
            count += 1
            if letters[start] >= _FIRST_UNSPACED and stop - start <= 2:
                pair_stop = starts[min(word + 2, texts[text + 1])]
                hashes[count] = hashed(_STEM_SEED << 32, letters, start, pair_stop)
                count += 1
            elif stop - start >= _STEM - 1:
                hashes[count] = hashed(_STEM_SEED << 32, letters, start, min(start + _STEM, stop))
                count += 1
        for at in range(before, count):
            owners[at] = text
    return owners[:count], hashes[:count]
