"""Knowledge-base completion for Neo4j. The verbs load on first use, so importing is quick."""

from kgcomplete.config.choices import Gap, Intermediate, Label, Relation
from kgcomplete.config.settings import Settings
from kgcomplete.errors import KgcompleteError
lazy from kgcomplete.api.curation import accept, decisions, import_decisions, pending, reject, undo
lazy from kgcomplete.api.demo import demo
lazy from kgcomplete.api.questions import ask, audit, evaluate, gaps, slices
lazy from kgcomplete.api.schedule import schedule
lazy from kgcomplete.api.status import status
lazy from kgcomplete.api.steps import export, init, load, purge, report, suggest, sync, train, write
lazy from kgcomplete.library import query

__all__ = [
    "Gap", "Intermediate", "KgcompleteError", "Label", "Relation", "Settings", "accept", "ask",
    "audit", "decisions", "demo", "evaluate", "export", "gaps", "import_decisions", "init", "load",
    "pending", "purge", "query", "reject", "report", "schedule", "slices", "status", "suggest",
    "sync", "train", "undo", "write",
]  # fmt: skip
