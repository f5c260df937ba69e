"""Creating what an accepted suggestion describes, once `changes` has found that it may."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from kgcomplete.config import sensitive
from kgcomplete.curation.stored import Property, properties_of
from kgcomplete.data import terms
from kgcomplete.data.schema import role_parts
from kgcomplete.data.suggestions import Suggestion
from kgcomplete.errors import ConflictError, MissingValueError
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Run
from kgcomplete.graph.edit import supplied
from kgcomplete.graph.edit.matching import OBSTACLES
from kgcomplete.graph.identity import Screen, holders

Change = dict[str, Any]
"""What accepting did, and all that an undo needs to check and reverse it. Empty if nothing."""


@dataclass(frozen=True)
class Verdict:
    """
    Attributes:
        status: `accepted` or `rejected`.
        at: When, if not now.
        key: For a new intermediate node: its key, or the parts of that, in order or by name.
        value: For a range: the exact value. Otherwise, the right answer.
        bulk: Whether nobody looked at this suggestion by itself.
        properties: Further properties for a new fact.
    """

    status: str
    by: str
    at: str | None = None
    key: Any = None
    value: Any = None
    bulk: bool = False
    properties: Mapping[str, Any] = field(default_factory=dict)


def address(element: str | None, is_node: bool) -> dict[str, str | None]:
    return {"node": element if is_node else None, "relationship": None if is_node else element}


@dataclass(frozen=True)
class Condition:
    """A relationship or a node as it is now."""

    made_for: str | None
    pairs: list[list[Any]]
    marks: list[str]
    lists: list[str]
    links: list[Any]

    @classmethod
    def of(
        cls, run: Run, screen: Screen, element: str, is_node: bool, key: str | None = None
    ) -> "Condition | None":
        """With a key, it has only that property."""
        hidden = list(filter(sensitive.secret_kind, screen["hidden"]))
        given = {"key": key, "hidden": hidden, "whole": True}
        rows = run(statement("edit/describe"), **address(element, is_node), **given)
        return cls(*rows[0]) if rows else None

    @property
    def digest(self) -> str:
        pairs = sorted(self.pairs, key=lambda pair: pair[0])
        return terms.digest([pairs, self.marks, sorted(self.lists), sorted(map(repr, self.links))])

    def under(self, key: str, ours: bool = True) -> list[str]:
        accepted = [] if ours else [json.loads(mark)[1:] for mark in self.marks]
        pairs = ([name, terms.value_term(value)] for name, value in self.pairs)
        return [term for name, term in pairs if name == key and [name, term] not in accepted]


class Maker:
    def __init__(
        self,
        run: Run,
        screen: Screen,
        suggestion: Suggestion,
        nodes: Mapping[str, str],
        verdict: Verdict,
    ) -> None:
        self.run, self.screen = run, screen
        self.suggestion, self.nodes, self.verdict = suggestion, nodes, verdict
        marks = {
            "id": suggestion.id,
            "accepted_by": verdict.by,
            "confidence": suggestion.confidence,
        }
        self.provenance = {
            "provenance": {f"kgc_{k}": v for k, v in marks.items()},
            "at": verdict.at,
        }

    def _stored_type(self, key: str) -> str:
        return supplied.stored_type(self.run, self.suggestion, key)

    def _writable(self, value: terms.Value) -> terms.Value:
        return supplied.spelled(self.run, value) if isinstance(value, dict) else value

    def _properties(self) -> list[Property]:
        """The likely qualifiers but for ranges, which are no values, and what the curator gave."""
        own = self.suggestion
        pairs = [
            (key, terms.plain(term)) for key, term, _ in own.qualifiers if key not in own.roles
        ]
        pairs = [
            (key, self._writable(value))
            for key, value in pairs
            if not terms.bounds(value) and key not in self.verdict.properties
        ]
        lists = [key for key, _ in pairs if self._stored_type(key).startswith("LIST")]
        given = supplied.properties(self.run, own, self.verdict.properties)
        return properties_of(pairs, lists) + given

    def _link(self, start: str, kind: str, end: str, properties: list[Property]) -> str:
        row = {"start": start, "end": end, "properties": properties}
        return str(
            self.run(statement("edit/create_relationship", type=kind), row=row, **self.provenance)[
                0
            ][0]
        )

    def _role_link(self, node: str, role: str, term: str) -> str:
        kind, incoming = role_parts(role)
        start, end = (self.nodes[term], node) if incoming else (node, self.nodes[term])
        return self._link(start, kind, end, [])

    def relationship(self) -> Change:
        own = self.suggestion
        element = self._link(
            self.nodes[own.head], own.relation, self.nodes[own.tail], self._properties()
        )
        return {"element": element, "type": own.relation, "is_node": False}

    def role(self, node: str) -> Change:
        role, term, _ = self.suggestion.addition or []
        element = self._role_link(node, role, term)
        state = Condition.of(self.run, self.screen, element, False)
        assert state
        return {
            "element": element,
            "type": role_parts(role)[0],
            "is_node": False,
            "digest": state.digest,
        }

    def node(self) -> Change:
        own, key = self.suggestion, self._key()
        properties = [each for each in self._properties() if each[0] not in key]
        row = {"properties": properties + properties_of(key.items(), [])}
        node = self.run(
            statement("edit/create_node", label=own.relation), row=row, **self.provenance
        )[0][0]
        links = [
            *zip(own.roles, (own.head, own.tail), strict=False),
            *(q[:2] for q in own.qualifiers),
        ]
        for role, term in links:
            if role in own.roles:
                self._role_link(node, role, term)
        return {"element": node, "type": own.relation, "is_node": True, "key": key}

    def _key(self) -> dict[str, terms.Value]:
        label, given = self.suggestion.relation, self.verdict.key
        names: list[str] = (self.suggestion.hub or {})["key"]
        if not names:
            return {}
        if given is None:
            given = self.verdict.properties
        if not isinstance(given, Mapping):
            parts = given if isinstance(given, list | tuple) else [given]
            parts = (
                str(given).split(",")
                if len(parts) == 1 < len(names) and isinstance(given, str)
                else parts
            )
            named = dict(str(part).partition("=")[::2] for part in parts)
            given = named if named.keys() == set(names) else dict(zip(names, parts, strict=False))
        key: dict[str, terms.Value] = {}
        for name in names:
            is_number, text = (
                self._stored_type(name).startswith("INTEGER"),
                str(given.get(name, "")),
            )
            if given.get(name) in (None, "") or (is_number and not terms.is_integer(text)):
                wanted = " and ".join(names) + " (a whole number)" * is_number
                raise MissingValueError("key", f"the new {label} node needs its {wanted}")
            key[name] = int(text) if is_number else text
        if any(holders(self.run, [terms.node_term(label, key)], self.screen).values()):
            raise ConflictError(f"another {label} node has that key")
        return key

    def qualifier(self, element: str) -> Change:
        own = self.suggestion
        (key, term, _), is_node = own.addition or [], bool(own.hub)
        value, before = (
            self._writable(terms.plain(term)),
            Condition.of(self.run, self.screen, element, is_node, key),
        )
        assert before
        held = before.under(key)
        if held and key not in before.lists:
            raise ConflictError(OBSTACLES["other_value"])
        is_list = key in before.lists or self._stored_type(key).startswith("LIST")
        mark = json.dumps([own.id, key, terms.value_term(value)])
        edit = {"key": key, "value": value, "mark": mark}
        self.run(
            statement("edit/set_qualifier"), **address(element, is_node), edit=edit, is_list=is_list
        )
        return {
            **{"element": element, "type": own.relation, "is_node": is_node},
            **{"edit": edit | {"was_empty": key in before.lists and not held}, "value": value},
            "held": before.under(key, ours=False),
        }
