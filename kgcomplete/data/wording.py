"""Statements in words, with display names."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Self

from kgcomplete.data import terms
from kgcomplete.data.roles import HEAD, TAIL, predicate_of
from kgcomplete.data.schema import role_parts
from kgcomplete.data.statements import Statements
from kgcomplete.data.vocabulary import Vocabulary


def predicate_text(vocabulary: Vocabulary, predicate: int) -> str:
    return name_text(vocabulary.predicate_names[predicate])


def name_text(name: str) -> str:
    """A type in Neo4j's usual style, such as `SHIPS_TO`, reads as "ships to"."""
    is_constant_case = name.isupper() and name.replace("_", "").isalpha()
    return name.lower().replace("_", " ") if is_constant_case else name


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
    start, own = statements.starts[row], statements.qualifier_slots(row)
    names, entities = vocabulary.distinct_names, statements.entities
    head, tail = ("?" if end == blank else names[entities[start + end]] for end in (HEAD, TAIL))
    shown = own if slots is None else [slot for slot in slots if slot >= own.start]
    details = ", ".join(qualifier_text(vocabulary, statements, slot) for slot in shown)
    triple = f"{head} — {predicate_text(vocabulary, statements.relations[row])} → {tail}"
    return f"{triple} ({details})" if details else triple


class Detail(NamedTuple):
    """A qualifier, or an intermediate node's role: its key, its value's term, and both in words."""

    key: str
    term: str
    text: str

    @classmethod
    def of(cls, vocab: Vocabulary, statements: Statements, slot: int) -> Self:
        key, value = predicate_of(statements.roles[slot]), statements.entities[slot]
        text = qualifier_text(vocab, statements, slot)
        return cls(vocab.predicates[key], vocab.terms[value], text)

    @classmethod
    def named(cls, key: str, term: str, name: str) -> Self:
        return cls(key, term, f"{name_text(role_parts(key)[0])}: {name}")

    def moved(self, now: Mapping[str, str]) -> Self:
        return self._replace(term=now.get(self.term, self.term))

    def reworded(self, names: Mapping[str, str]) -> Self:
        return self.named(self.key, self.term, terms.name_among(self.term, names))


def statement_fields(
    vocab: Vocabulary, statements: Statements, row: int, blank: int | None = None
) -> dict[str, Any]:
    """The fields of a suggestion that tell its statement."""
    head, tail = statements.heads[row], statements.tails[row]
    return {
        "text": statement_text(vocab, statements, row, blank=blank),
        "head": vocab.terms[head],
        "relation": vocab.predicates[statements.relations[row]],
        "tail": vocab.terms[tail],
        "head_name": vocab.names[head],
        "tail_name": vocab.names[tail],
        "qualifiers": [
            Detail.of(vocab, statements, slot) for slot in statements.qualifier_slots(row)
        ],
    }
