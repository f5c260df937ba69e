"""The only code that edits a user's own graph: carrying out an acceptance, and undoing it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from kgcomplete.data import terms
from kgcomplete.data.magnitudes import within
from kgcomplete.data.schema import role_parts
from kgcomplete.data.suggestions import Suggestion
from kgcomplete.errors import ConflictError, MissingValueError
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Run
from kgcomplete.graph.identity import locate
from kgcomplete.graph.matching import EVERYTHING, OBSTACLES, OPEN, match
from kgcomplete.graph.stored import Property, properties_of

Change = dict[str, Any]
"""What accepting did, and all that an undo needs to check and reverse it. Empty if nothing."""


@dataclass(frozen=True)
class Verdict:
    """
    Attributes:
        status: `accepted` or `rejected`.
        at: When, if not now.
        key: For a new intermediate node: its key, or the parts of that, in order or by name.
        value: For a range: the exact value.
        bulk: Whether nobody looked at this suggestion by itself.
    """

    status: str
    by: str
    at: str | None = None
    key: Any = None
    value: Any = None
    bulk: bool = False


def _address(element: str | None, is_node: bool) -> dict[str, str | None]:
    return {"node": element if is_node else None, "relationship": None if is_node else element}


def carry_out(
    run: Run, suggestion: Suggestion, nodes: Mapping[str, str], verdict: Verdict
) -> Change:
    """The statement, or a new one's head, is locked, so no other write slips past the checks."""
    if suggestion.addition and terms.bounds(terms.plain(suggestion.addition[1])):
        suggestion = _made_exact(run, suggestion, verdict.value)
    if not suggestion.addition and suggestion.head in nodes:
        run(statement("lock_x"), **_address(nodes[suggestion.head], True))
    (found,) = match(run, [suggestion], nodes)
    if found.statement:
        run(statement("lock_x"), **_address(found.statement, bool(suggestion.hub)))
        (found,) = match(run, [suggestion], nodes)
    if found.outcome == "exists":
        return {}
    if found.outcome != OPEN:
        raise ConflictError(OBSTACLES[found.outcome])
    maker = _Maker(run, suggestion, nodes, verdict)
    if not suggestion.addition:
        return maker.node() if suggestion.hub else maker.relationship()
    assert found.statement
    return maker.role(found.statement) if suggestion.role else maker.qualifier(found.statement)


def _made_exact(run: Run, suggestion: Suggestion, given: Any) -> Suggestion:
    assert suggestion.addition
    key, term, told = suggestion.addition
    span = terms.plain(term)
    value = None if given is None else within(span, given)
    if value is None:
        raise MissingValueError(
            "value", f"it needs an exact value of {key} from {terms.display(span)}"
        )
    value = run(statement("spell_value"), edit={"value": value}, **EVERYTHING)[0][0]
    return replace(suggestion, addition=[key, terms.value_term(value), told])


class _Maker:
    def __init__(
        self, run: Run, suggestion: Suggestion, nodes: Mapping[str, str], verdict: Verdict
    ) -> None:
        self.run, self.suggestion, self.nodes, self.verdict = run, suggestion, nodes, verdict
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
        file = "sample_of_nodes" if self.suggestion.hub else "sample_of_relationships"
        found = self.run(statement(file, type=self.suggestion.relation, key=key))
        return str(found[0][0]) if found else ""

    def _properties(self) -> list[Property]:
        """The likely qualifiers. A range is no value, so it is left out."""
        own = self.suggestion
        pairs = [
            (key, terms.plain(term)) for key, term, _ in own.qualifiers if key not in own.roles
        ]
        pairs = [(key, value) for key, value in pairs if not terms.bounds(value)]
        return properties_of(
            pairs, [k for k, _ in pairs if self._stored_type(k).startswith("LIST")]
        )

    def _link(self, start: str, kind: str, end: str, properties: list[Property]) -> str:
        row = {"start": start, "end": end, "properties": properties}
        return str(
            self.run(statement("create_relationship", type=kind), row=row, **self.provenance)[0][0]
        )

    def _role_link(self, node: str, role: str, term: str) -> str:
        kind, incoming = role_parts(role)
        start, end = (self.nodes[term], node) if incoming else (node, self.nodes[term])
        return self._link(start, kind, end, [])

    def _created(self, element: str, kind: str, is_node: bool) -> Change:
        state = _State.of(self.run, element, is_node)
        assert state
        return {"element": element, "type": kind, "is_node": is_node, "digest": state.digest}

    def relationship(self) -> Change:
        own = self.suggestion
        element = self._link(
            self.nodes[own.head], own.relation, self.nodes[own.tail], self._properties()
        )
        return self._created(element, own.relation, False)

    def role(self, node: str) -> Change:
        role, term, _ = self.suggestion.addition or []
        return self._created(self._role_link(node, role, term), role_parts(role)[0], False)

    def node(self) -> Change:
        own, key = self.suggestion, self._key()
        properties = [each for each in self._properties() if each[0] not in key]
        row = {"properties": properties + properties_of(key.items(), [])}
        node = self.run(statement("create_node", label=own.relation), row=row, **self.provenance)[
            0
        ][0]
        links = [
            *zip(own.roles, (own.head, own.tail), strict=False),
            *(q[:2] for q in own.qualifiers),
        ]
        for role, term in links:
            if role in own.roles:
                self._role_link(node, role, term)
        return self._created(node, own.relation, True) | {"key": key}

    def _key(self) -> dict[str, terms.Value]:
        label, given = self.suggestion.relation, self.verdict.key
        names: list[str] = (self.suggestion.hub or {})["key"]
        if not names:
            return {}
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
        if locate(self.run, [terms.node_term(label, key)]):
            raise ConflictError(f"another {label} node has that key")
        return key

    def qualifier(self, element: str) -> Change:
        own = self.suggestion
        (key, term, _), is_node = own.addition or [], bool(own.hub)
        value, before = terms.plain(term), _State.of(self.run, element, is_node)
        assert before
        held = before.under(key)
        if held and key not in before.lists:
            raise ConflictError(OBSTACLES["other_value"])
        is_list = key in before.lists or self._stored_type(key).startswith("LIST")
        mark = json.dumps([own.id, key, terms.value_term(value)])
        edit = {"key": key, "value": value, "mark": mark}
        self.run(
            statement("set_qualifier"), **_address(element, is_node), edit=edit, is_list=is_list
        )
        return {
            **{"element": element, "type": own.relation, "is_node": is_node},
            **{"edit": edit | {"was_empty": key in before.lists and not held}, "value": value},
            "held": before.under(key, ours=False),
        }


@dataclass(frozen=True)
class _State:
    """A relationship or a node as it is now."""

    made_for: str | None
    pairs: list[list[Any]]
    marks: list[str]
    lists: list[str]
    links: list[Any]

    @classmethod
    def of(cls, run: Run, element: str, is_node: bool) -> "_State | None":
        rows = run(statement("describe_x"), **_address(element, is_node), **EVERYTHING)
        return cls(*rows[0]) if rows else None

    @property
    def digest(self) -> str:
        pairs = sorted(self.pairs, key=lambda pair: pair[0])
        return terms.digest([pairs, self.marks, sorted(self.lists), sorted(map(repr, self.links))])

    def under(self, key: str, ours: bool = True) -> list[str]:
        accepted = [] if ours else [json.loads(mark)[1:] for mark in self.marks]
        pairs = ([name, terms.value_term(value)] for name, value in self.pairs)
        return [term for name, term in pairs if name == key and [name, term] not in accepted]


def reverse(run: Run, suggestion_id: str, change: Change) -> None:
    """Refuses if what was made has been edited. If it has been deleted, there is nothing to do."""
    if not change:
        return
    is_node, edit = change["is_node"], change.get("edit")
    mark = edit and edit["mark"]

    def locked(element: str) -> _State | None:
        run(statement("lock_x"), **_address(element, is_node))
        state = _State.of(run, element, is_node)
        is_ours = state and (mark in state.marks if mark else state.made_for == suggestion_id)
        return state if is_ours else None

    # Internal ids move, and the provenance does not.
    element = change["element"]
    if not (state := locked(element)):
        query = statement(
            "find_accepted_node" if is_node else "find_accepted_relationship", type=change["type"]
        )
        found = run(query, id=suggestion_id, mark=mark)
        if not found or not (state := locked(element := found[0][0])):
            return
    if (
        state.under(edit["key"], ours=False) != change["held"]
        if edit
        else state.digest != change["digest"]
    ):
        raise ConflictError("it has been edited since it was accepted")
    run(
        statement("unset_qualifier" if edit else "delete_x"),
        **_address(element, is_node),
        edit=edit,
    )
