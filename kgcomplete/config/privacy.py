"""What a run may not read. All that is stored records the `Privacy` that it was made under."""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, Self

from kgcomplete.config import sensitive

EXCLUDED = "excluded by the settings"


@dataclass(frozen=True)
class Privacy:
    """
    Attributes:
        excluded: The properties that the settings exclude.
        named: The secrets, contact details and excluded keys that the settings ask for all the
            same, each as a label or type and a property.
    """

    excluded: frozenset[str] = frozenset()
    named: frozenset[tuple[str, str]] = frozenset()

    @property
    def stamp(self) -> str:
        return json.dumps([sorted(self.excluded), sorted(self.named)])

    @classmethod
    def of(cls, stamp: str | None) -> Self:
        excluded, named = json.loads(stamp or "[[], []]")
        return cls(frozenset(excluded), frozenset((owner, name) for owner, name in named))

    def why_hidden(self, name: str, owners: Collection[str]) -> str:
        """Why a property is not read where it has these labels or this type; empty if it is."""
        if any((owner, name) in self.named for owner in owners):
            return ""
        kinds = (sensitive.secret_kind(name, owner) for owner in (*owners, ""))
        return EXCLUDED if name in self.excluded else next(filter(None, kinds), "")

    def parameters(self, owners: Iterable[str], properties: Collection[str]) -> dict[str, Any]:
        """The same for the server, given the graph's names. `key_is_private.cypher` reads them."""
        contents = list(filter(sensitive.is_content, properties))
        hidden_on = {
            owner: own
            for owner in owners
            if (own := [name for name in contents if sensitive.secret_kind(name, owner)])
        }
        named: dict[str, list[str]] = {}
        for owner, name in sorted(self.named):
            named.setdefault(owner, []).append(name)
        hidden = sorted({*self.excluded, *filter(sensitive.secret_kind, properties)})
        return {"hidden": hidden, "hidden_on": hidden_on, "named": named}

    def forbids(self, stamp: str | None, has_secrets: bool) -> bool:
        """Whether something stored may hold what is now hidden.

        Without a stamp, it dates from a release that read secrets like any other property.
        """
        try:
            earlier = self.of(stamp)
        except ValueError, TypeError:
            earlier, stamp = self.of(None), None
        is_stricter = self.excluded - earlier.excluded or earlier.named - self.named
        return bool(is_stricter) or (stamp is None and has_secrets)
