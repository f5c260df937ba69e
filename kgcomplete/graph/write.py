"""The queue of suggested edges: write first, and retire only after a complete write."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from kgcomplete import gate
from kgcomplete.data import terms
from kgcomplete.data.suggestions import Queue, Suggestion
from kgcomplete.errors import GraphError
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Database, Run
from kgcomplete.graph.identity import confirm, locate
from kgcomplete.graph.matching import OPEN, match
from kgcomplete.graph.records import FORMAT, require_known_format
from kgcomplete.graph.stored import row_of

_INDEXED = ("id", "confidence", "head_name", "tail_name")


@dataclass(frozen=True)
class Written:
    """
    Attributes:
        planned: The suggestions in the queue. Each is either written or skipped.
        skipped: Counts by reason, each a key of `matching.OBSTACLES`.
        missing_indexes: Statements for an administrator, if we may not create our indexes.
    """

    written: int = 0
    retired: int = 0
    skipped: dict[str, int] = field(default_factory=dict)
    missing_indexes: list[str] = field(default_factory=list)
    planned: int = 0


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


def write(database: Database, queue: Queue, kind: str, scope: str = "") -> Written:
    """`scope` stands for the part of the graph that the job reads."""
    if queue.source not in ("", database.id):
        raise GraphError(
            f"These suggestions were made for another database than {database.name!r}. "
            "Run `kgcomplete sync` on this one."
        )
    check_type(database, kind)
    record = {"format": FORMAT, "type": kind, "model": queue.model, "scope": scope}
    turn = database.write(statement("run_start"), run=queue.run, record=record)[0][0]
    prefix = f"kgc_suggestions_{terms.digest(kind)}"
    indexes = [statement("index_decisions")] + [
        statement("index_suggestions", name=f"{prefix}_{key}", type=kind, key=key)
        for key in _INDEXED
    ]
    missing_indexes = [index for index in indexes if database.attempt(index) is None]
    located = locate(database.read, (term for each in queue.suggestions for term in _nodes(each)))

    def put(run: Run, batch: Sequence[Suggestion]) -> Counter[str]:
        nodes = confirm(run, located, (term for each in batch for term in _nodes(each)))
        ids = [id for each in batch for id in (each.id, each.mirror_id) if id]
        verdicts = run(statement("find_decided", type=kind), ids=ids)
        decided, rejected = {id for id, _ in verdicts}, {id for id, is_no in verdicts if is_no}
        rows, outcomes = dict[str, object](), Counter[str]()
        for each, found in zip(batch, match(run, batch, nodes), strict=True):
            if found.outcome != OPEN:
                outcomes[found.outcome] += 1
            elif each.id in decided or each.mirror_id in rejected:
                outcomes["decided"] += 1
            elif each.id in rows:
                outcomes["exists"] += 1
            else:
                row = row_of(each, queue.model, queue.run)
                row["stored"]["kgc_evidence"] = _evidence(each, nodes)
                rows[each.id] = row | {"start": found.start, "end": found.end}
        query, given = statement("write_suggestions", type=kind), {"run": queue.run, "turn": turn}
        ((written,),) = run(query, rows=list(rows.values()), type=kind, **given)
        return outcomes + Counter(written=written, node_not_found=len(rows) - written)

    outcomes = sum(database.side_by_side(put, queue.suggestions, "Writing"), Counter[str]())
    stale = database.read(statement("list_stale", type=kind), scope=queue.scope, turn=turn)
    query = statement("retire_suggestions", type=kind)
    retired = database.write_rows(query, [row[0] for row in stale], "Retiring", turn=turn)
    written = outcomes.pop("written", 0)
    counts = {"written": written, "retired": retired, "skipped": outcomes.total()}
    figures = gate.figures_of(queue.account) if queue.source else None
    results = counts | {"figures": figures and json.dumps(figures)}
    database.write(statement("run_finish"), run=queue.run, counts=results)
    return Written(written, retired, dict(outcomes), missing_indexes, len(queue.suggestions))


def _evidence(suggestion: Suggestion, nodes: Mapping[str, str]) -> list[str]:
    return [
        part
        for head, relation, tail, *_ in suggestion.evidence
        if head in nodes and tail in nodes
        for part in (nodes[head], relation, nodes[tail])
    ]


def _nodes(suggestion: Suggestion) -> list[str]:
    cited = [term for row in suggestion.evidence for term in (row[0], row[2])]
    return suggestion.nodes + [term for term in cited if not terms.is_value(term)]
