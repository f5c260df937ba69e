"""The queue of suggested edges: write first, and retire only after a complete write."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from kgcomplete.config.privacy import Privacy
from kgcomplete.config.settings import DEFAULTS, Settings
from kgcomplete.curation.stored import row_of
from kgcomplete.data import terms
from kgcomplete.errors import GraphError, RefusedError
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Database, Run
from kgcomplete.graph.edit.lookup import OPEN
from kgcomplete.graph.identity import confirm, locate
from kgcomplete.graph.records import FORMAT, require_known_format
from kgcomplete.suggesting.kinds.base import Suggestion, match_all
from kgcomplete.suggesting.queue import Queue

_INDEXED = ("id", "confidence", "head_name", "tail_name")
_MOST_REFUSED = 100
"""If the server refuses more than this and a tenth of a queue, the fault is in no single one."""


@dataclass(frozen=True)
class Written:
    """
    Attributes:
        planned: The suggestions in the queue. Each is either written or skipped.
        skipped: Counts by reason, each a key of `lookup.OBSTACLES`.
        refusal: What the server said of the first suggestion that it refused.
        missing_indexes: Statements for an administrator, if we may not create our indexes.
    """

    written: int = 0
    retired: int = 0
    skipped: dict[str, int] = field(default_factory=dict)
    missing_indexes: list[str] = field(default_factory=list)
    planned: int = 0
    refusal: str | None = None


def check_type(database: Database, type: str) -> None:
    """Refuse to share a relationship type with the user's own edges."""
    foreign, version = database.read(statement("queue/survey", type=type))[0]
    require_known_format(version)
    if foreign:
        raise GraphError(
            f"The graph has its own {type!r} relationships. Pick another type for suggestions "
            "with --suggestion-type."
        )


def has_written(database: Database) -> bool:
    return bool(database.read(statement("runs/has_written")))


def write(
    database: Database, queue: Queue, type: str, settings: Settings = DEFAULTS, figures: Any = None
) -> Written:
    """`settings` say which part of the graph the job reads. `figures` are kept for the gate."""
    if queue.source not in ("", database.id):
        raise GraphError(
            f"These suggestions were made for another database than {database.name!r}. "
            "Run `kgcomplete sync` on this one."
        )
    check_type(database, type)
    record = {"format": FORMAT, "type": type, "model": queue.model, "scope": settings.scope_digest}
    turn = database.write(statement("runs/start"), run=queue.run, record=record)[0][0]
    prefix = f"kgc_suggestions_{terms.digest(type)}"
    indexes = [statement("decisions/index")] + [
        statement("queue/index", name=f"{prefix}_{key}", type=type, key=key) for key in _INDEXED
    ]
    missing_indexes = [index for index in indexes if database.attempt(index) is None]
    labels, types, properties = database.read(statement("server/list_names"))[0]
    screen = Privacy.of(queue.privacy).parameters([*labels, *types], properties)
    located = locate(database.read, (t for each in queue.suggestions for t in _nodes(each)), screen)

    def put(run: Run, batch: Sequence[Suggestion]) -> Counter[str]:
        nodes = confirm(run, located, (term for each in batch for term in _nodes(each)))
        ids = [id for each in batch for id in (each.id, *each.synonym_ids)]
        verdicts = run(statement("queue/find_decided", type=type), ids=ids)
        displaced = {id for id, _, is_displaced in verdicts if is_displaced}
        decided = {id for id, _, is_displaced in verdicts if not is_displaced}
        rejected = {id for id, is_no, is_displaced in verdicts if is_no and not is_displaced}
        rows, outcomes = dict[str, object](), Counter[str]()
        for each, found in zip(batch, match_all(run, batch, nodes, screen), strict=True):
            if found.outcome != OPEN:
                outcomes[found.outcome] += 1
            elif each.id in decided or rejected.intersection(each.synonym_ids):
                outcomes["decided"] += 1
            elif each.id in rows:
                outcomes["exists"] += 1
            else:
                row = row_of(each, queue.model, queue.run)
                row["stored"] |= {
                    "kgc_evidence": _evidence(each, nodes),
                    "kgc_written_on": found.start,
                    "kgc_pin": found.pin,
                    "kgc_privacy": queue.privacy,
                }
                rows[each.id] = row | {"start": found.start, "end": found.end}
        if taken := [[id, terms.digest([id, queue.run])] for id in displaced & rows.keys()]:
            run(statement("decisions/rename"), rows=taken)
        query, given = statement("queue/write", type=type), {"run": queue.run, "turn": turn}
        ((written,),) = run(query, rows=list(rows.values()), type=type, **given)
        return outcomes + Counter(written=written, node_not_found=len(rows) - written)

    refusals: list[RefusedError] = []

    def refused(error: RefusedError) -> Counter[str]:
        refusals.append(error)
        if len(refusals) > max(_MOST_REFUSED, len(queue.suggestions) // 10):
            raise error
        return Counter(refused=1)

    parts = database.side_by_side(put, queue.suggestions, "Writing", refused)
    outcomes = sum(parts, Counter[str]())
    if len(refusals) > 1 and not outcomes["written"]:
        raise refusals[0]
    stale = database.read(
        statement("queue/list_stale", type=type),
        scope=queue.scope,
        turn=turn,
        replaces=queue.replaces if queue.source else [],
        own_scopes=[*settings.scope_digests, DEFAULTS.scope_digest],
        not_types=settings.exclude_types,
        not_labels=settings.exclude_labels,
    )
    query = statement("queue/retire", type=type)
    retired = database.write_rows(query, [row[0] for row in stale], "Retiring", turn=turn)
    written = outcomes.pop("written", 0)
    counts = {"written": written, "retired": retired, "skipped": outcomes.total()}
    results = counts | {"figures": figures and json.dumps(figures)}
    database.write(statement("runs/finish"), run=queue.run, counts=results)
    planned, refusal = len(queue.suggestions), str(refusals[0]) if refusals else None
    return Written(written, retired, dict(outcomes), missing_indexes, planned, refusal)


def _evidence(suggestion: Suggestion, nodes: Mapping[str, str]) -> list[str]:
    found = (each for each in suggestion.evidence if each.head in nodes and each.tail in nodes)
    return [*(nodes[each.head], each.relation, nodes[each.tail]) for each in found]


def _nodes(suggestion: Suggestion) -> list[str]:
    cited = [term for each in suggestion.evidence for term in (each.head, each.tail)]
    return suggestion.nodes + [term for term in cited if not terms.is_value(term)]
