"""Knowledge-base completion for Neo4j. The verbs load on first use, so importing is quick."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kgcomplete.config.choices import Intermediate, Label, Relation
from kgcomplete.config.settings import Settings
from kgcomplete.errors import KgcompleteError

if TYPE_CHECKING:
    from kgcomplete.api.curation import (
        accept,
        decisions,
        import_decisions,
        pending,
        reject,
        report,
        undo,
    )
    from kgcomplete.api.demo import demo
    from kgcomplete.api.questions import ask, audit, evaluate, slices
    from kgcomplete.api.schedule import schedule
    from kgcomplete.api.status import status
    from kgcomplete.api.steps import export, init, load, purge, suggest, sync, train, write
    from kgcomplete.library import query

__all__ = [
    "Intermediate", "KgcompleteError", "Label", "Relation", "Settings", "accept", "ask", "audit",
    "decisions", "demo", "evaluate", "export", "import_decisions", "init", "load", "pending",
    "purge", "query", "reject", "report", "schedule", "slices", "status", "suggest", "sync",
    "train", "undo", "write",
]  # fmt: skip
_MODULES = {
    "api.curation": "accept decisions import_decisions pending reject report undo",
    "api.schedule": "schedule",
    "api.status": "status",
    "api.questions": "ask audit evaluate slices",
    "api.steps": "export init load purge suggest sync train write",
    "api.demo": "demo",
    "library": "query",
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names.split():
            return getattr(import_module(f"kgcomplete.{module}"), name)
    raise AttributeError(f"module 'kgcomplete' has no attribute {name!r}")
