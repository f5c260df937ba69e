"""What a suggestion meets in the live graph: its statement, and whether it still applies."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from kgcomplete.data import terms
from kgcomplete.data.schema import role_name, role_parts
from kgcomplete.data.suggestions import Suggestion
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
    "other_value": "its statement has been given another value",
    "ambiguous": "several parallel statements are exactly alike",
    "reserved": "its statement has a kgc_accepted property that is not ours",
    "refused": "Neo4j refused it",
}
_TRUE = (True, "true", "True", "TRUE")
_NEGATION = {("negated", terms.value_term(flag)) for flag in _TRUE}

Pair = tuple[str, str]
"""A property with a value's term, or a role with a node's element id."""
_Place = tuple[str, str, str, bool, bool]
"""Two nodes, a relation, whether that runs either way, and whether its statements are nodes."""


@dataclass(frozen=True)
class Found:
    """A relationship or an intermediate node. `accepted` has those of its pairs that we added."""

    element: str
    pairs: frozenset[Pair]
    accepted: frozenset[Pair]
    has_foreign_marks: bool


@dataclass(frozen=True)
class Match:
    """
    Attributes:
        outcome: `OPEN`, or one of the `OBSTACLES`.
        start, end: The nodes that the suggested edge joins.
        pin: For a qualifier: the element id of its statement, and a digest of what that holds.
    """

    outcome: str
    start: str | None = None
    end: str | None = None
    pin: list[str] | None = None

    @property
    def statement(self) -> str | None:
        return self.pin[0] if self.pin else None


class _Parallels:
    """The statements at one place. There may be thousands, so they are sought through an index."""

    def __init__(self) -> None:
        self.every: list[Found] = []
        self._copies: dict[object, set[str]] = defaultdict(set)

    def add(self, found: Found) -> None:
        """Two that are alike show all that more would. The server may send one twice."""
        copies = self._copies[found.pairs, found.accepted]
        if len(copies) < 2 and found.element not in copies:
            copies.add(found.element)
            self.every.append(found)

    @cached_property
    def _holders(self) -> dict[Pair, list[Found]]:
        holders = defaultdict(list)
        for found in self.every:
            for pair in found.pairs:
                holders[pair].append(found)
        return holders

    def holding(self, pairs: Collection[Pair]) -> list[Found]:
        few = min((self._holders.get(pair, []) for pair in pairs), key=len, default=self.every)
        return [found for found in few if found.pairs.issuperset(pairs)]


def match(
    run: Run, suggestions: Sequence[Suggestion], nodes: Mapping[str, str], screen: Screen
) -> list[Match]:
    """`nodes` has the element id of each term that was found in this transaction."""
    places = [_place(each, nodes) for each in suggestions]
    sharing: dict[_Place, list[Suggestion]] = defaultdict(list)
    for place, each in zip(places, suggestions, strict=True):
        if place:
            sharing[place].append(each)
    listed, rows = list(sharing), defaultdict[bool, list[dict[str, Any]]](list)
    for number, (head, tail, relation, either_way, is_hub) in enumerate(listed):
        own = sharing[listed[number]]
        rows[is_hub].append({
            **{"number": number, "head": head, "tail": tail, "relation": relation},
            "either_way": either_way,
            "wanted": list({key for each in own for key in each.compared_keys}),
            "all": any(each.keys is None for each in own),
        })  # fmt: skip
    found = defaultdict[_Place, _Parallels](_Parallels)
    given = {"hidden": screen["hidden"], "whole": True}
    for is_hub, asked in rows.items():
        query = statement("edit/find_intermediate_nodes" if is_hub else "edit/find_relationships")
        for number, element, pairs, marks, links in run(query, rows=asked, **given):
            roles = {(role_name(kind, inward), other): ours for kind, inward, other, ours in links}
            held = frozenset([*((key, terms.value_term(value)) for key, value in pairs), *roles])
            ours = [
                *(tuple(json.loads(mark)[1:]) for mark in marks or ()),
                *filter(roles.get, roles),
            ]
            found[listed[number]].add(Found(element, held, frozenset(ours), marks is None))
    return [
        _judge(each, found.get(place), nodes) if place else Match("node_not_found")
        for place, each in zip(places, suggestions, strict=True)
    ]


def _place(suggestion: Suggestion, nodes: Mapping[str, str]) -> _Place | None:
    if not all(term in nodes for term in suggestion.nodes):
        return None
    head, tail = nodes[suggestion.head], nodes[suggestion.tail]
    if suggestion.role in suggestion.roles[:2]:
        head = tail = tail if suggestion.role == suggestion.roles[0] else head
    return head, tail, suggestion.relation, suggestion.is_either_way, bool(suggestion.hub)


def _judge(suggestion: Suggestion, parallels: _Parallels | None, nodes: Mapping[str, str]) -> Match:
    head, tail = nodes[suggestion.head], nodes[suggestion.tail]
    if not parallels:
        return Match("statement_changed") if suggestion.addition else Match(OPEN, head, tail)

    def pair(key: str, term: str, *_: str) -> Pair:
        return key, nodes[term] if key in suggestion.roles else terms.value_term(terms.plain(term))

    ends = {
        end
        for end in zip(suggestion.roles, (head, tail), strict=False)
        if end[0] != suggestion.role
    }
    turned = (
        set(zip(suggestion.roles, (tail, head), strict=False)) if suggestion.is_either_way else ends
    )

    def holding(pairs: Collection[Pair]) -> list[Found]:
        return [x for x in parallels.holding(pairs) if ends <= x.pairs or turned <= x.pairs]

    if not suggestion.addition:
        # A statement that lacks its identifying qualifiers may be this one.
        identity = {pair(*each) for each in suggestion.identifying}
        same = [
            each
            for each in holding(())
            if identity <= each.pairs or _under(each.pairs, suggestion.identity) <= identity
        ]
        outcome = "negated" if any(each.pairs & _NEGATION for each in same) else "exists"
        return Match(outcome if same else OPEN, head, tail)

    key, value = addition = pair(*suggestion.addition)
    had = frozenset(pair(*each) for each in suggestion.qualifiers)
    if suggestion.node:
        named = terms.key_of(suggestion.node).items()
        found = holding([(name, terms.value_term(part)) for name, part in named])
    else:
        found = holding([each for each in had if each[0] != key or key in suggestion.identity])
    found = [each for each in found if not each.pairs & _NEGATION]
    if not (suggestion.node or (suggestion.is_alone and len(found) == 1)):
        found = _narrowed(suggestion, found, had, key)
    if len(found) != 1:
        return Match("ambiguous" if found else "statement_changed")
    (own,) = found
    ends_of_edge = (own.element, value) if suggestion.role else (head, tail)
    gained = _under(own.pairs - own.accepted - had, [key])
    if not suggestion.is_one_of_many:
        gained = _under(own.pairs - had, [key])
    outcome = "exists" if addition in own.pairs else "other_value" if gained else OPEN
    if outcome == OPEN and own.has_foreign_marks and not suggestion.role:
        outcome = "reserved"
    rest = sorted(each for each in _read(suggestion, own, key) - own.accepted if each[0] != key)
    return Match(outcome, *ends_of_edge, [own.element, terms.digest(rest)])


def _read(suggestion: Suggestion, found: Found, key: str) -> frozenset[Pair]:
    """Those of a statement's pairs that the model saw."""
    if suggestion.keys is None:
        return found.pairs
    return _under(found.pairs, {*suggestion.keys, *suggestion.roles[2:], key})


def _narrowed(
    suggestion: Suggestion, found: list[Found], had: frozenset[Pair], key: str
) -> list[Found]:
    """Among parallel statements, those that hold what this one held, apart from what we added."""
    exact, alike = [], []
    for each in found:
        changed = {name for name, _ in (_read(suggestion, each, key) ^ had) - each.accepted}
        if changed <= {"negated"}:
            exact.append(each)
        elif changed <= {"negated", key}:
            alike.append(each)
        if len(exact) > 1:
            break
    return exact or alike[:1]


def _under(pairs: frozenset[Pair], keys: Collection[str]) -> frozenset[Pair]:
    return frozenset(pair for pair in pairs if pair[0] in keys)


def has_other_end(run: Run, fact: Suggestion, nodes: Mapping[str, str], end: str) -> bool:
    """Whether the graph has this fact with another node as its `head`, or as its `tail`."""
    ends, roles = [nodes[fact.head], nodes[fact.tail]], list(map(role_parts, fact.roles[:2]))
    if end == "head":
        ends.reverse()
        roles.reverse()
    given = {"kept": ends[0], "suggested": ends[1], "relation": fact.relation, "true": _TRUE}
    if fact.hub:
        return bool(run(statement("edit/find_other_role"), roles=roles, **given))
    is_outward = None if fact.is_either_way else end == "tail"
    return bool(run(statement("edit/find_other_end"), is_outward=is_outward, **given))
