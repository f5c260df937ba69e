"""Statements in words, with display names."""

from collections.abc import Iterable

from kgcomplete.data.statements import HEAD, TAIL, Statements
from kgcomplete.data.vocabulary import Vocabulary


def predicate_words(vocabulary: Vocabulary, predicate: int) -> str:
    return name_words(vocabulary.predicate_names[predicate])


def name_words(name: str) -> str:
    """A type in Neo4j's usual style, such as `SHIPS_TO`, reads as "ships to"."""
    return (
        name.lower().replace("_", " ")
        if name.isupper() and name.replace("_", "").isalpha()
        else name
    )


def qualifier_words(vocabulary: Vocabulary, statements: Statements, slot: int) -> str:
    key = predicate_words(vocabulary, statements.roles[slot] // 3)
    return f"{key}: {vocabulary.distinct_names[statements.entities[slot]]}"


def statement_words(
    vocabulary: Vocabulary,
    statements: Statements,
    row: int,
    slots: Iterable[int] | None = None,
    blank: int | None = None,
) -> str:
    """The triple and all its qualifiers, or only those among `slots`. One end may be blank."""
    start, stop = statements.offsets[row : row + 2]
    head, tail = (
        "?" if end == blank else vocabulary.distinct_names[statements.entities[start + end]]
        for end in (HEAD, TAIL)
    )
    shown = [slot for slot in (range(start, stop) if slots is None else slots) if slot >= start + 2]
    details = ", ".join(qualifier_words(vocabulary, statements, slot) for slot in shown)
    triple = f"{head} — {predicate_words(vocabulary, statements.roles[start] // 3)} → {tail}"
    return f"{triple} ({details})" if details else triple
