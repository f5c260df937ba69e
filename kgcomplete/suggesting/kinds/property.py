"""A value that a node lacks: of a property, or an item of a list."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from kgcomplete.config.privacy import Privacy
from kgcomplete.data import terms
from kgcomplete.data.feedback import Feedback
from kgcomplete.data.node_graph import Decided
from kgcomplete.errors import ConflictError
from kgcomplete.graph.edit import lookup, values
from kgcomplete.graph.edit.editor import Change, Editor, Verdict
from kgcomplete.graph.edit.lookup import Between, Match, Parallels
from kgcomplete.suggesting.kinds.addition import Addition
from kgcomplete.suggesting.kinds.base import Citation, Nodes, suggestion_id

ESTIMATE = terms.value_term(terms.between("", ""))
"""Stands for any range, since each run moves its bounds a little."""
_LONGEST_SHOWN = 200  # Characters of a value in a suggestion's text.


@dataclass(frozen=True, kw_only=True)
class MissingProperty(Addition):
    """Its `head` and `tail` are both the node, and its `relation` is the node's label.

    Attributes:
        best: If its value is a range, the term of the likeliest value in that.
    """

    kind, completes = "property", "node property"

    best: str | None = None

    # Wording.

    @property
    def shown(self) -> str:
        value = terms.display(terms.plain(self.answer))
        value = value if len(value) <= _LONGEST_SHOWN else f"{value[: _LONGEST_SHOWN - 1]}…"
        return f"about {terms.display(terms.plain(self.best))} ({value})" if self.best else value

    def _wanted(self) -> str:
        if self.is_one_of_many:
            return f"{self.shown} in {self.addition.key}"
        return f"{self.addition.key}: {self.shown}"

    def worded(self, name: str) -> Self:
        addition = self.addition._replace(text=self._wanted())
        return replace(self, text=f"{name} should have {addition.text}", addition=addition)

    def reworded(self, names: Mapping[str, str]) -> Self:
        own = super().reworded(names)
        return own.worded(own.head_name)

    @property
    def pictured(self) -> Citation:
        key = self.addition.key
        return Citation(self.head, key, self.answer, self.head_name, key, self.shown)

    # Identity and storage.

    @property
    def is_node(self) -> bool:
        return True

    @property
    def claim(self) -> str:
        """The term that its id, and verdicts on it, go by."""
        return ESTIMATE if terms.is_range(self.answer) else self.answer

    def id_as(self, head: str, relation: str, tail: str) -> str:
        return suggestion_id(head, self.kind, self.addition.key, self.claim)

    @property
    def decided(self) -> Decided:
        return Decided(self.kind, self.head, self.addition.key, self.claim)

    @property
    def key_and_value(self) -> tuple[str | None, terms.Value | None, terms.Value | None]:
        best = terms.plain(self.best) if self.best else None
        return self.addition.key, terms.plain(self.answer), best

    def without_hidden(self, privacy: Privacy) -> Self:
        own = super().without_hidden(privacy)
        return replace(own, best=None) if own.is_withheld else own

    def edge_properties(self) -> tuple[dict[str, Any], list[values.Property]]:
        plain, typed = super().edge_properties()
        if not self.best:
            return plain | {"best_value": None}, typed
        return plain, [*typed, ("best_value", [terms.plain(self.best)], False)]

    def feedback(self, confidence: float, is_right: bool) -> Feedback:
        about = self.kind, f"{self.relation}.{self.addition.key}", self.head, self.claim
        return Feedback(*about, confidence, None, is_right)

    # Meeting the live graph.

    def between(self, nodes: Nodes) -> Between:
        return Between(nodes[self.head], nodes[self.head], self.relation, False, "node")

    def match(self, parallels: Parallels | None, nodes: Nodes) -> Match:
        if not parallels:
            return Match("node_not_found")
        (own,), key = parallels.holding(()), self.addition.key
        held = frozenset(term for _, term in lookup.under(own.pairs, [key]))
        if self.answer in held:
            outcome = "exists"
        elif held and not self.is_one_of_many:
            outcome = "other_value"
        else:
            outcome = "reserved" if own.has_foreign_marks else lookup.OPEN
        return Match(outcome, own.element, own.element, gained=held)

    # Accepting and undoing.

    @property
    def links_answer(self) -> bool:
        return False

    def carry_out(
        self, editor: Editor, nodes: Nodes, verdict: Verdict, pin: list[str] | None
    ) -> Change:
        if verdict.properties:
            raise ConflictError("further properties can be set only on a new fact")
        own = self
        if self.best and terms.is_range(self.answer):
            given = verdict.value
            own = self.corrected(self.best) if given is None else self._made_exact(editor, given)
        editor.lock(nodes[self.head], is_node=True)
        is_to_do = own.match_now(editor, nodes).is_to_do()
        return own._write(editor, nodes[self.head]) if is_to_do else {}

    def _write(self, editor: Editor, element: str) -> Change:
        return self._set_property(editor, element)
