"""What is read, before any choice is made about it."""

from dataclasses import dataclass, field

from kgcomplete.config import sensitive
from kgcomplete.config.privacy import EXCLUDED, Privacy
from kgcomplete.data.arrays import among, distinct_pairs, mix
from kgcomplete.data.roles import predicate_of
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements


@dataclass(frozen=True)
class SourceGraph:
    """A graph or a file as it was read: every relationship a fact, and all attributes.

    Attributes:
        keys: Each label's key properties.
        labels, types, properties: All the names that the database has, in scope or not.
        unread: Why a property was left on the server, by its label or type and its name.
        remarks: Sentences on what else the reader had to pass over.
    """

    snapshot: Snapshot
    keys: dict[str, list[str]] = field(default_factory=dict)
    labels: list[str] = field(default_factory=list)
    types: list[str] = field(default_factory=list)
    properties: list[str] = field(default_factory=list)
    unread: dict[tuple[str, str], str] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    @property
    def has_secrets(self) -> bool:
        """Now or ever, since Neo4j keeps the names of properties."""
        return names_secret(self.properties) or bool({*self.unread.values()} - {EXCLUDED})

    def screened(self, facts: Statements, privacy: Privacy) -> tuple[Statements, dict[str, str]]:
        """The facts without hidden qualifiers, and the secrets: these, and those left unread."""
        names, (owners, keys, _) = self.snapshot.vocabulary.predicates, facts.qualifiers.T
        relations, keys = distinct_pairs(facts.relations[owners], keys)
        pairs = [(names[r], names[k]) for r, k in zip(relations, keys, strict=True)]
        reasons = {(owner, key): privacy.why_hidden(key, [owner]) for owner, key in pairs}
        if hidden := [at for at, pair in enumerate(pairs) if reasons[pair]]:
            slots = mix(facts.relations[facts.owners], predicate_of(facts.roles))
            facts = facts.without_qualifiers(among(slots, mix(relations[hidden], keys[hidden])))
        found = sorted((reasons | self.unread).items())
        return facts, {".".join(pair): why for pair, why in found if why not in ("", EXCLUDED)}


def names_secret(properties: list[str]) -> bool:
    """Among a database's property keys. Our own lease has a `token`."""
    return any(map(sensitive.secret_kind, set(properties) - {"token"}))
