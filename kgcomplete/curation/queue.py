"""Reading the suggestions and decisions that are in the graph."""

from dataclasses import dataclass
from typing import Any, TypedDict

from kgcomplete.curation.stored import Stored, suggestion_of
from kgcomplete.data import terms
from kgcomplete.errors import InputError, require_known, require_one_of
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Run
from kgcomplete.graph.records import suggestion_types
from kgcomplete.suggesting.kinds import KINDS


class Choice(TypedDict, total=False):
    """The fields of a `Filter`, as keyword arguments."""

    relation: str | None
    kind: str | None
    node: str | None
    min_confidence: float | None
    max_confidence: float | None


@dataclass(frozen=True)
class Filter:
    """`node` is a name or a key."""

    relation: str | None = None
    kind: str | None = None
    node: str | None = None
    min_confidence: float | None = None
    max_confidence: float | None = None

    def __post_init__(self) -> None:
        if self.kind:
            require_one_of("kind", self.kind, tuple(KINDS))
        for bound in (self.min_confidence, self.max_confidence):
            if not 0 <= (bound or 0) <= 1:
                raise InputError(f"A confidence must be from 0 to 1, not {bound}.")

    @property
    def parameters(self) -> dict[str, Any]:
        most = 1 if self.max_confidence is None else self.max_confidence
        bounds = {"least": self.min_confidence or 0, "most": most}
        return {"relation": self.relation, "kind": self.kind, **bounds}


ANY = Filter()


def pending(run: Run, chosen: Filter) -> list[Stored]:
    """Most confident first."""
    queries = (statement("queue/list_pending", type=type) for type in suggestion_types(run))
    found = [row[0] for query in queries for row in run(query, **chosen.parameters)]
    return _checked(run, chosen, sorted(found, key=lambda each: -each["confidence"]))


def decided(run: Run, chosen: Filter) -> list[Stored]:
    """Oldest first."""
    rows = run(statement("decisions/list"), **chosen.parameters)
    return _checked(run, chosen, [row[0] for row in rows])


def _checked(run: Run, chosen: Filter, found: list[Stored]) -> list[Stored]:
    if chosen.relation and not found:
        labels, types, _ = run(statement("server/list_names"))[0]
        require_known([chosen.relation], [*labels, *types], "The graph has no relation")
    return [each for each in found if not chosen.node or chosen.node.casefold() in _names(each)]


def _names(stored: Stored) -> set[str]:
    """The names and keys of a suggestion's nodes."""
    each = suggestion_of(stored)
    keys = [terms.display(terms.plain(term)) for term in (*each.nodes, each.own_node) if term]
    return {name.casefold() for name in (each.head_name, each.tail_name, *keys)}
