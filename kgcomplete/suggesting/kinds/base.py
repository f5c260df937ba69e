"""What all kinds of suggestion share, and what each must say for itself.

An instance is one suggestion, and knows how it is worded, stored, accepted and undone. Accepting
must start quickly, so no kind imports torch.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, NamedTuple, Self

from kgcomplete.config.privacy import Privacy
from kgcomplete.data import terms
from kgcomplete.data.feedback import Feedback
from kgcomplete.data.schema import Reification
from kgcomplete.data.wording import Detail, name_text
from kgcomplete.errors import ConflictError
from kgcomplete.graph.database import Run
from kgcomplete.graph.edit import lookup
from kgcomplete.graph.edit.editor import Change, Editor, Provenance, Verdict
from kgcomplete.graph.edit.lookup import Between, Match, Pair, Parallels
from kgcomplete.graph.edit.values import Conventions, Property
from kgcomplete.graph.identity import Screen

Nodes = Mapping[str, str]
"""The element id of each node that was found in this transaction, by its term."""

WITHHELD = "its value is that of a secret or an excluded property"
_REMOVED = "Its reasons were removed, since they may have quoted a secret or an excluded property."
_STORED_AS = {"reification": "hub", "inverse": "mirror"}


class Citation(NamedTuple):
    """A statement that a reason cites: its terms, and then its names."""

    head: str
    relation: str
    tail: str
    head_name: str = ""
    relation_name: str = ""
    tail_name: str = ""


def suggestion_id(head: str, relation: str, tail: str, *rest: str) -> str:
    """From the terms of a statement's identity, and of what is added to it."""
    return terms.digest([head, relation, tail, *rest])


@dataclass(frozen=True, kw_only=True)
class Suggestion(ABC):
    """
    Attributes:
        head, tail: The terms of its statement's two ends.
        qualifiers: Those that its statement has, or is likely to.
        identity: The keys among `qualifiers` that are part of the statement's identity.
        keys: The properties that were read of its relation. None means all.
        reification: Set if the statement is an intermediate node.
        first_confidence, missing_share: The confidence before verdicts corrected it, and the
            share that had been set.
        basis: What its confidence rests on: `gap`, `estimated`, `stated` or `verdicts`.
        correction: The term of the answer that a curator gave in place of the suggested one.
    """

    kind: ClassVar[str]
    """Its public name."""
    completes: ClassVar[str]
    """What users call one of its targets, such as a relation."""

    id: str = ""
    text: str
    confidence: float
    head: str
    relation: str
    tail: str
    head_name: str = ""
    tail_name: str = ""
    qualifiers: list[Detail] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)
    evidence: list[Citation] = field(default_factory=list)
    identity: list[str] = field(default_factory=list)
    keys: list[str] | None = None
    reification: Reification | None = None
    first_confidence: float | None = None
    missing_share: float | None = None
    basis: str | None = None
    correction: str | None = None

    # Wording.

    @property
    @abstractmethod
    def answer(self) -> str:
        """The term of the node or value that it proposes."""

    @property
    @abstractmethod
    def caption(self) -> str:
        """A few words for its edge in a picture."""

    @property
    def pictured(self) -> Citation:
        """Its own edge in a picture."""
        return Citation(
            self.head, self.relation, self.tail, self.head_name, self.caption, self.tail_name
        )

    def reworded(self, names: Mapping[str, str]) -> Self:
        """With all of its text made afresh, from the present names of its nodes.

        Nothing tells which words of a reason came from which property, so the reasons go.
        """
        head, tail = (terms.name_among(end, names) for end in (self.head, self.tail))
        qualifiers = [each.reworded(names) for each in self.qualifiers]
        text = f"{head} — {name_text(self.relation)} → {tail}"
        text += f" ({', '.join(each.text for each in qualifiers)})" if qualifiers else ""
        named: dict[str, Any] = {"head_name": head, "tail_name": tail, "reasons": [_REMOVED]}
        return replace(self, text=text, qualifiers=qualifiers, **named)

    # Identity and storage.

    @property
    def added(self) -> list[Detail]:
        """What it adds to a statement or a node that exists."""
        return []

    @property
    def key_and_value(self) -> tuple[str | None, terms.Value | None, terms.Value | None]:
        """As a table shows them, with the best value in a range."""
        return None, None, None

    @property
    def is_node(self) -> bool:
        """Whether the element that it makes or edits is a node."""
        return bool(self.reification)

    @property
    def own_node(self) -> str | None:
        """The term of the intermediate node that it is about, if that exists and has a key."""
        return None

    @property
    def roles(self) -> list[str]:
        """The keys that are relationships of the intermediate node: head, tail and the rest."""
        return self.reification.all_roles if self.reification else []

    @property
    def nodes(self) -> list[str]:
        """The terms of the nodes that it links."""
        details = (*self.qualifiers, *self.added)
        return [self.head, self.tail, *(each.term for each in details if each.key in self.roles)]

    @property
    def mentioned(self) -> list[str]:
        """The terms of all the nodes that it names, linked or not."""
        values = (each.term for each in self.qualifiers)
        every = (self.head, self.tail, *values, self.answer, self.own_node, self.correction)
        return [term for term in dict.fromkeys(every) if term and not terms.is_value(term)]

    @property
    def identifying(self) -> list[Pair]:
        return sorted((key, term) for key, term, _ in self.qualifiers if key in self.identity)

    def with_id(self) -> Self:
        return replace(self, id=self.id_as(self.head, self.relation, self.tail))

    def id_as(self, head: str, relation: str, tail: str) -> str:
        """The id that it has on a triple: its own, or the inverse."""
        identifying = [part for pair in self.identifying for part in pair]
        added = [part for each in self.added for part in (each.key, each.term)]
        place = [self.own_node] if self.own_node else identifying
        return suggestion_id(head, relation, tail, *place, *added)

    @property
    def synonym_ids(self) -> list[str]:
        """The ids of other suggestions that say the same. Rejecting one rejects this too."""
        return []

    def with_nodes(self, now: Mapping[str, str]) -> Self:
        """With other terms for some of its nodes. The id stays."""
        return replace(
            self,
            head=now.get(self.head, self.head),
            tail=now.get(self.tail, self.tail),
            qualifiers=[each.moved(now) for each in self.qualifiers],
            correction=self.correction and now.get(self.correction, self.correction),
        )

    def may_read(self, key: str, privacy: Privacy) -> bool:
        return key in self.roles or not privacy.why_hidden(key, [self.relation])

    def without_hidden(self, privacy: Privacy) -> Self:
        """Without the properties that may no longer be read."""
        return replace(
            self,
            qualifiers=[each for each in self.qualifiers if self.may_read(each.key, privacy)],
            identity=[key for key in self.identity if self.may_read(key, privacy)],
            keys=self.keys and [key for key in self.keys if self.may_read(key, privacy)],
        )

    @property
    def is_withheld(self) -> bool:
        """Whether its very answer may no longer be read."""
        return terms.is_unread(self.answer)

    def to_tree(self) -> dict[str, Any]:
        tree = vars(self) | {"reification": self.reification and vars(self.reification)}
        return {"kind": self.kind} | {_STORED_AS.get(name, name): tree[name] for name in tree}

    @classmethod
    def from_tree(cls, tree: Mapping[str, Any]) -> Self:
        """Earlier formats also have the other kinds' fields, which must be empty."""
        names = {_STORED_AS.get(each.name, each.name): each.name for each in fields(cls)}
        if any(tree[name] for name in tree.keys() - {*names, "kind"}):
            raise ValueError
        given = {names[name]: tree[name] for name in tree.keys() & names.keys()}
        given["qualifiers"] = [Detail(*row) for row in given["qualifiers"]]
        given["evidence"] = [Citation(*row) for row in given.get("evidence", ())]
        given["reification"] = Reification(**shape) if (shape := given.get("reification")) else None
        return cls(**given)

    @abstractmethod
    def edge_properties(self) -> tuple[dict[str, Any], list[Property]]:
        """Its kind's public properties: those set as they are, and those that need a type."""

    def edge_nodes(self, start: str, end: str) -> dict[str, str]:
        """By their terms, the two nodes that its suggested edge joins."""
        return {self.head: start, self.tail: end}

    # Meeting the live graph.

    @abstractmethod
    def between(self, nodes: Nodes) -> Between:
        """Where the statements lie that `match` must see."""

    @abstractmethod
    def match(self, parallels: Parallels | None, nodes: Nodes) -> Match:
        """Whether it still applies, given those statements, and where its edge goes."""

    def match_now(self, editor: Editor, nodes: Nodes) -> Match:
        return match_all(editor.run, [self], nodes, editor.screen)[0]

    def live_pair(self, key: str, term: str, nodes: Nodes) -> Pair:
        """A qualifier or a role as a `LiveStatement` holds it."""
        return key, nodes[term] if key in self.roles else terms.value_term(terms.plain(term))

    @property
    def has_rivals(self) -> bool:
        """Whether the graph would contradict it by gaining another answer."""
        return False

    @classmethod
    def fates(
        cls, suggestions: Sequence[Self], matches: Sequence[Match], run: Run, nodes: Nodes
    ) -> list[bool | None]:
        """True for each that the graph has gained, False if it contradicts it, and else None."""
        return [{"exists": True, "negated": False}.get(match.outcome) for match in matches]

    # Accepting and undoing.

    @property
    def links_answer(self) -> bool:
        """Whether accepting links to its answer, which must then be a node."""
        return True

    @abstractmethod
    def corrected(self, term: str) -> Self:
        """With a curator's answer in place of its own."""

    def accept(
        self, editor: Editor, nodes: Nodes, verdict: Verdict, pin: list[str] | None = None
    ) -> Change:
        """Make it real. `pin` is from its `Match` when it was suggested."""
        own = self.without_hidden(editor.privacy)
        own = own.corrected(own.correction) if own.correction else own
        if own.is_withheld:
            raise ConflictError(WITHHELD)
        return own.carry_out(editor, nodes, verdict, pin)

    @abstractmethod
    def carry_out(
        self, editor: Editor, nodes: Nodes, verdict: Verdict, pin: list[str] | None
    ) -> Change:
        """Lock, check and edit, in that order, so that no other write slips past the checks."""

    def complete(self, editor: Editor, change: Change, given: Mapping[str, Any]) -> Change:
        """Set further properties on what accepting made."""
        raise ConflictError("further properties can be set only on a fact that accepting made")

    def undo(self, editor: Editor, change: Change) -> None:
        """Delete what accepting made. If the user has done so, there is nothing to do."""
        if element := editor.unedited(self.id, change):
            editor.on("edit/delete", element, change["is_node"])

    def change_without_hidden(self, change: Change, privacy: Privacy) -> Change:
        """The record of an acceptance, less what the curator gave under keys that are hidden."""

        def shown(given: dict[str, Any]) -> dict[str, Any]:
            return {k: v for k, v in given.items() if not privacy.why_hidden(k, [self.relation])}

        return change | {at: shown(change[at]) for at in ("key", "properties") if at in change}

    @abstractmethod
    def feedback(self, confidence: float, is_right: bool) -> Feedback:
        """What a verdict on it teaches about its target's confidence."""

    def conventions(self, editor: Editor) -> Conventions:
        return Conventions(editor.run, self.relation, self.is_node)

    def provenance(self, verdict: Verdict) -> Provenance:
        marks = {"kgc_id": self.id, "kgc_confidence": self.confidence}
        return {"provenance": marks | {"kgc_accepted_by": verdict.by}, "at": verdict.at}


def match_all(
    run: Run, suggestions: Sequence[Suggestion], nodes: Nodes, screen: Screen
) -> list[Match]:
    """Look up the live statements of many suggestions at once, and match each against its own."""
    places = [s.between(nodes) if nodes.keys() >= set(s.nodes) else None for s in suggestions]
    wanted: dict[Between, set[str] | None] = defaultdict(lambda: {"negated"})
    for place, each in zip(places, suggestions, strict=True):
        if place and (keys := wanted[place]) is not None:
            keys.update(each.identity, each.keys or (), terms.key_of(each.own_node or ""))
            keys.update(detail.key for detail in (*each.qualifiers, *each.added))
            wanted[place] = None if each.keys is None else keys
    found = lookup.parallels(run, wanted, screen)
    return [
        each.match(found.get(place), nodes) if place else Match("node_not_found")
        for place, each in zip(places, suggestions, strict=True)
    ]
