"""What all reasons share: how counts and edge types are put in words, and how strong they are."""

from string import ascii_uppercase as LETTERS

from kgcomplete.data.roles import HEAD, is_key, position_of, predicate_of
from kgcomplete.data.vocabulary import Vocabulary
from kgcomplete.data.wording import predicate_text
from kgcomplete.models.base import Reason
from kgcomplete.models.evidence.csr import roles_of
from kgcomplete.models.evidence.rules import PRIOR_MISSES

MIN_HITS, MIN_SHARE = 3, 0.05  # A weaker pattern would convince no reader.

Weighed = tuple[float, Reason]
"""A reason, with how strong it is first."""


def strength(hits: int, trials: int) -> float:
    """The smoothed share of hits, or 0 if it is too weak to tell."""
    share = hits / (trials + PRIOR_MISSES)
    return share if hits >= MIN_HITS and share >= MIN_SHARE else 0


def share_text(hits: float, trials: float, what: str) -> str:
    return f"{hits:,.0f} of {trials:,.0f} {what} ({hits / max(trials, 1):.0%})"


def link_text(vocabulary: Vocabulary, edge_type: int, source: int, target: int) -> str:
    """An edge's type in words, between two lettered nodes."""
    lettered = zip(roles_of(edge_type), (LETTERS[source], LETTERS[target]), strict=True)
    ends = sorted(lettered, key=lambda end: position_of(end[0]))
    (first, a), (second, b) = ends
    one, other = (predicate_text(vocabulary, predicate_of(role)) for role, _ in ends)
    if not is_key(second):
        return f"{a} — {one} → {b}"
    if is_key(first):
        return f"({one}: {a}, {other}: {b})"
    if position_of(first) == HEAD:
        return f"{a} — {one} → … ({other}: {b})"
    return f"… — {one} → {a} ({other}: {b})"


def place_text(vocabulary: Vocabulary, edge_type: int) -> str:
    role = roles_of(edge_type)[1]
    name = predicate_text(vocabulary, predicate_of(role))
    return f"incoming “{name}”" if position_of(role) == HEAD else f"“{name}”"
