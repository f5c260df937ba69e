"""Statements in words, with display names."""

from collections.abc import Iterable

from kgcomplete.data.statements import Statements
from kgcomplete.data.vocabulary import Vocabulary


def predicate_words(vocabulary: Vocabulary, predicate: int) -> str:
    """A type in Neo4j's usual style, such as `SHIPS_TO`, reads as "ships to"."""
    name = vocabulary.predicate_names[predicate]
    return (
        name.lower().replace("_", " ")
        if name.isupper() and name.replace("_", "").isalpha()
        else name
    )


def qualifier_words(vocabulary: Vocabulary, statements: Statements, slot: int) -> str:
    key = predicate_words(vocabulary, statements.roles[slot] // 3)
    return f"{key}: {vocabulary.distinct_names[statements.entities[slot]]}"


def statement_words(
    vocabulary: Vocabulary, statements: Statements, row: int, slots: Iterable[int] | None = None
) -> str:
    """The triple and all its qualifiers, or only the qualifiers among `slots`."""
    start, stop = statements.offsets[row : row + 2]
    head, tail = (
        vocabulary.distinct_names[entity] for entity in statements.entities[start : start + 2]
    )
    shown = [slot for slot in (range(start, stop) if slots is None else slots) if slot >= start + 2]
    details = ", ".join(qualifier_words(vocabulary, statements, slot) for slot in shown)
    triple = f"{head} — {predicate_words(vocabulary, statements.roles[start] // 3)} → {tail}"
    return f"{triple} ({details})" if details else triple


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
