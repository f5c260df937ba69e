"""Suggestions as they pass from a model to the graph."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

from kgcomplete.data import archive
from kgcomplete.data.terms import digest

Kind = Literal["fact", "qualifier"]


def suggestion_id(head: str, relation: str, tail: str, *key_and_value: str) -> str:
    """From the terms of a fact's identity, and a qualifier's key and term."""
    return digest([head, relation, tail, *key_and_value])


@dataclass(frozen=True)
class Suggestion:
    """
    Attributes:
        head, tail: The terms of the two ends.
        qualifiers: Rows of key, term and display text. For a fact, its likely qualifiers. For a
            qualifier, those that its statement has, which tell it from parallel ones.
        addition: For a qualifier, its own key, term and display text.
        mirror: For a fact, the relation that says the same from tail to head, if there is one.
    """

    id: str
    kind: Kind
    text: str
    confidence: float
    head: str
    relation: str
    tail: str
    head_name: str
    tail_name: str
    qualifiers: list[list[str]]
    addition: list[str] | None
    mirror: str | None
    reasons: list[str]


@dataclass(frozen=True)
class Queue:
    """
    Attributes:
        scope: The relations that were scored. Pending suggestions of others are left alone.
        source: The id of the database that the snapshot came from; empty for files.
        notes: What a reader should know about what was not suggested.
    """

    suggestions: list[Suggestion]
    scope: list[str]
    model: str
    run: str
    source: str
    notes: list[str] = field(default_factory=list)

    def save(self, path: Path) -> None:
        rows = [vars(suggestion) for suggestion in self.suggestions]
        archive.save(path, "suggestions", vars(self) | {"suggestions": rows})

    @classmethod
    def load(cls, path: Path) -> Self:
        tree = archive.load(path, "suggestions")
        tree["suggestions"] = [Suggestion(**row) for row in tree["suggestions"]]
        return cls(**tree)
