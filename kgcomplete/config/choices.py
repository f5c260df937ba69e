"""What a user can declare about a graph's labels, types and intermediate nodes.

None, everywhere, leaves the choice to what the graph shows.
"""

from dataclasses import dataclass

from kgcomplete.errors import InputError, require_one_of, require_share

CARDINALITIES = ("one-to-one", "one-to-many", "many-to-one", "many-to-many")


@dataclass(frozen=True, kw_only=True)
class Label:
    """
    Attributes:
        key: The properties that identify a node. An empty list asks for a fingerprint.
        name: The property to show.
        properties: The properties that inform the model.
    """

    key: list[str] | None = None
    name: str | None = None
    properties: list[str] | None = None

    @property
    def listed(self) -> list[str]:
        """The properties that it asks for, apart from a key."""
        return [*(self.properties or []), *filter(None, [self.name])]


@dataclass(frozen=True, kw_only=True)
class Relation:
    """
    Attributes:
        complete: False learns from it, but suggests nothing for it.
        qualifiers: The properties to use.
        identity: The qualifiers that tell parallel statements apart.
        limit: The most suggestions of each kind.
        cardinality: Heads to tails: `many-to-one` gives each head one tail.
        symmetric: Whether both directions say the same.
    """

    complete: bool = True
    qualifiers: list[str] | None = None
    identity: list[str] | None = None
    min_confidence: float | None = None
    limit: int | None = None
    missing_share: float | None = None
    cardinality: str | None = None
    symmetric: bool | None = None

    @property
    def listed(self) -> list[str]:
        """The properties that it asks for, apart from a key."""
        return [*(self.qualifiers or []), *(self.identity or [])]

    def __post_init__(self) -> None:
        require_one_of("cardinality", self.cardinality or CARDINALITIES[0], CARDINALITIES)
        if not 0 <= (self.min_confidence or 0) <= 1:
            raise InputError(f"min_confidence must be from 0 to 1, not {self.min_confidence}.")
        if (self.limit or 0) < 0:
            raise InputError(f"limit must be 0 or more, not {self.limit}.")
        require_share(self.missing_share)


@dataclass(frozen=True, kw_only=True)
class Intermediate(Relation):
    """A label whose nodes are statements. A role is a type, with `<-` first if it points in.

    Attributes:
        head, tail: The roles that give the statement's ends. The other roles are qualifiers.
        key: The properties that identify a node.
    """

    head: str | None = None
    tail: str | None = None
    key: list[str] | None = None
