"""Every edit of a user's own graph starts here: carrying out an acceptance, and undoing it."""

import json
from collections.abc import Mapping
from typing import Any

from kgcomplete.config.privacy import Privacy
from kgcomplete.data import scrubbing, terms
from kgcomplete.data.suggestions import Suggestion
from kgcomplete.errors import ConflictError
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Run
from kgcomplete.graph.edit import supplied
from kgcomplete.graph.edit.making import Change, Condition, Maker, Verdict, address
from kgcomplete.graph.edit.matching import OBSTACLES, OPEN, has_other_end, match
from kgcomplete.graph.identity import Screen

SUPPLIED = ("key", "value", "properties")
"""The parts of a change that the curator gave."""
WITHHELD = "its value is that of a secret or an excluded property"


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
        self.run(statement("edit/lock"), **address(element, is_node))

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
        maker = Maker(self.run, self.screen, own, nodes, verdict)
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
        self.run(statement("edit/add_properties"), **address(element, is_node), row=row)
        return self._finished(fact, change | {"element": element}, given)

    def _finished(self, fact: Suggestion, change: Change, given: Mapping[str, Any]) -> Change:
        """Note the state that an undo expects, and what the new fact lacks beside its fellows."""
        state = Condition.of(self.run, self.screen, change["element"], change["is_node"])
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

        def locked(element: str) -> tuple[Condition, str | None] | None:
            self._lock(element, is_node)
            if state := Condition.of(self.run, self.screen, element, is_node, key):
                mark = next((x for x in state.marks if start and x.startswith(start)), None)
                return (state, mark) if mark or (not key and state.made_for == id) else None
            return None

        # Internal ids move, and the provenance does not.
        element = change["element"]
        if not (ours := locked(element)):
            file = "edit/find_accepted_node" if is_node else "edit/find_accepted_relationship"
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
            query = statement("edit/unset_qualifier" if mark else "edit/delete")
            self.run(query, **address(element, change["is_node"]), edit=edit)
