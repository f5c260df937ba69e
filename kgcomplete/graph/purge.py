"""Remove our suggestions, run records and indexes. Loaded data stays."""

from collections.abc import Callable
from dataclasses import dataclass

from kgcomplete.data.wording import counted
from kgcomplete.errors import InputError
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Database


@dataclass(frozen=True)
class Purged:
    suggestions: int
    runs: int
    indexes: int


def purge(database: Database, may_drop_decisions: Callable[[int], bool]) -> Purged:
    found = database.read(statement("list_suggestions"))
    decided = sum(not pending for _, pending in found)
    if decided and not may_drop_decisions(decided):
        raise InputError(
            f"Nothing was purged: it would drop decisions on {counted(decided, 'suggestion')}. "
            "To do so, pass --yes (in Python, drop_decisions=True)."
        )
    removed = done = 0
    for size, count in database.write_rows(
        statement("purge_suggestions"), [row[0] for row in found]
    ):
        removed += count
        database.progress("Purging", done := done + size, len(found))
    names = [name for (name,) in database.attempt(statement("list_indexes")) or []]
    dropped = sum(
        database.attempt(statement("drop_index", name=name)) is not None for name in names
    )
    return Purged(removed, database.write(statement("purge_runs"))[0][0], dropped)
