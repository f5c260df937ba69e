"""The only code that edits a user's own graph: carrying out an acceptance, and undoing it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from kgcomplete import sensitive
from kgcomplete.data import scrubbing, terms
from kgcomplete.data.schema import role_parts
from kgcomplete.data.suggestions import Suggestion
from kgcomplete.errors import ConflictError, MissingValueError
from kgcomplete.graph import supplied
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Run
from kgcomplete.graph.identity import Screen, holders
from kgcomplete.graph.matching import OBSTACLES, OPEN, has_other_end, match
from kgcomplete.graph.stored import Property, properties_of
from kgcomplete.privacy import Privacy

Change = dict[str, Any]
"""What accepting did, and all that an undo needs to check and reverse it. Empty if nothing."""
SUPPLIED = ("key", "value", "properties")
"""The parts of a change that the curator gave."""
WITHHELD = "its value is that of a secret or an excluded property"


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


def _address(element: str | None, is_node: bool) -> dict[str, str | None]:
    return {"node": element if is_node else None, "relationship": None if is_node else element}


def is_withheld(suggestion: Suggestion) -> bool:
    return terms.is_unread(suggestion.answer)


def without_hidden(change: Change, suggestion: Suggestion, privacy: Privacy) -> Change:
    """An undo still works, since it finds a qualifier's value on the statement itself."""
    kept = dict(change)
    if is_withheld(suggestion):
        kept = {name: part for name, part in change.items() if name not in ("value", "held")}
        if "edit" in change:
            kept["edit"] = {name: change["edit"][name] for name in ("key", "was_empty")}
    for name in {"key", "properties"} & change.keys():
        given = change[name].items()
        kept[name] = {k: v for k, v in given if not privacy.why_hidden(k, [suggestion.relation])}
    return kept


class Editor:
    """Edits within one transaction. `remarks` collects what the curator should know of them."""

    def __init__(self, run: Run, privacy: Privacy, screen: Screen) -> None:
        self.run, self.privacy, self.screen = run, privacy, screen
        self.remarks: list[str] = []

    def _lock(self, element: str, is_node: bool) -> None:
        self.run(statement("lock_x"), **_address(element, is_node))

    def state(self, element: str, is_node: bool, key: str | None = None) -> "_State | None":
        """With a key, it has only that property."""
        hidden = list(filter(sensitive.secret_kind, self.screen["hidden"]))
        given = {"key": key, "hidden": hidden, "whole": True}
        rows = self.run(statement("describe_x"), **_address(element, is_node), **given)
        return _State(*rows[0]) if rows else None

    def carry_out(
        self,
        suggestion: Suggestion,
        nodes: Mapping[str, str],
        verdict: Verdict,
        pin: list[str] | None = None,
    ) -> Change:
        """The statement, or a new one's ends, are locked, so no write slips past the checks.

        `pin` is what the statement of a qualifier matched as when that was suggested.
        """
        own = scrubbing.without_hidden(suggestion, self.privacy).corrected()
        if is_withheld(own):
            raise ConflictError(WITHHELD)
        if own.addition and verdict.properties:
            raise ConflictError("further properties can be set only on a new fact")
        if own.is_range:
            own = supplied.made_exact(self.run, own, verdict.value)
        ends = [own.head, *[own.tail] * ("head" in own.single)]
        for term in () if own.addition else sorted(nodes.keys() & ends):
            self._lock(nodes[term], True)
        (found,) = match(self.run, [own], nodes, self.screen)
        if found.statement:
            self._lock(found.statement, bool(own.hub))
            (found,) = match(self.run, [own], nodes, self.screen)
        if found.outcome == "exists":
            return {}
        if found.outcome != OPEN:
            raise ConflictError(OBSTACLES[found.outcome])
        if pin and found.pin != pin:
            raise ConflictError(OBSTACLES["statement_changed"])
        for end in own.single:
            if has_other_end(self.run, own, nodes, end):
                holder = own.head_name if end == "tail" else own.tail_name
                raise ConflictError(
                    f"{holder} has another {own.relation} now, and may have only one"
                )
        maker = _Maker(self, own, nodes, verdict)
        if found.statement:
            return maker.role(found.statement) if own.role else maker.qualifier(found.statement)
        return self._finished(
            own, maker.node() if own.hub else maker.relationship(), verdict.properties
        )

    def complete(self, fact: Suggestion, change: Change, given: Mapping[str, Any]) -> Change:
        """Set further properties on what accepting a fact made."""
        found = None if fact.addition else self._unedited(fact.id, change)
        if not found:
            raise ConflictError("further properties can be set only on a fact that accepting made")
        element, is_node = found[0], change["is_node"]
        row = {"properties": supplied.properties(self.run, fact, given)}
        self.run(statement("add_properties"), **_address(element, is_node), row=row)
        return self._finished(fact, change | {"element": element}, given)

    def _finished(self, fact: Suggestion, change: Change, given: Mapping[str, Any]) -> Change:
        """Note the state that an undo expects, and what the new fact lacks beside its fellows."""
        state = self.state(change["element"], change["is_node"])
        assert state
        has = {key for key, _ in state.pairs} | set(state.lists)
        if lacking := [key for key in supplied.usual_keys(self.run, fact) if key not in has]:
            self.remarks.append(
                f"it lacks {', '.join(lacking)}, which every other {fact.relation} has; "
                f"accept it again with --set {lacking[0]}=VALUE"
            )
        typed = {
            key: own if is_list else own[0]
            for key, own, is_list in supplied.properties(self.run, fact, given)
        }
        every = change.get("properties", {}) | typed
        change = change | {"digest": state.digest} | ({"properties": every} if every else {})
        return without_hidden(change, fact, self.privacy)

    def _unedited(self, id: str, change: Change) -> tuple[str, str | None] | None:
        """Lock what accepting made, unless it is gone. Gives its id and a qualifier's mark."""
        if "element" not in change:
            return None
        is_node, key = change["is_node"], change.get("edit", {}).get("key")
        start = key and json.dumps([id])[:-1]

        def locked(element: str) -> tuple[_State, str | None] | None:
            self._lock(element, is_node)
            if state := self.state(element, is_node, key):
                mark = next((x for x in state.marks if start and x.startswith(start)), None)
                return (state, mark) if mark or (not key and state.made_for == id) else None
            return None

        # Internal ids move, and the provenance does not.
        element = change["element"]
        if not (ours := locked(element)):
            file = "find_accepted_node" if is_node else "find_accepted_relationship"
            found = self.run(statement(file, type=change["type"]), id=id, start=start)
            if not found or not (ours := locked(element := found[0][0])):
                return None
        state, mark = ours
        if key:
            held = state.under(key, ours=False)
            is_edited = held != change.get("held", held)
        else:
            is_edited = state.digest != change["digest"]
        if is_edited:
            raise ConflictError("it has been edited since it was accepted")
        return element, mark

    def reverse(self, id: str, change: Change) -> None:
        """Refuses if what was made has been edited. If it was deleted, there is nothing to do."""
        if found := self._unedited(id, change):
            element, mark = found
            edit = mark and change["edit"] | {
                "mark": mark,
                "value": terms.plain(json.loads(mark)[2]),
            }
            query = statement("unset_qualifier" if mark else "delete_x")
            self.run(query, **_address(element, change["is_node"]), edit=edit)


class _Maker:
    def __init__(
        self, editor: Editor, suggestion: Suggestion, nodes: Mapping[str, str], verdict: Verdict
    ) -> None:
        self.editor, self.run = editor, editor.run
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
            self.run(statement("create_relationship", type=kind), row=row, **self.provenance)[0][0]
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
        state = self.editor.state(element, False)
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
        if any(holders(self.run, [terms.node_term(label, key)], self.editor.screen).values()):
            raise ConflictError(f"another {label} node has that key")
        return key

    def qualifier(self, element: str) -> Change:
        own = self.suggestion
        (key, term, _), is_node = own.addition or [], bool(own.hub)
        value, before = self._writable(terms.plain(term)), self.editor.state(element, is_node, key)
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

    @property
    def digest(self) -> str:
        pairs = sorted(self.pairs, key=lambda pair: pair[0])
        return terms.digest([pairs, self.marks, sorted(self.lists), sorted(map(repr, self.links))])

    def under(self, key: str, ours: bool = True) -> list[str]:
        accepted = [] if ours else [json.loads(mark)[1:] for mark in self.marks]
        pairs = ([name, terms.value_term(value)] for name, value in self.pairs)
        return [term for name, term in pairs if name == key and [name, term] not in accepted]
