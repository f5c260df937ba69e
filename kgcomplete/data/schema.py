"""How a graph's relations were read: what identifies a statement, and what stands for it."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from kgcomplete.data.arrays import Hashes, Ints, Mask, among, mix
from kgcomplete.data.roles import HEAD, KEY, predicate_of, role_of
from kgcomplete.data.statements import Statements

_OUT, _IN = "->", "<-"


def role_name(type: str, incoming: bool) -> str:
    """How a relationship of an intermediate node is written."""
    return _IN + type if incoming else _OUT * type.startswith((_IN, _OUT)) + type


def role_parts(role: str) -> tuple[str, bool]:
    """A role's relationship type, and whether that points at the intermediate node."""
    return role[2:] if role.startswith((_IN, _OUT)) else role, role.startswith(_IN)


@dataclass(frozen=True)
class Reification:
    """A relation whose statements are intermediate nodes. `roles` has all but the two ends."""

    head: str
    tail: str
    roles: list[str]
    key: list[str]

    @property
    def ends(self) -> tuple[str, str]:
        return self.head, self.tail

    @property
    def all_roles(self) -> list[str]:
        return [*self.ends, *self.roles]


@dataclass(frozen=True)
class Schema:
    """
    Attributes:
        qualifiers: For each relation, the properties that were read. All, if it is not listed.
        identity: For each relation, the qualifier keys that tell parallel statements apart.
        reified: The relations whose statements are intermediate nodes, by their label.
        ordered: The keys whose values lie on a scale, so that closeness counts.
        ranged: Those of them whose values the model's input has replaced by bins.
        events: The relations that repeat between the same nodes, at different times.
        merged_loops: The relations that have loops only where `SAME_AS` merged two nodes.
        cardinality, symmetric: What the user declared for a relation.
    """

    qualifiers: dict[str, list[str]] = field(default_factory=dict)
    identity: dict[str, list[str]] = field(default_factory=dict)
    reified: dict[str, Reification] = field(default_factory=dict)
    ordered: list[str] = field(default_factory=list)
    ranged: list[str] = field(default_factory=list)
    events: list[str] = field(default_factory=list)
    cardinality: dict[str, str] = field(default_factory=dict)
    symmetric: dict[str, bool] = field(default_factory=dict)
    merged_loops: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Identity:
    """Which qualifiers count as part of a statement's identity, as rows of relation and key."""

    pairs: Ints = field(default_factory=lambda: np.zeros((0, 2), np.int64))

    @classmethod
    def named(cls, keys: dict[str, list[str]], predicates: list[str]) -> Self:
        number = {name: at for at, name in enumerate(predicates)}
        pairs = [(r, key) for r, own in keys.items() for key in own if {r, key} <= number.keys()]
        return cls(np.array([[number[r], number[k]] for r, k in pairs], np.int64).reshape(-1, 2))

    @property
    def relations(self) -> Ints:
        return self.pairs[:, 0]

    @property
    def keyed_targets(self) -> Ints:
        return role_of(self.relations, HEAD)

    @property
    def key_roles(self) -> Ints:
        return role_of(self.pairs[:, 1], KEY)

    def covers(self, statements: Statements) -> Mask:
        """Whether each statement's relation has any such qualifiers."""
        return among(statements.relations, self.relations)

    def is_whole(self, identities: Statements) -> Mask:
        """Whether each has all the qualifiers that its relation's identity takes."""
        wanted = (identities.relations[:, None] == self.relations).sum(1)
        return np.asarray(identities.sizes == 2 + wanted)

    def marks(self, statements: Statements) -> Mask:
        """The slots that make up each statement's identity."""
        if not len(self.pairs):
            return ~statements.is_qualifier
        keys = mix(statements.relations[statements.owners], predicate_of(statements.roles))
        return ~statements.is_qualifier | among(keys, mix(*self.pairs.T))

    def of(self, statements: Statements) -> Statements:
        """The same statements, with no other qualifiers and no places."""
        return replace(statements.without_qualifiers(~self.marks(statements)), places=None)

    def tags(self, statements: Statements, slot_hashes: Hashes | None = None) -> Hashes:
        """A hash of each statement's identifying qualifiers, or 0 if it has none."""
        marked = self.marks(statements) & statements.is_qualifier
        if not marked.any():
            return np.zeros(len(statements), np.uint64)
        hashes = mix(statements.roles, statements.entities) if slot_hashes is None else slot_hashes
        return statements.total(hashes * marked)

    def keys(self, statements: Statements) -> Hashes:
        """Equal for statements with the same identity, within one numbering."""
        return statements.triple_keys() + self.tags(statements)
