"""Every edit of a user's own graph goes through here. Each kind of suggestion chooses its own."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from kgcomplete.config import sensitive
from kgcomplete.config.privacy import Privacy
from kgcomplete.data import terms
from kgcomplete.data.schema import role_parts
from kgcomplete.errors import ConflictError
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Run
from kgcomplete.graph.edit.values import Property
from kgcomplete.graph.identity import Screen

Change = dict[str, Any]
"""What accepting did, and all that an undo needs to check and reverse it. Empty if nothing.

`element`, `is_node` and `type` say what was made or edited, and `digest` what it held just then.
"""
Provenance = dict[str, Any]
"""The parameters that mark a new element as made for a suggestion."""

ACCEPTED, REJECTED = "accepted", "rejected"
DAMAGED = "properties that kgcomplete stored on it have been edited"
EDITED = "it has been edited since it was accepted"


@dataclass(frozen=True)
class Verdict:
    """A curator's decision on one suggestion.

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


@dataclass(frozen=True)
class Contents:
    """A relationship or a node as it is now.

    Attributes:
        made_for: The id of the suggestion whose acceptance made it.
        marks: For each value that an acceptance added: the suggestion's id, the key and the term.
        lists: The keys that hold lists.
    """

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

    def mark_of(self, id: str) -> str | None:
        return next((mark for mark in self.marks if mark.startswith(_mark_start(id))), None)


def _mark_start(id: str) -> str:
    return json.dumps([id]).removesuffix("]")


class Editor:
    """Edits within one transaction. `remarks` collects what the curator should know of them."""

    def __init__(self, run: Run, privacy: Privacy, screen: Screen) -> None:
        self.run, self.privacy, self.screen = run, privacy, screen
        self.remarks: list[str] = []

    def on(self, query: str, element: str, is_node: bool, **given: Any) -> list[list[Any]]:
        """Run a statement that takes either a node or a relationship."""
        where = {"node": element if is_node else None, "relationship": None if is_node else element}
        return self.run(statement(query), **where, **given)

    def lock(self, element: str, is_node: bool) -> None:
        self.on("edit/lock", element, is_node)

    def contents(self, element: str, is_node: bool, key: str | None = None) -> Contents:
        """With a key, it has only that property. It is empty if the element is gone."""
        hidden = list(filter(sensitive.secret_kind, self.screen["hidden"]))
        rows = self.on("edit/describe", element, is_node, key=key, hidden=hidden, whole=True)
        return Contents(*rows[0]) if rows else Contents(None, [], [], [], [])

    def create_node(self, label: str, properties: list[Property], marks: Provenance) -> str:
        query = statement("edit/create_node", label=label)
        return str(self.run(query, row={"properties": properties}, **marks)[0][0])

    def link(
        self, start: str, type: str, end: str, properties: list[Property], marks: Provenance
    ) -> str:
        row = {"start": start, "end": end, "properties": properties}
        query = statement("edit/create_relationship", type=type)
        return str(self.run(query, row=row, **marks)[0][0])

    def link_role(self, node: str, role: str, other: str, marks: Provenance) -> str:
        type, incoming = role_parts(role)
        start, end = (other, node) if incoming else (node, other)
        return self.link(start, type, end, [], marks)

    def accepted(
        self, id: str, change: Change, key: str | None = None
    ) -> tuple[str, Contents] | None:
        """Lock what accepting made or, with a key, added a value to. None if it is gone."""
        if "element" not in change:
            return None
        is_node = change["is_node"]

        def locked(element: str) -> tuple[str, Contents] | None:
            self.lock(element, is_node)
            now = self.contents(element, is_node, key)
            is_ours = now.mark_of(id) if key else now.made_for == id
            return (element, now) if is_ours else None

        if found := locked(change["element"]):
            return found
        # Element ids move, and the provenance does not.
        file = "edit/find_accepted_node" if is_node else "edit/find_accepted_relationship"
        rows = self.run(statement(file, type=change["type"]), id=id, start=key and _mark_start(id))
        return locked(rows[0][0]) if rows else None

    def unedited(self, id: str, change: Change) -> str | None:
        """The element that accepting made, unless it is gone. An edit since is a conflict."""
        if not (found := self.accepted(id, change)):
            return None
        element, now = found
        if now.digest != change["digest"]:
            raise ConflictError(EDITED)
        return element
