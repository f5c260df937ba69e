"""What is read, before any choice is made about it."""

from dataclasses import dataclass, field

from kgcomplete.config import sensitive
from kgcomplete.config.privacy import EXCLUDED
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.suggestions import Suggestion


@dataclass(frozen=True)
class SourceGraph:
    """A graph or a file as it was read: every relationship a fact, every node property a trait.

    Attributes:
        keys: Each label's key properties.
        labels, types, properties: All the names that the database has, in scope or not.
        decisions: Suggestions that were decided on, with their nodes' present terms.
        unread: Why a property was left on the server, by its label or type and its name.
        remarks: Sentences on what else the reader had to pass over.
    """

    snapshot: Snapshot
    keys: dict[str, list[str]] = field(default_factory=dict)
    labels: list[str] = field(default_factory=list)
    types: list[str] = field(default_factory=list)
    properties: list[str] = field(default_factory=list)
    decisions: list[Suggestion] = field(default_factory=list)
    unread: dict[tuple[str, str], str] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    @property
    def has_secrets(self) -> bool:
        """Now or ever, since Neo4j keeps the names of properties."""
        return names_secret(self.properties) or bool({*self.unread.values()} - {EXCLUDED})


def names_secret(properties: list[str]) -> bool:
    """Among a database's property keys. Our own lease has a `token`."""
    return any(map(sensitive.secret_kind, set(properties) - {"token"}))
