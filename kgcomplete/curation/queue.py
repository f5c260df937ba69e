"""Reading the suggestions and decisions that are in the graph."""

from typing import Any, TypedDict

from kgcomplete.curation.stored import Stored, suggestion_of
from kgcomplete.data import terms
from kgcomplete.errors import InputError, require_known, require_one_of
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Run
from kgcomplete.graph.records import suggestion_types
from kgcomplete.suggesting.kinds import KINDS


class Filter(TypedDict, total=False):
    """`node` is a name or a key."""

    relation: str | None
    kind: str | None
    node: str | None
    min_confidence: float | None
    max_confidence: float | None


def parameters(chosen: Filter) -> dict[str, Any]:
    require_known(chosen, Filter.__annotations__, "There is no option")
    if kind := chosen.get("kind"):
        require_one_of("kind", kind, tuple(KINDS))
    least, most = chosen.get("min_confidence"), chosen.get("max_confidence")
    bounds = {"least": least or 0, "most": 1 if most is None else most}
    for bound in bounds.values():
        if not 0 <= bound <= 1:
            raise InputError(f"A confidence must be from 0 to 1, not {bound}.")
    return {"relation": chosen.get("relation"), "kind": kind, **bounds}


def pending(run: Run, chosen: Filter) -> list[Stored]:
    """Most confident first."""
    given, types = parameters(chosen), suggestion_types(run)
    found = [row[0] for t in types for row in run(statement("queue/list_pending", type=t), **given)]
    return _checked(run, chosen, sorted(found, key=lambda each: -each["confidence"]))


def decided(run: Run, chosen: Filter) -> list[Stored]:
    """Oldest first."""
    rows = run(statement("decisions/list"), **parameters(chosen))
    return _checked(run, chosen, [row[0] for row in rows])


def _checked(run: Run, chosen: Filter, found: list[Stored]) -> list[Stored]:
    if (relation := chosen.get("relation")) and not found:
        labels, types, _ = run(statement("server/list_names"))[0]
        require_known([relation], [*labels, *types], "The graph has no relation")
    node = chosen.get("node")
    return [each for each in found if not node or node.casefold() in _names(each)]


def _names(stored: Stored) -> set[str]:
    """The names and keys of a suggestion's nodes."""
    each = suggestion_of(stored)
    keys = [terms.display(terms.plain(term)) for term in (*each.nodes, each.own_node) if term]
    return {name.casefold() for name in (each.head_name, each.tail_name, *keys)}
