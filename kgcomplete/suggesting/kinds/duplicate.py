"""Two nodes that are one thing. Accepting joins them with `SAME_AS`, and deletes nothing."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from kgcomplete.data.feedback import Feedback
from kgcomplete.data.node_graph import Decided
from kgcomplete.errors import ConflictError
from kgcomplete.graph.edit.editor import Change, Editor, Verdict
from kgcomplete.graph.edit.lookup import OPEN, Between, Match, Parallels
from kgcomplete.graph.edit.values import Property
from kgcomplete.suggesting.kinds.base import Nodes, Suggestion, suggestion_id


@dataclass(frozen=True, kw_only=True)
class Duplicate(Suggestion):
    """Its `relation` is `SAME_AS`, and its `label` the one that its nodes were compared under."""

    kind, completes = "duplicate", "label"

    label: str

    @property
    def answer(self) -> str:
        return self.tail

    @property
    def caption(self) -> str:
        return "same as"

    def worded(self, head: str, tail: str) -> Self:
        return replace(self, text=f"{head} is the same as {tail}")

    def reworded(self, names: Mapping[str, str]) -> Self:
        own = super().reworded(names)
        return own.worded(own.head_name, own.tail_name)

    def id_as(self, head: str, relation: str, tail: str) -> str:
        return suggestion_id(min(head, tail), self.kind, max(head, tail))

    @property
    def decided(self) -> Decided:
        return Decided(self.kind, self.head, "", self.tail)

    def edge_properties(self) -> tuple[dict[str, Any], list[Property]]:
        return {}, []

    def feedback(self, confidence: float, is_right: bool) -> Feedback:
        return Feedback(self.kind, self.label, self.head, self.tail, confidence, None, is_right)

    def between(self, nodes: Nodes) -> Between:
        return Between(nodes[self.head], nodes[self.tail], self.relation, True, "relationships")

    def match(self, parallels: Parallels | None, nodes: Nodes) -> Match:
        same = parallels.holding(()) if parallels else []
        outcome = "negated" if any(each.is_negated for each in same) else "exists"
        return Match(outcome if same else OPEN, nodes[self.head], nodes[self.tail])

    def corrected(self, term: str) -> Self:
        return replace(self, tail=term)

    def carry_out(
        self, editor: Editor, nodes: Nodes, verdict: Verdict, pin: list[str] | None
    ) -> Change:
        if verdict.properties:
            raise ConflictError("further properties can be set only on a new fact")
        ends = sorted({nodes[term] for term in (self.head, self.tail) if term in nodes})
        for element in ends:
            editor.lock(element, is_node=True)
        if not self.match_now(editor, nodes).is_to_do():
            return {}
        if len(ends) < 2:
            raise ConflictError("a node cannot be its own duplicate")
        marks = self.provenance(verdict)
        link = editor.link(nodes[self.head], self.relation, nodes[self.tail], [], marks)
        digest = editor.contents(link, is_node=False).digest
        return {"element": link, "type": self.relation, "is_node": False, "digest": digest}
