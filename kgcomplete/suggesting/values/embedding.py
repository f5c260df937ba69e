"""A short vector for each node, from its words and its links, for models that weigh them all."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from kgcomplete.data.arrays import Floats, find, mix
from kgcomplete.models.evidence.text.terms import word_hashes
from kgcomplete.models.evidence.text.words import Words
from kgcomplete.progress import chunks
from kgcomplete.suggesting.nodes.index import NONE, Population
from kgcomplete.suggesting.nodes.traits import Matrix, Occurrences, Sort, Traits, traits_of

_MOST_BYTES, _LEAST_BYTES = 60_000_000, 80  # Of text: over all nodes, and yet of each value.
_WIDTH, _LEAST_WIDTH, _MOST_NUMBERS = 256, 24, 40_000_000
_SAMPLE = 10_000  # The nodes that the axes are found on.
_FAN_OUT, _HOPS = 32, 3


@lru_cache(1)
def traits_with_words(population: Population) -> Traits:
    nodes, parts = population.nodes, []
    keys = [key for key, own in population.properties.items() if own.sort in ("name", "words")]
    most = max(_MOST_BYTES // max(len(population) * len(keys), 1), _LEAST_BYTES)
    for key in keys:
        rows, values = nodes.cells.under(key, population.members)
        rows, values, found = rows[values != NONE], values[values != NONE], []
        for part in chunks(len(rows), 20_000):
            words = Words.of(nodes.values.gathered(values[part], most))
            texts = np.repeat(np.arange(len(words.texts) - 1), np.diff(words.texts))
            places = np.arange(len(texts)) - words.texts[texts]
            found.append(np.stack([texts + part.start, places, word_hashes(words)]))
        if found:
            texts, places, hashes = np.hstack(found)
            codes = mix(hashes).view(np.int64)[: len(hashes)]
            parts.append(Occurrences(Sort.WORD, rows[texts], places, key, values[texts], codes))
    plain = traits_of(population)
    return plain.beside(Traits.of(population, parts)) if parts else plain


@dataclass(frozen=True)
class Embedding:
    """
    Attributes:
        own: Unit vectors of each node's words, beside those of its links.
        around: The same averaged three times over the links within the population, as in SGC.
        adjacency: Those links, each weighed down by the degrees of its ends.
    """

    own: Floats
    around: Floats | None
    adjacency: Matrix


@lru_cache(1)
def embedding_of(population: Population) -> Embedding:
    """No property but a text goes into it, so it gives none of the others away."""
    traits, size = traits_with_words(population), len(population)
    width = int(np.clip(_MOST_NUMBERS // size // 2, _LEAST_WIDTH, _WIDTH))
    words = _reduced(traits.matrix[:, traits.are(Sort.WORD)], width)
    links = _reduced(traits.matrix[:, traits.are(Sort.ROLE, Sort.NEIGHBOUR)], width // 2)
    rows, _, others = population.nodes.links.all(population.members, _FAN_OUT)
    others = find(population.members, others)
    rows, others = rows[others != NONE], others[others != NONE]
    linked = sparse.csr_array((np.ones(len(rows), np.float32), (rows, others)), shape=(size, size))
    linked = (linked + linked.T + sparse.eye_array(size, dtype=np.float32)).sign()
    scale = sparse.diags_array(linked.sum(axis=1) ** -0.5)
    adjacency, around = (scale @ linked @ scale).tocsr(), None
    if len(rows) and words.size:
        around = words
        for _ in range(_HOPS):
            around = adjacency @ around
        around = normalize(around)
    return Embedding(np.hstack([words, links]), around, adjacency if len(rows) else None)


def _reduced(counts: Matrix, width: int) -> Floats:
    """TF-IDF, projected on its main axes: latent semantic analysis."""
    if min(counts.shape) < 2:
        return np.zeros((counts.shape[0], 0), np.float32)
    rarity = np.log((1 + counts.shape[0]) / counts.sum(axis=0), dtype=np.float32)
    weighed = normalize(counts.multiply(rarity).tocsr())
    sample = weighed[:: 1 + counts.shape[0] // _SAMPLE]
    used = np.flatnonzero(np.bincount(sample.indices, minlength=2) > 1)
    if len(used) < 2:
        return np.zeros((counts.shape[0], 0), np.float32)
    sample = sample[:, used]
    axes = randomized_svd(sample, min(width, *sample.shape), n_iter=2, random_state=0)[2]
    return np.asarray(normalize(weighed[:, used] @ axes.T), np.float32)
