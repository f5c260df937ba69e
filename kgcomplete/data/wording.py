"""Statements in words, with display names."""

from collections.abc import Iterable

from kgcomplete.data.roles import HEAD, TAIL, predicate_of
from kgcomplete.data.statements import Statements
from kgcomplete.data.vocabulary import Vocabulary


def predicate_text(vocabulary: Vocabulary, predicate: int) -> str:
    return name_text(vocabulary.predicate_names[predicate])


def name_text(name: str) -> str:
    """A type in Neo4j's usual style, such as `SHIPS_TO`, reads as "ships to"."""
    return (
        name.lower().replace("_", " ")
        if name.isupper() and name.replace("_", "").isalpha()
        else name
    )


def qualifier_text(vocabulary: Vocabulary, statements: Statements, slot: int) -> str:
    key = predicate_text(vocabulary, predicate_of(statements.roles[slot]))
    return f"{key}: {vocabulary.distinct_names[statements.entities[slot]]}"


def statement_text(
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
    details = ", ".join(qualifier_text(vocabulary, statements, slot) for slot in shown)
    triple = (
        f"{head} — {predicate_text(vocabulary, predicate_of(statements.roles[start]))} → {tail}"
    )
    return f"{triple} ({details})" if details else triple
