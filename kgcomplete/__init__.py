"""Knowledge-base completion for Neo4j. The names load on first use, so importing is instant."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kgcomplete.errors import KgcompleteError
from kgcomplete.settings import Settings

if TYPE_CHECKING:
    from kgcomplete.api import (
        ask,
        audit,
        evaluate,
        export,
        load,
        purge,
        slices,
        suggest,
        sync,
        train,
        write,
    )
    from kgcomplete.example import demo

__all__ = [
    "KgcompleteError",
    "Settings",
    "ask",
    "audit",
    "demo",
    "evaluate",
    "export",
    "load",
    "purge",
    "slices",
    "suggest",
    "sync",
    "train",
    "write",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'kgcomplete' has no attribute {name!r}")
    return getattr(
        import_module("kgcomplete.example" if name == "demo" else "kgcomplete.api"), name
    )
