"""Suggestions as they pass from a model to the graph."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

from kgcomplete.data import archive, terms
from kgcomplete.data.schema import Reification
from kgcomplete.data.snapshot import Feedback

Kind = Literal["fact", "qualifier"]
KINDS: tuple[Kind, ...] = ("fact", "qualifier")
_REMEMBERED = 100


def suggestion_id(head: str, relation: str, tail: str, *rest: str) -> str:
    """From the terms of a statement's identity, and a qualifier's key and term."""
    return terms.digest([head, relation, tail, *rest])


@dataclass(frozen=True)
class Suggestion:
    """
    Attributes:
        head, tail: The terms of the two ends.
        qualifiers: Rows of key, term and display text. For a fact, its likely qualifiers. For a
            qualifier, those that its statement has, which tell it from parallel ones.
        addition: For a qualifier or a missing role, its own key, term and display text.
        mirror: For a fact, the relation that says the same from tail to head, if there is one.
        evidence: What the reasons cite: rows of head term, relation and tail term, then the names
            of those three.
        identity: The keys among `qualifiers` that are part of the statement's identity.
        keys: The properties that were read of its relation. None means all.
        is_alone: Whether no other statement had the identity of the qualified one.
        is_one_of_many: Whether its key may have several values on one statement.
        is_either_way: Whether a fact exists if its reverse does.
        hub: The fields of a `Reification`, if the statement is an intermediate node.
        node: That node's term, if it exists and has a key.
        first_confidence, missing_share: The confidence before verdicts corrected it, and the
            share that had been set.
        single: For a fact, `tail` if its head may have only one, and `head` for the reverse.
        correction: The term of the answer that a curator gave in place of the suggested one.
    """

    id: str
    kind: Kind
    text: str
    confidence: float
    head: str
    relation: str
    tail: str
    head_name: str
    tail_name: str
    qualifiers: list[list[str]]
    addition: list[str] | None
    mirror: str | None
    reasons: list[str]
    evidence: list[list[str]] = field(default_factory=list)
    identity: list[str] = field(default_factory=list)
    keys: list[str] | None = None
    is_alone: bool = False
    is_one_of_many: bool = False
    is_either_way: bool = False
    hub: dict[str, Any] | None = None
    node: str | None = None
    first_confidence: float | None = None
    missing_share: float | None = None
    single: list[str] = field(default_factory=list)
    correction: str | None = None

    @property
    def answer(self) -> str:
        """The term of a qualifier's value, or of a fact's tail."""
        return self.addition[1] if self.addition else self.tail

    @property
    def is_range(self) -> bool:
        return terms.is_range(self.answer)

    @property
    def shape(self) -> Reification | None:
        return Reification(**self.hub) if self.hub else None

    @property
    def roles(self) -> list[str]:
        """The keys that are relationships of the intermediate node."""
        return [self.hub["head"], self.hub["tail"], *self.hub["roles"]] if self.hub else []

    @property
    def role(self) -> str | None:
        """The role that it adds to an intermediate node, if it does."""
        return self.addition[0] if self.addition and self.addition[0] in self.roles else None

    @property
    def identifying(self) -> list[tuple[str, str]]:
        return sorted((key, term) for key, term, _ in self.qualifiers if key in self.identity)

    @property
    def nodes(self) -> list[str]:
        """The terms of the nodes that it links."""
        if not self.hub:
            return [self.head, self.tail]
        pairs = [*self.qualifiers, *filter(None, [self.addition])]
        return [self.head, self.tail, *(term for key, term, _ in pairs if key in self.roles)]

    @property
    def mentioned(self) -> list[str]:
        """The terms of all the nodes that it names, linked or not."""
        pairs = (term for _, term, _ in self.qualifiers)
        every = (self.head, self.tail, *pairs, self.answer, self.node, self.correction)
        return [term for term in dict.fromkeys(every) if term and not terms.is_value(term)]

    @property
    def compared_keys(self) -> set[str]:
        """The properties that show whether the graph has it, and which statement it is about."""
        pairs = [*self.qualifiers, *filter(None, [self.addition])]
        named = terms.key_of(self.node or "")
        return {"negated", *(self.keys or ()), *self.identity, *named, *(row[0] for row in pairs)}

    def with_nodes(self, now: Mapping[str, str]) -> "Suggestion":
        """With other terms for some of its nodes. The id stays."""

        def moved(row: list[str]) -> list[str]:
            return [row[0], now.get(row[1], row[1]), row[2]]

        node = self.node and now.get(self.node, self.node)
        return replace(
            self,
            head=now.get(self.head, self.head),
            tail=now.get(self.tail, self.tail),
            qualifiers=list(map(moved, self.qualifiers)),
            addition=self.addition and moved(self.addition),
            node=node if node and terms.key_of(node) else None,
            correction=self.correction and now.get(self.correction, self.correction),
        )

    def corrected(self) -> "Suggestion":
        """With the curator's answer. Qualifiers that were likely for another tail are dropped."""
        if not (term := self.correction):
            return self
        if not self.addition:
            kept = [row for row in self.qualifiers if row[0] in self.identity]
            return replace(self, tail=term, qualifiers=kept)
        return replace(
            self,
            head=term if self.role in self.roles[:1] else self.head,
            tail=term if self.role in self.roles[1:2] else self.tail,
            addition=[self.addition[0], term, ""],
        )

    def id_as(self, head: str, relation: str, tail: str) -> str:
        """The id that it has on a triple: its own, or its mirror."""
        place = [self.node] if self.node else [part for pair in self.identifying for part in pair]
        return suggestion_id(head, relation, tail, *place, *(self.addition or [])[:2])

    def judged(self, accepted: bool) -> Feedback | None:
        """None if it is too old to know the confidence that it began with."""
        if self.first_confidence is None:
            return None
        kind, name, answer = "fact", self.relation, self.tail
        if self.addition and self.role not in self.roles[:2]:
            kind, name, answer = "qualifier", *self.addition[:2]
        known = self.first_confidence, self.missing_share, accepted and not self.correction
        return Feedback(kind, name, self.head, answer, *known)

    @property
    def mirror_id(self) -> str | None:
        return self.mirror and self.id_as(self.tail, self.mirror, self.head)


@dataclass(frozen=True)
class Queue:
    """
    Attributes:
        scope: The relations that were scored. Pending suggestions of others are left alone.
        source: The id of the database that the snapshot came from; empty for files.
        notes: What a reader should know about what was not suggested.
        account: The run's figures, for the report and the gate.
        basis: Stands for the snapshot, the model and the settings that it was made from.
        privacy: The stamp of the `Privacy` that its snapshot was read under.
        replaces: The runs whose queues came before it in its state folder, latest first.
    """

    suggestions: list[Suggestion]
    scope: list[str]
    model: str
    run: str
    source: str
    notes: list[str] = field(default_factory=list)
    account: dict[str, Any] = field(default_factory=dict)
    basis: str = ""
    privacy: str | None = None
    replaces: list[str] = field(default_factory=list)

    def after(self, earlier: "Queue") -> "Queue":
        return replace(self, replaces=[earlier.run, *earlier.replaces][:_REMEMBERED])

    def save(self, path: Path) -> None:
        rows = [vars(suggestion) for suggestion in self.suggestions]
        archive.save(path, "suggestions", vars(self) | {"suggestions": rows})

    @classmethod
    def load(cls, path: Path) -> Self:
        # Each version only added fields.
        tree = archive.load(path, "suggestions", {1: dict, 2: dict, 3: dict})
        tree["suggestions"] = [Suggestion(**row) for row in tree["suggestions"]]
        return cls(**tree)
