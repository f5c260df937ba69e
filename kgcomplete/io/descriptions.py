"""The names and descriptions that go with statement files, as properties of their nodes."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np

from kgcomplete.data import terms
from kgcomplete.data.contents import LONGEST_TEXT, Contents, Field, Texts, as_read
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.data.vocabulary import PROPERTY, Vocabulary
from kgcomplete.errors import InputError
from kgcomplete.io import files

Described = str | Path | Mapping[str, str] | None
"""A file, or its contents: "name, description" by id."""
DESCRIPTION = "description"


class Descriptions:
    def __init__(self, texts: Mapping[str, str]) -> None:
        parts = {id: text.partition(", ") for id, text in texts.items()}
        self.names = {id: terms.shortened(name) for id, (name, _, _) in parts.items() if name}
        self.by_id = {id: rest for id, (_, _, rest) in parts.items() if rest}

    @classmethod
    def read(cls, texts: Described) -> Self:
        return cls(files.read_texts(Path(texts)) if isinstance(texts, str | Path) else texts or {})

    def _nodes(self, vocabulary: Vocabulary) -> Iterator[tuple[int, str]]:
        """Each node and its id."""
        nodes = np.flatnonzero(~vocabulary.is_value).tolist()
        ids = [key["id"] for *_, key in terms.parse_all([vocabulary.terms[at] for at in nodes])]
        if (self.names or self.by_id) and not (self.names.keys() | self.by_id.keys()) & set(ids):
            raise InputError(
                f"None of the texts is for an id in the statements, such as {ids[0][:80]!r}."
            )
        return zip(nodes, ids, strict=True)

    def of_nodes(self, vocabulary: Vocabulary) -> dict[int, str]:
        return {node: self.by_id[id] for node, id in self._nodes(vocabulary) if id in self.by_id}

    def as_exported(self, snapshot: Snapshot) -> Snapshot:
        """With the properties that `load` gives the nodes, as an export would read them."""
        vocab, rows = snapshot.vocabulary, []
        for node, id in self._nodes(vocab):
            said = {"id": id, "name": vocab.names[node], DESCRIPTION: self.by_id.get(id)}
            rows += [
                (node, PROPERTY + key, terms.value_term(as_read(text)))
                for key, text in said.items()
                if text
            ]
        keys = {key: key.removeprefix(PROPERTY) for _, key, _ in rows}
        vocab = vocab.with_values((term for *_, term in rows), keys)
        entity, predicate = vocab.entity_numbers, vocab.predicate_numbers
        attributes = Statements.build([(n, predicate[key], entity[term]) for n, key, term in rows])
        return replace(snapshot, vocabulary=vocab, attributes=attributes)

    def contents(self, vocabulary: Vocabulary) -> Contents:
        """Just the names and descriptions, since a benchmark's ids are not to be read."""
        fields = [Field("", "name", "name"), Field("", DESCRIPTION, "words")]
        rows = sorted(
            (vocabulary.entity_hashes[node], field, said[id][:LONGEST_TEXT])
            for node, id in self._nodes(vocabulary)
            for field, said in enumerate((self.names, self.by_id))
            if id in said
        )
        if not rows:
            return Contents()
        holders, field_of, texts = zip(*rows, strict=True)
        return Contents(Texts.of(fields, np.array(holders), np.array(field_of), texts))
