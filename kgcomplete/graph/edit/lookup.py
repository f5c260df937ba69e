"""The statements that the live graph has between two nodes, and what may block a suggestion."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from kgcomplete.data import terms
from kgcomplete.data.schema import role_name
from kgcomplete.errors import ConflictError
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Run
from kgcomplete.graph.identity import Screen

OPEN = "open"
OBSTACLES = {
    "node_not_found": "one of its nodes has changed or gone",
    "exists": "it is already in the graph",
    "negated": "the graph negates it",
    "decided": "it was already decided",
    "statement_changed": "its statement has changed or gone",
    "other_value": "its statement or node has been given another value",
    "ambiguous": "several parallel statements are exactly alike",
    "reserved": "its statement or node has a kgc_accepted property that is not ours",
    "refused": "Neo4j refused it",
}
TRUE = (True, "true", "True", "TRUE")
_NEGATION = {("negated", terms.value_term(flag)) for flag in TRUE}

Pair = tuple[str, str]
"""A property with a value's term, or a role with a node's element id."""


type Holders = Literal["relationships", "intermediate_nodes", "node"]
"""What is looked for. A `node` is the one at both ends, with its labels among its pairs."""


class Between(NamedTuple):
    """Where to look: two element ids, and a type or the label of intermediate nodes."""

    head: str
    tail: str
    relation: str
    either_way: bool
    holders: Holders


def holders_of(is_reified: bool) -> Holders:
    return "intermediate_nodes" if is_reified else "relationships"


@dataclass(frozen=True)
class LiveStatement:
    """A relationship or an intermediate node. `accepted` has those of its pairs that we added."""

    element: str
    pairs: frozenset[Pair]
    accepted: frozenset[Pair]
    has_foreign_marks: bool

    @property
    def is_negated(self) -> bool:
        return not self.pairs.isdisjoint(_NEGATION)


@dataclass(frozen=True)
class Match:
    """How a suggestion stands in the live graph.

    Attributes:
        outcome: `OPEN`, or one of the `OBSTACLES`.
        start, end: The nodes that the suggested edge joins.
        pin: If it edits a statement: that one's element id, and a digest of what it holds.
        gained: The terms or nodes that its statement has gained under its key.
    """

    outcome: str
    start: str | None = None
    end: str | None = None
    pin: list[str] | None = None
    gained: frozenset[str] = frozenset()

    def is_to_do(self) -> bool:
        """False if the graph already has it. Any other obstacle is a conflict."""
        if self.outcome not in (OPEN, "exists"):
            raise ConflictError(OBSTACLES[self.outcome])
        return self.outcome == OPEN


class Parallels:
    """The statements between two nodes. There may be thousands, so they are indexed by pair."""

    def __init__(self) -> None:
        self._every: list[LiveStatement] = []
        self._copies: dict[object, set[str]] = defaultdict(set)

    def add(self, found: LiveStatement) -> None:
        """Two that are alike show all that more would. The server may send one twice."""
        copies = self._copies[found.pairs, found.accepted]
        if len(copies) < 2 and found.element not in copies:
            copies.add(found.element)
            self._every.append(found)

    @cached_property
    def _holders(self) -> dict[Pair, list[LiveStatement]]:
        holders = defaultdict(list)
        for found in self._every:
            for pair in found.pairs:
                holders[pair].append(found)
        return holders

    def holding(self, pairs: Collection[Pair]) -> list[LiveStatement]:
        few = min((self._holders.get(pair, []) for pair in pairs), key=len, default=self._every)
        return [found for found in few if found.pairs.issuperset(pairs)]


def parallels(
    run: Run, wanted: Mapping[Between, set[str] | None], screen: Screen
) -> dict[Between, Parallels]:
    """`wanted` has the properties to read in each place, or None for all that may be read."""
    places, rows = list(wanted), defaultdict[str, list[dict[str, Any]]](list)
    for number, (place, keys) in enumerate(wanted.items()):
        asked = {"number": number, "wanted": list(keys or ()), "all": keys is None}
        rows[place.holders].append(place._asdict() | asked)
    found = defaultdict[Between, Parallels](Parallels)
    for holders, own in rows.items():
        matches = run(
            statement(f"edit/find_{holders}"), rows=own, hidden=screen["hidden"], whole=True
        )
        for number, element, pairs, marks, links in matches:
            roles = {(role_name(type, inward), other): ours for type, inward, other, ours in links}
            held = frozenset([*((key, terms.value_term(value)) for key, value in pairs), *roles])
            ours = [tuple(json.loads(mark)[1:]) for mark in marks or ()]
            accepted = frozenset([*ours, *filter(roles.get, roles)])
            found[places[number]].add(LiveStatement(element, held, accepted, marks is None))
    return found


def under(pairs: frozenset[Pair], keys: Collection[str]) -> frozenset[Pair]:
    return frozenset(pair for pair in pairs if pair[0] in keys)
