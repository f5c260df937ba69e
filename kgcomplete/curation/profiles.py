"""What a decision remembers of its nodes, so that they can be found again after any key has gone.

A profile holds short digests, never values.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import Any, Self

from kgcomplete.config.privacy import Privacy
from kgcomplete.data import terms
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Rows
from kgcomplete.graph.identity import Located
from kgcomplete.progress import chunks
from kgcomplete.schema.columns import is_bookkeeping

Trace = tuple[str, "Profile"]
"""A node's term and its profile, as a decision has them."""

KEPT_LINKS = 8  # Enough to tell a node by, and small on every decision.
_LINKS_A_QUERY = 20_000  # Bounds the server's memory.
_NAME = re.compile(r".*name|title|label|e?mail|login|handle", re.IGNORECASE)
_ID = re.compile(r".*(id|code|key)|ur[il]", re.IGNORECASE)


def mark(*parts: object) -> str:
    return terms.digest(list(map(str, parts)))[:10]


def is_name(key: str) -> bool:
    return bool(_NAME.fullmatch(key))


def marked(pairs: Iterable[Sequence[Any]]) -> dict[str, str]:
    """Times of loading are left out, since every reload changes them."""
    return {key: mark(value) for key, value in pairs if not is_bookkeeping(key)}


@dataclass(frozen=True)
class Profile:
    """
    Attributes:
        values: Pairs of a property and the mark of its value.
        links: For some of its relationships, a mark of the element ids of it and its other end.
            These outlast a rename.
        neighbours: For the same ones, marks of the other end's names and ids. These outlast a
            reload.
        name: The mark of its display name, which is all that decisions before format 3 have.
    """

    element: str
    labels: tuple[str, ...]
    values: tuple[tuple[str, str], ...] = ()
    links: tuple[str, ...] = ()
    neighbours: tuple[tuple[str, ...], ...] = ()
    name: str = ""

    @classmethod
    def bare(cls, term: str, element: str | None, name: str) -> Self:
        return cls(element or "", tuple(terms.labels_of(term)), name=name and mark(name))


def dumps(profiles: Mapping[str, Profile]) -> str:
    return json.dumps({term: astuple(profiles[term]) for term in sorted(profiles)})


def loads(text: str | None) -> dict[str, Profile]:
    def frozen(part: Any) -> Any:
        return tuple(map(frozen, part)) if isinstance(part, list) else part

    return {term: Profile(*frozen(parts)) for term, parts in json.loads(text or "{}").items()}


@dataclass(frozen=True)
class Sighting:
    """A node as it is now. `is_whole` says whether its profile covers all of its relationships."""

    profile: Profile
    located: Located
    is_whole: bool

    @property
    def kept(self) -> Profile:
        own = self.profile
        links, neighbours = own.links[:KEPT_LINKS], own.neighbours[:KEPT_LINKS]
        return Profile(own.element, own.labels, own.values, links, neighbours)


class Profiler:
    def __init__(self, run: Rows, privacy: Privacy) -> None:
        ((labels, types, properties),) = run(statement("server/list_names"))
        self.screen = privacy.parameters([*labels, *types], properties)
        self._naming = [key for key in properties if is_name(key) or _ID.fullmatch(key)]

    def sight(
        self, run: Rows, elements: Iterable[str], links: int = KEPT_LINKS
    ) -> dict[str, Sighting]:
        """Those of these nodes that exist, each with at most so many of its relationships."""
        wanted, found = sorted(set(elements) - {""}), {}
        given = self.screen | {"naming": self._naming, "most": links + 1}
        for part in chunks(len(wanted), _LINKS_A_QUERY // links):
            rows = run(statement("nodes/describe"), elements=wanted[part], **given)
            for element, labels, pairs, around in rows:
                neighbours = (sorted(mark(type, *p) for p in named) for _, type, named in around)
                profile = Profile(
                    element,
                    tuple(sorted(labels)),
                    tuple(sorted(marked(pairs).items())),
                    tuple(mark(ids) for ids, _, _ in around),
                    tuple(map(tuple, filter(None, neighbours))),
                )
                found[element] = Sighting(profile, (element, labels, pairs), len(around) <= links)
        return found
