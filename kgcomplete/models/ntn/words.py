"""An entity's vector is the mean of the vectors of the words in its name."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
from torch import Tensor
from torch.nn.functional import embedding_bag

from kgcomplete.data.arrays import Ints, offsets_of, spread
from kgcomplete.data.vocabulary import Vocabulary
from kgcomplete.learn.runtime import Runtime

_WORD = re.compile(r"[^\W_]+")
_MAX_WORDS = 32  # A name may be a whole text.


def words_of(vocabulary: Vocabulary, own: bool) -> list[list[str]]:
    """The words of each entity. With `own`, each has one word that no other has."""
    if own:
        return [[term] for term in vocabulary.terms]
    names = vocabulary.distinct_names
    return [_WORD.findall(name.casefold())[:_MAX_WORDS] or [name] for name in names]


@dataclass(frozen=True)
class EntityWords:
    """Entity `e` has the words from `offsets[e]` up to `offsets[e + 1]`."""

    offsets: Ints
    words: Ints

    @classmethod
    def of(cls, names: list[list[str]], known: list[str]) -> Self:
        """Words that are not known are left out."""
        numbers = {word: number for number, word in enumerate(known)}
        kept = [[numbers[word] for word in name if word in numbers] for name in names]
        words = np.array([word for name in kept for word in name], np.int64)
        return cls(offsets_of([len(name) for name in kept]), words)

    def take(self, entities: Ints) -> EntityWords:
        sizes = self.offsets[entities + 1] - self.offsets[entities]
        return EntityWords(offsets_of(sizes), self.words[spread(self.offsets[entities], sizes)[1]])

    def means(self, table: Tensor, runtime: Runtime) -> Tensor:
        return embedding_bag(runtime.tensor(self.words), table, runtime.tensor(self.offsets[:-1]))

    def word_gradients(self, gradients: Tensor, runtime: Runtime) -> Tensor:
        """From a gradient for each entity to one for each of `words`."""
        sizes = runtime.tensor(np.diff(self.offsets))
        return (gradients / sizes[:, None]).repeat_interleave(sizes, 0)
