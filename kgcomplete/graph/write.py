"""The queue of suggested edges: write first, and retire only after a complete write."""

import json
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from kgcomplete.data import terms
from kgcomplete.data.suggestions import Queue, Suggestion
from kgcomplete.errors import GraphError
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Database
from kgcomplete.graph.identity import locate
from kgcomplete.graph.records import FORMAT, require_known_format


@dataclass(frozen=True)
class Written:
    """
    Attributes:
        skipped: Counts by reason: `node_not_found`, `exists`, `decided`, `statement_changed`.
        missing_indexes: Statements for an administrator, if we may not create our indexes.
    """

    written: int = 0
    retired: int = 0
    skipped: dict[str, int] = field(default_factory=dict)
    missing_indexes: list[str] = field(default_factory=list)


def check_type(database: Database, kind: str) -> None:
    """Refuse to share a relationship type with the user's own edges."""
    foreign, version = database.read(statement("survey_suggestions", type=kind))[0]
    require_known_format(version)
    if foreign:
        raise GraphError(
            f"The graph has its own {kind!r} relationships. Pick another type for suggestions "
            "with --suggestion-type."
        )


def has_written(database: Database) -> bool:
    return bool(database.read(statement("has_written")))


def write(database: Database, queue: Queue, kind: str) -> Written:
    if queue.source not in ("", database.id):
        raise GraphError(
            f"These suggestions were made for another database than {database.name!r}. "
            "Run `kgcomplete sync` on this one."
        )
    check_type(database, kind)
    start = statement("run_start")
    turn = database.write(start, run=queue.run, format=FORMAT, type=kind, model=queue.model)[0][0]
    indexes = [
        statement(
            "index_suggestions",
            name=f"kgc_suggestions_{terms.digest(kind)}_{key}",
            type=kind,
            key=key,
        )
        for key in ("id", "confidence")
    ]
    missing_indexes = [index for index in indexes if database.attempt(index) is None]

    nodes = locate(database, (end for s in queue.suggestions for end in (s.head, s.tail)))
    rows = [
        _row(suggestion, queue) | {"head": nodes[suggestion.head], "tail": nodes[suggestion.tail]}
        for suggestion in queue.suggestions
        if suggestion.head in nodes and suggestion.tail in nodes
    ]
    outcomes: Counter[str] = Counter()
    query, done = statement("write_suggestions", type=kind), 0
    for size, batch in database.write_rows(query, rows, type=kind, turn=turn):
        outcomes.update(batch)
        database.progress("Writing", done := done + size, len(rows))
    outcomes["node_not_found"] = len(queue.suggestions) - outcomes.total()

    stale = database.read(statement("list_stale", type=kind), scope=queue.scope, turn=turn)
    query = statement("retire_suggestions", type=kind)
    retired = sum(n for _, n in database.write_rows(query, [row[0] for row in stale], turn=turn))
    written = outcomes.pop("written", 0)
    counts = {"written": written, "retired": retired, "skipped": outcomes.total()}
    database.write(statement("run_finish"), run=queue.run, counts=counts)
    return Written(written, retired, dict(+outcomes), missing_indexes)


def _row(suggestion: Suggestion, queue: Queue) -> dict[str, Any]:
    key, term, _ = suggestion.addition or (None, None, None)
    readable = [text for _, _, text in suggestion.qualifiers]
    exact = [qualifier[:2] for qualifier in suggestion.qualifiers]
    properties = {
        "id": suggestion.id,
        "kind": suggestion.kind,
        "text": suggestion.text,
        "relation": suggestion.relation,
        "confidence": suggestion.confidence,
        "qualifiers" if term is None else "statement": readable,
        "key": key,
        "reasons": suggestion.reasons,
        "model": queue.model,
        "run": queue.run,
        "kgc_format": FORMAT,
        "kgc_value": term,
        "kgc_qualifiers": json.dumps(exact) if exact else None,
    }
    return {
        "properties": properties,
        "mirror": suggestion.mirror,
        "value": term and terms.plain(term),
        "statement": [[name, terms.plain(value)] for name, value in exact if term],
    }
