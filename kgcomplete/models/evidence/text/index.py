"""A snapshot's contents, indexed. Nothing here depends on which facts are in view.

A document is all that one holder says. Entities are the first documents, under their own numbers,
and statements with text follow.
"""

from functools import cached_property

import numpy as np
from torch import Tensor

from kgcomplete.data.arrays import Ints, Mask, distinct, find
from kgcomplete.data.contents import Field, Texts
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.models.evidence.text.terms import Documents, Terms
from kgcomplete.models.evidence.text.values import ValueIndex
from kgcomplete.models.evidence.text.vectors import VectorNet

_VALUE = Field("", "value", "name")


class TextIndex:
    def __init__(self, snapshot: Snapshot, net: VectorNet | None = None) -> None:
        self.net, self._snapshot = net, snapshot.with_facts(Statements.build(()))
        self.vocabulary, self.texts = snapshot.vocabulary, snapshot.contents.texts
        self._statements = distinct(self.texts.holders[self.texts.of_statements])
        self.size = self.vocabulary.n_entities + len(self._statements)

    def serves(self, snapshot: Snapshot) -> bool:
        own = self._snapshot
        return snapshot.contents is own.contents and snapshot.vocabulary is own.vocabulary

    @property
    def has_words(self) -> bool:
        """Whether some documents have a word in common."""
        return len(self.texts) > 0 and self.terms.texts.width > 0

    @property
    def has_statements(self) -> bool:
        return len(self._statements) > 0

    def holder_of(self, document: int) -> np.uint64:
        hashes = self.vocabulary.entity_hashes
        is_entity = document < len(hashes)
        return np.uint64(
            hashes[document] if is_entity else self._statements[document - len(hashes)]
        )

    def documents_of(self, statements: Statements) -> Ints:
        """Each statement's, or -1."""
        at = find(self._statements, self._snapshot.text_holders(statements))
        return np.where(at >= 0, at + self.vocabulary.n_entities, -1)

    def is_node(self, statements: Statements) -> Mask:
        """Whether each is an intermediate node that has text."""
        return self._snapshot.is_node(statements) & (self.documents_of(statements) >= 0)

    @cached_property
    def _documents(self) -> Ints:
        """That of each text, or -1."""
        hashes, holders = self.vocabulary.entity_hashes, self.texts.holders
        order = np.argsort(hashes)
        nodes = np.append(order, -1)[find(hashes[order], holders)]
        return np.where(
            self.texts.of_statements, len(hashes) + find(self._statements, holders), nodes
        )

    @cached_property
    def values(self) -> ValueIndex:
        return ValueIndex.of(self.texts, self._documents, self.size)

    @cached_property
    def terms(self) -> Terms:
        """Where statements have text, values have their names, since such a text may name one."""
        vocab, sources = self.vocabulary, [Documents(self.texts, self._documents)]
        if self.has_statements:
            values = np.flatnonzero(vocab.is_value)
            names = (vocab.names[value] for value in values.tolist())
            texts = Texts.of([_VALUE], values.astype(np.uint64), np.zeros_like(values), names)
            sources.append(Documents(texts, values))
        return Terms.of(sources, self.size)

    @cached_property
    def vectors(self) -> Tensor:
        assert self.net is not None
        return self.net.table(self._snapshot)

    @cached_property
    def label_sets(self) -> Ints:
        """Each document's. Statements have one of their own, before the last, which is `ABSENT`."""
        own = np.full(len(self._statements), len(self.vocabulary.label_sets), np.int32)
        return np.concatenate([self.vocabulary.label_set_of.astype(np.int32), own])
