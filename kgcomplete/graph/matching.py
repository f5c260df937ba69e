"""What a suggestion meets in the live graph: its statement, and whether it still applies."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from kgcomplete.data import terms
from kgcomplete.data.schema import role_name
from kgcomplete.data.suggestions import Suggestion
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Run

OPEN = "open"
OBSTACLES = {
    "node_not_found": "one of its nodes has changed or gone",
    "exists": "it is already in the graph",
    "negated": "the graph negates it",
    "decided": "it was already decided",
    "statement_changed": "its statement has changed or gone",
    "other_value": "its statement has been given another value",
    "ambiguous": "several parallel statements are exactly alike",
}
EVERYTHING = {"hidden": [], "whole": True}
_NEGATION = {("negated", terms.value_term(flag)) for flag in (True, "true", "True", "TRUE")}

Pair = tuple[str, str]
"""A property with a value's term, or a role with a node's element id."""


@dataclass(frozen=True)
class Found:
    """A relationship or an intermediate node. `accepted` has those of its pairs that we added."""

    element: str
    pairs: frozenset[Pair]
    accepted: frozenset[Pair]


@dataclass(frozen=True)
class Match:
    """
    Attributes:
        outcome: `OPEN`, or one of the `OBSTACLES`.
        start, end: The nodes that the suggested edge joins.
        statement: What a qualifier belongs on.
    """

    outcome: str
    start: str | None = None
    end: str | None = None
    statement: str | None = None


def match(run: Run, suggestions: Sequence[Suggestion], nodes: Mapping[str, str]) -> list[Match]:
    """`nodes` has the element id of each term that was found in this transaction."""
    rows: dict[bool, list[dict[str, object]]] = defaultdict(list)
    located = [all(term in nodes for term in each.nodes) for each in suggestions]
    for number, each in enumerate(suggestions):
        if located[number]:
            head, tail = nodes[each.head], nodes[each.tail]
            if each.role in each.roles[:2]:
                head = tail = tail if each.role == each.roles[0] else head
            row = {"number": number, "head": head, "tail": tail, "relation": each.relation}
            rows[bool(each.hub)].append(row | {"either_way": each.is_either_way})
    found = defaultdict(list)
    for is_hub, own in rows.items():
        query = statement("find_intermediate_nodes" if is_hub else "find_relationships")
        for number, element, pairs, marks, links in run(query, rows=own, **EVERYTHING):
            roles = {(role_name(kind, inward), other): ours for kind, inward, other, ours in links}
            values = [(key, terms.value_term(value)) for key, value in pairs]
            accepted = [*(tuple(json.loads(mark)[1:]) for mark in marks), *filter(roles.get, roles)]
            found[number].append(Found(element, frozenset([*values, *roles]), frozenset(accepted)))
    return [
        _judge(each, found[number], nodes) if located[number] else Match("node_not_found")
        for number, each in enumerate(suggestions)
    ]


def _judge(suggestion: Suggestion, found: list[Found], nodes: Mapping[str, str]) -> Match:
    head, tail = nodes[suggestion.head], nodes[suggestion.tail]
    if not found:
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
    found = [each for each in found if ends <= each.pairs or turned <= each.pairs]
    identity = {pair(*each) for each in suggestion.identifying}
    if not suggestion.addition:
        # A statement that lacks its identifying qualifiers may be this one.
        same = [
            each
            for each in found
            if _under(each.pairs, suggestion.identity) <= identity or identity <= each.pairs
        ]
        outcome = "negated" if any(each.pairs & _NEGATION for each in same) else "exists"
        return Match(outcome if same else OPEN, head, tail)

    found = [each for each in found if not each.pairs & _NEGATION]
    key, value = addition = pair(*suggestion.addition)
    had = frozenset(pair(*each) for each in suggestion.qualifiers)
    if suggestion.node:
        named = {
            (name, terms.value_term(part)) for name, part in terms.parse(suggestion.node)[2].items()
        }
        found = [each for each in found if named <= each.pairs]
    else:
        found = _narrowed(suggestion, [each for each in found if identity <= each.pairs], had, key)
    if len(found) != 1:
        return Match("ambiguous" if found else "statement_changed")
    (own,) = found
    ends_of_edge = (own.element, value) if suggestion.role else (head, tail)
    gained = _under(own.pairs - own.accepted - had, [key])
    if not suggestion.is_one_of_many:
        gained = _under(own.pairs - had, [key])
    outcome = "exists" if addition in own.pairs else "other_value" if gained else OPEN
    return Match(outcome, *ends_of_edge, own.element)


def _narrowed(
    suggestion: Suggestion, found: list[Found], had: frozenset[Pair], key: str
) -> list[Found]:
    """Among parallel statements, those that hold what this one held, apart from what we added."""
    if suggestion.is_alone and len(found) == 1:
        return found

    def changes(each: Found) -> Counter[bool]:
        pairs = (
            each.pairs
            if suggestion.keys is None
            else _under(each.pairs, [*suggestion.keys, *suggestion.roles[2:], key])
        )
        return Counter(
            name == key for name, _ in (pairs ^ had) - each.accepted if name != "negated"
        )

    alike = [each for each in found if not changes(each)[False]]
    return [each for each in alike if not changes(each)] or alike[:1]


def _under(pairs: frozenset[Pair], keys: Sequence[str]) -> frozenset[Pair]:
    return frozenset(pair for pair in pairs if pair[0] in keys)
