"""From what a person typed to the entity or predicate that they mean."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from kgcomplete.data import terms
from kgcomplete.data.arrays import Ints, Mask
from kgcomplete.data.vocabulary import ABSENT, Vocabulary
from kgcomplete.data.wording import predicate_text
from kgcomplete.errors import InputError, did_you_mean

_OPTIONS = 8  # As many as fit a line of an error.


class _Index:
    """Spellings in order of precedence: a key beats a name, and exact case beats any case."""

    def __init__(self, noun: str, spellings: Iterable[tuple[int, list[str]]]) -> None:
        self.noun = noun
        self.found: dict[str, list[tuple[int, str, int]]] = defaultdict(list)
        for number, texts in spellings:
            for precedence, text in enumerate(texts):
                self.found[text.casefold()].append((precedence, text, number))

    def matches(self, text: str) -> list[int]:
        entries = self.found.get(text.casefold(), [])
        found = [((exact != text, rank), number) for rank, exact, number in entries]
        if not found:
            known = [entries[0][1] for entries in self.found.values()]
            raise InputError(f"The graph has no {self.noun} {text!r}.{did_you_mean(text, known)}")
        return sorted({number for rank, number in found if rank == min(found)[0]})


class Lookup:
    def __init__(
        self,
        vocabulary: Vocabulary,
        fit: Callable[[Ints, Ints], Mask],
        aliases: Sequence[tuple[int, list[str]]] = (),
    ) -> None:
        """`fit` says which entities can play which roles, and settles most ambiguous names.

        `aliases` has further spellings of some entities.
        """
        self.vocabulary, self.fit, self.aliases = vocabulary, fit, aliases

    def spellings(self, entity: int) -> list[str]:
        key = terms.display(terms.plain(self.vocabulary.terms[entity]))
        return [self.address(entity), key, self.vocabulary.names[entity]]

    def address(self, entity: int) -> str:
        """`Label:key` for a node, and `type:value` for a value."""
        vocab = self.vocabulary
        key = terms.plain(vocab.terms[entity])
        labels = vocab.label_sets[vocab.label_set_of[entity]]
        return f"{':'.join(labels) or type(key).__name__}:{terms.display(key)}"

    @cached_property
    def _entities(self) -> _Index:
        present = np.flatnonzero(self.vocabulary.label_set_of != ABSENT).tolist()
        spellings = ((entity, self.spellings(entity)) for entity in present)
        return _Index("node or value", chain(spellings, self.aliases))

    @cached_property
    def _predicates(self) -> _Index:
        vocab = self.vocabulary
        spellings = (
            (n, [name, vocab.predicate_names[n], predicate_text(vocab, n)])
            for n, name in enumerate(vocab.predicates)
            if not vocab.is_given[n]
        )
        return _Index("relation or key", spellings)

    def entity(self, text: str, role: int | None) -> int:
        found = np.array(self._entities.matches(text))
        if role is not None and (fitting := self.fit(np.full(len(found), role), found)).any():
            found = found[fitting]
        return _only(text, found.tolist(), self.address)

    def predicate(self, text: str) -> int:
        return _only(text, self._predicates.matches(text), self.vocabulary.predicates.__getitem__)


def _only(text: str, found: list[int], address: Callable[[int], str]) -> int:
    if len(found) > 1:
        options = ", ".join(address(number) for number in found[:_OPTIONS])
        raise InputError(f"{text!r} fits {len(found)} things. Use one of these: {options}.")
    return found[0]
