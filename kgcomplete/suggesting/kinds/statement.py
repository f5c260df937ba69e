"""The kinds of suggestion that the link model makes: those that add to the graph's statements.

The class knows how its kind is hidden in a backtest, searched for and constrained, on arrays.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

from kgcomplete.data.arrays import Hashes, Ints, Mask
from kgcomplete.data.queries import Queries
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.learn.split import Splitter
from kgcomplete.suggesting.kinds.base import Suggestion
lazy from kgcomplete.suggesting.candidates import Candidates
lazy from kgcomplete.suggesting.constraints import Constraints
lazy from kgcomplete.suggesting.generator import CandidateGenerator

type Kind = type[StatementSuggestion]


@dataclass(frozen=True, kw_only=True)
class StatementSuggestion(Suggestion):
    # What to hide. A candidate, and a hidden example, is a statement with its answer filled in.

    @classmethod
    @abstractmethod
    def is_target(cls, roles: Ints) -> Mask:
        """Whether this kind is the one that fills each role."""

    @classmethod
    @abstractmethod
    def hide(
        cls, snapshot: Snapshot, share: float, splitter: Splitter, purpose: str
    ) -> tuple[Snapshot, Statements]:
        """The graph without this share of its examples, and those examples."""

    @classmethod
    @abstractmethod
    def test_queries(cls, hidden: Statements, visible: Snapshot) -> tuple[Queries, Mask]:
        """The queries for hidden examples, and whether each is free of leaks from the visible."""

    @classmethod
    @abstractmethod
    def hit_keys(cls, statements: Statements, snapshot: Snapshot) -> Hashes:
        """Equal for a candidate and the hidden example that proves it right."""

    # Candidates and constraints.

    @classmethod
    @abstractmethod
    def searches(cls) -> dict[str, Callable[[CandidateGenerator], Candidates]]:
        """The ways to find candidates. Each has features, and so a confidence, of its own."""

    @classmethod
    def search_for(cls, target: int, snapshot: Snapshot) -> str:
        """The name of the search that covers a target."""
        return cls.kind

    @classmethod
    @abstractmethod
    def popular(cls, snapshot: Snapshot, count: int) -> Statements:
        """The baseline: candidates by popularity alone, best first, enough for `count` allowed."""

    @classmethod
    @abstractmethod
    def filled_slots(cls, statements: Statements) -> Ints:
        """For each candidate, a row of the slots that it fills. The last has its answer."""

    @classmethod
    def answers(cls, statements: Statements) -> Ints:
        return statements.entities[cls.filled_slots(statements)[:, -1]]

    @classmethod
    @abstractmethod
    def allowed(cls, statements: Statements, constraints: Constraints) -> Mask:
        """Whether each candidate is new, fits the graph's shape and was not decided on."""

    @classmethod
    @abstractmethod
    def duplicate_keys(cls, statements: Statements, constraints: Constraints) -> Hashes:
        """Equal for candidates that say the same."""

    @classmethod
    @abstractmethod
    def rule_out(cls, decided: Sequence[Self], snapshot: Snapshot) -> Snapshot:
        """The snapshot with these decisions in the tables that `allowed` consults."""

    # Wording.

    @classmethod
    @abstractmethod
    def described(
        cls, candidates: Candidates, generator: CandidateGenerator
    ) -> Iterator[dict[str, Any]]:
        """For each candidate: its text, its statement's fields, and those of this kind."""
