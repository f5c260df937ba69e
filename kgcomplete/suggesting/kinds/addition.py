"""What the kinds share that add one value to a relationship or a node that exists."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from kgcomplete.config.privacy import Privacy
from kgcomplete.data import terms
from kgcomplete.data.magnitudes import within
from kgcomplete.data.wording import Detail
from kgcomplete.errors import ConflictError, MissingValueError
from kgcomplete.graph.database import Run
from kgcomplete.graph.edit import lookup, values
from kgcomplete.graph.edit.editor import EDITED, Change, Editor
from kgcomplete.graph.edit.lookup import Match
from kgcomplete.graph.edit.values import Property
from kgcomplete.suggesting.kinds.base import Nodes, Suggestion


@dataclass(frozen=True, kw_only=True)
class Addition(Suggestion):
    """
    Attributes:
        addition: The key or role to add, with its value.
        is_one_of_many: Whether its key may have several values on one holder.
    """

    addition: Detail
    is_one_of_many: bool = False

    @property
    def answer(self) -> str:
        return self.addition.term

    @property
    def caption(self) -> str:
        return self.addition.text

    @property
    def added(self) -> list[Detail]:
        return [self.addition]

    @property
    def key_and_value(self) -> tuple[str | None, terms.Value | None, terms.Value | None]:
        return self.addition.key, terms.plain(self.answer), None

    def without_hidden(self, privacy: Privacy) -> Self:
        """If the suggested key is itself hidden, only its value goes."""
        own = super().without_hidden(privacy)
        if self.may_read(self.addition.key, privacy):
            return own
        addition = Detail(self.addition.key, terms.unread_term("a hidden value"), "")
        return replace(own, addition=addition, correction=None)

    @classmethod
    def from_tree(cls, tree: Mapping[str, Any]) -> Self:
        return super().from_tree({**tree, "addition": Detail(*tree["addition"])})

    def edge_properties(self) -> tuple[dict[str, Any], list[Property]]:
        value = terms.plain(self.answer)
        bounds = terms.bounds(value)
        plain = {"key": self.addition.key, "is_range": bool(bounds)}
        if self.is_withheld:
            return plain | {"value": None}, []
        return plain, [("value", bounds or [value], bool(bounds))]

    @property
    def has_rivals(self) -> bool:
        return not self.is_one_of_many

    @classmethod
    def fates(
        cls, suggestions: Sequence[Self], matches: Sequence[Match], run: Run, nodes: Nodes
    ) -> list[bool | None]:
        """A suggested range has come true if the graph gained a value in it."""
        fates = super().fates(suggestions, matches, run, nodes)
        for at, (each, match) in enumerate(zip(suggestions, matches, strict=True)):
            if match.outcome == "other_value":
                values = map(terms.plain, match.gained if terms.is_range(each.answer) else ())
                is_within = any(within(terms.plain(each.answer), v) is not None for v in values)
                fates[at] = is_within or (False if each.has_rivals else None)
        return fates

    def corrected(self, term: str) -> Self:
        return replace(self, addition=Detail(self.addition.key, term, ""))

    def _made_exact(self, editor: Editor, given: Any) -> Self:
        """A suggested range, with the value in it that was given."""
        span = terms.plain(self.answer)
        if given is None or (value := within(span, given)) is None:
            wanted = f"{self.addition.key} from {terms.display(span)}"
            raise MissingValueError("value", f"it needs an exact value of {wanted}")
        return self.corrected(terms.value_term(values.spelled(editor.run, value)))

    def _set_property(self, editor: Editor, element: str) -> Change:
        key, is_node = self.addition.key, self.is_node
        value = values.writable(editor.run, self.answer)
        before = editor.contents(element, is_node, key)
        held, was_list = before.under(key), key in before.lists
        if held and not was_list:
            raise ConflictError(lookup.OBSTACLES["other_value"])
        is_list = was_list or self.conventions(editor).type_of(key).startswith("LIST")
        mark = json.dumps([self.id, key, terms.value_term(value)])
        edit = {"key": key, "value": value, "mark": mark}
        editor.on("edit/set_qualifier", element, is_node, edit=edit, is_list=is_list)
        edit["was_empty"] = was_list and not held
        change = {"element": element, "type": self.relation, "is_node": is_node, "edit": edit}
        return change | {"value": value, "held": before.under(key, ours=False)}

    def undo(self, editor: Editor, change: Change) -> None:
        """The value to remove is read from the holder's mark, since the record may lack it."""
        if "edit" not in change:
            super().undo(editor, change)
        elif found := editor.accepted(self.id, change, key := change["edit"]["key"]):
            element, now = found
            held, mark = now.under(key, ours=False), str(now.mark_of(self.id))
            if held != change.get("held", held):
                raise ConflictError(EDITED)
            _, _, term = json.loads(mark)
            edit = change["edit"] | {"mark": mark, "value": terms.plain(term)}
            editor.on("edit/unset_qualifier", element, change["is_node"], edit=edit)

    def change_without_hidden(self, change: Change, privacy: Privacy) -> Change:
        if self.is_withheld:
            change = {name: part for name, part in change.items() if name not in ("value", "held")}
            if "edit" in change:
                change["edit"] = {name: change["edit"][name] for name in ("key", "was_empty")}
        return super().change_without_hidden(change, privacy)
