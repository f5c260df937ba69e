"""What is read, before any choice is made about it."""

from dataclasses import dataclass, field

from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.suggestions import Suggestion


@dataclass(frozen=True)
class Raw:
    """A graph or a file as it was read: every relationship a fact, every node property a trait.

    Attributes:
        keys: Each label's key properties.
        labels, types, properties: All the names that the database has, in scope or not.
        decisions: Suggestions that were decided on, with their nodes' present terms.
    """

    snapshot: Snapshot
    keys: dict[str, list[str]] = field(default_factory=dict)
    labels: list[str] = field(default_factory=list)
    types: list[str] = field(default_factory=list)
    properties: list[str] = field(default_factory=list)
    decisions: list[Suggestion] = field(default_factory=list)
