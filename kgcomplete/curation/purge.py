"""Remove our suggestions, records and indexes. Loaded data and accepted facts stay."""

from collections.abc import Callable
from dataclasses import dataclass

from kgcomplete.data.plural import counted
from kgcomplete.errors import InputError
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Database


@dataclass(frozen=True)
class Purged:
    suggestions: int
    runs: int
    indexes: int
    decisions: int


def purge(database: Database, may_drop_decisions: Callable[[int], bool]) -> Purged:
    found = database.read(statement("queue/list_all"))
    recorded = [id for (id,) in database.read(statement("decisions/list_ids"))]
    decided = len(recorded) + sum(not pending for _, pending in found)
    if decided and not may_drop_decisions(decided):
        raise InputError(
            f"Nothing was purged: it would drop decisions on {counted(decided, 'suggestion')}. "
            "`kgcomplete decisions export` saves them. "
            "To drop them, pass --yes (in Python, drop_decisions=True)."
        )
    removed = database.write_rows(statement("queue/purge"), [row[0] for row in found], "Purging")
    database.write_rows(statement("decisions/purge"), recorded, "Dropping decisions")
    names = [name for (name,) in database.attempt(statement("server/list_indexes")) or []]
    dropped = sum(
        database.attempt(statement("server/drop_index", name=name)) is not None for name in names
    )
    return Purged(removed, database.write(statement("runs/purge"))[0][0], dropped, decided)
