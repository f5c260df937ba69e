"""The registry of the kinds of suggestion. A new kind is one file, and its name in `KINDS`."""

from collections.abc import Mapping
from typing import Any

from kgcomplete.suggesting.kinds.base import Suggestion
from kgcomplete.suggesting.kinds.duplicate import Duplicate
from kgcomplete.suggesting.kinds.fact import Fact
from kgcomplete.suggesting.kinds.label import MissingLabel
from kgcomplete.suggesting.kinds.property import MissingProperty
from kgcomplete.suggesting.kinds.qualifier import Qualifier
from kgcomplete.suggesting.kinds.statement import Kind, StatementSuggestion

__all__ = [
    "KINDS",
    "Duplicate",
    "Fact",
    "Kind",
    "MissingLabel",
    "MissingProperty",
    "Qualifier",
    "Suggestion",
]

KINDS: dict[str, type[Suggestion]] = {
    each.kind: each for each in (Fact, Qualifier, MissingProperty, MissingLabel, Duplicate)
}


def statement_kinds() -> dict[str, Kind]:
    """Those that the link model makes."""
    return {name: kind for name, kind in KINDS.items() if issubclass(kind, StatementSuggestion)}


def restored(stored: Mapping[str, Any]) -> Suggestion:
    """The reverse of `Suggestion.to_tree`."""
    return KINDS[stored["kind"]].from_tree(stored)
