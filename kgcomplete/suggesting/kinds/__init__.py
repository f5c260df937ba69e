"""The registry of the kinds of suggestion. A new kind is one file, and its name in `KINDS`."""

from collections.abc import Mapping
from typing import Any

from kgcomplete.suggesting.kinds.base import Kind, Suggestion
from kgcomplete.suggesting.kinds.fact import Fact
from kgcomplete.suggesting.kinds.qualifier import Qualifier

__all__ = ["KINDS", "Fact", "Kind", "Qualifier", "Suggestion", "restored"]

KINDS: dict[str, Kind] = {each.kind: each for each in (Fact, Qualifier)}


def restored(stored: Mapping[str, Any]) -> Suggestion:
    """The reverse of `Suggestion.to_tree`."""
    return KINDS[stored["kind"]].from_tree(stored)
