"""A label that a node lacks."""

import json
from dataclasses import dataclass, replace
from typing import Any

from kgcomplete.data import terms
from kgcomplete.data.feedback import Feedback
from kgcomplete.data.node_graph import LABEL
from kgcomplete.errors import ConflictError
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.edit import values
from kgcomplete.graph.edit.editor import Change, Editor
from kgcomplete.suggesting.kinds.property import MissingProperty


@dataclass(frozen=True, kw_only=True)
class MissingLabel(MissingProperty):
    """It adds an item under the key `LABEL`. A node with no label has that as its `relation`."""

    kind, completes = "label", "label set"

    def _wanted(self) -> str:
        return f"the label {self.shown}"

    @property
    def key_and_value(self) -> tuple[str | None, terms.Value | None, terms.Value | None]:
        return None, terms.plain(self.answer), None

    def edge_properties(self) -> tuple[dict[str, Any], list[values.Property]]:
        return {"value": terms.plain(self.answer)}, []

    def feedback(self, confidence: float, is_right: bool) -> Feedback:
        return replace(super().feedback(confidence, is_right), name=self.relation + LABEL)

    def _write(self, editor: Editor, element: str) -> Change:
        label = str(terms.plain(self.answer))
        if not label or label.startswith("Kgc"):
            raise ConflictError("a label cannot be empty, or start with Kgc")
        mark = json.dumps([self.id, LABEL, self.answer])
        editor.run(statement("edit/add_label", label=label), node=element, mark=mark)
        return {"element": element, "type": label, "is_node": True, "value": label}

    def undo(self, editor: Editor, change: Change) -> None:
        if found := editor.accepted(self.id, change, LABEL):
            element, now = found
            query = statement("edit/remove_label", label=change["type"])
            editor.run(query, node=element, mark=now.mark_of(self.id))
