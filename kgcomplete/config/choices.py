"""What a user can declare about a graph's labels, types and intermediate nodes.

None, everywhere, leaves the choice to what the graph shows.
"""

from typing import Literal

from kgcomplete.config.validation import Count, Fraction, Names, Share, Switch, Text, validated


@validated
class Label:
    """
    Attributes:
        key: The properties that identify a node. An empty list asks for a fingerprint.
        name: The property to show.
        properties: The properties that inform the model, as categories and amounts.
        texts: Those whose words are read, and whose values are matched with other nodes'.
        vectors: Those that hold an embedding.
        suggest: The properties whose missing values are suggested.
        complete: False learns from its nodes, but suggests no property, label or duplicate.
        duplicates: False looks for no duplicates among its nodes.
    """

    key: Names | None = None
    name: Text | None = None
    properties: Names | None = None
    texts: Names | None = None
    vectors: Names | None = None
    suggest: Names | None = None
    complete: Switch = True
    duplicates: Switch = True

    @property
    def listed(self) -> list[str]:
        """The properties that it asks for, apart from a key."""
        return [*(self.properties or []), *(self.vectors or []), *filter(None, [self.name])]


@validated
class Gap:
    """For one slot of a label or a type. `required` says whether every holder should have it."""

    required: Switch


@validated
class Relation:
    """
    Attributes:
        complete: False learns from it, but suggests nothing for it.
        qualifiers: The properties to use.
        texts: The properties whose words are read.
        identity: The qualifiers that tell parallel statements apart.
        limit: The most suggestions of each kind.
        cardinality: Heads to tails: `many-to-one` gives each head one tail.
        symmetric: Whether both directions say the same.
        events: Whether its statements are events, of which no new one is suggested.
    """

    complete: Switch = True
    qualifiers: Names | None = None
    texts: Names | None = None
    identity: Names | None = None
    min_confidence: Fraction | None = None
    limit: Count | None = None
    missing_share: Share | None = None
    cardinality: Literal["one-to-one", "one-to-many", "many-to-one", "many-to-many"] | None = None
    symmetric: Switch | None = None
    events: Switch | None = None

    @property
    def listed(self) -> list[str]:
        """The properties that it asks for, apart from a key."""
        return [*(self.qualifiers or []), *(self.identity or [])]


@validated
class Intermediate(Relation):
    """A label whose nodes are statements. A role is a type, with `<-` first if it points in.

    Attributes:
        head, tail: The roles that give the statement's ends. The other roles are qualifiers.
        key: The properties that identify a node.
    """

    head: Text | None = None
    tail: Text | None = None
    key: Names | None = None
