"""The scoring protocol. A model that follows it works in every verb."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from kgcomplete.config.settings import DEFAULTS, Settings
from kgcomplete.data.archive import Tree
from kgcomplete.data.arrays import Floats, Ints, Mask, among
from kgcomplete.data.queries import Blank, KnownAnswers, Queries
from kgcomplete.data.roles import HEAD, TAIL
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.learn.ranking import checked, chunk_size, top_k
from kgcomplete.learn.runtime import Runtime, to_numpy
from kgcomplete.learn.split import Splitter
from kgcomplete.progress import chunks

_REPLAYED = 1_000_000
"""Past this many examples, going over them again costs more than it gains."""
UNSEEN = -1e4
"""The score of a candidate that a model knows nothing about."""


@dataclass(frozen=True)
class TrainingSetup:
    """What a model is told besides the graph. `valid`, which may be empty, is for choosing only."""

    settings: Settings = DEFAULTS
    splitter: Splitter = field(default_factory=Splitter)
    valid: Statements = field(default_factory=lambda: Statements.build(()))
    accuracy: Callable[[Model], float] | None = None
    """If the task is to classify: how well a trained model does so on valid."""


class Pattern(NamedTuple):
    """A rule in words, and how often it held."""

    when: str
    then: str
    hits: int
    trials: int


class Reason(NamedTuple):
    """A sentence, and the rows of the facts that it cites."""

    text: str
    rows: tuple[int, ...] = ()
    pattern: Pattern | None = None


class Leads(NamedTuple):
    """Entities that seem to lack a fact in some role, each with the chance that it does."""

    entities: Ints
    roles: Ints
    chances: Floats


@dataclass(frozen=True, eq=False)
class Reference:
    """A rule by which nodes name their answer in a role, and next to never wrongly.

    Attributes:
        met: How many such nodes have an answer.
        unmet: The facts that it gives for those that have none.
    """

    role: int
    precision: float
    met: int
    unmet: Statements


@dataclass(frozen=True)
class Proposals:
    """For each query, its best answers that are not yet known, best first."""

    entities: Ints
    log_chances: Floats
    """The chance of being the answer, given that one is missing. Minus infinity marks padding."""
    features: Floats
    """Whatever else the model knows about each answer. Confidence is fitted on it."""

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))


@dataclass(frozen=True)
class Options:
    """For each query, the entities in the running. A logit of minus infinity rules one out."""

    entities: Tensor
    logits: Tensor
    features: Tensor


class Model(ABC):
    """Scores any blank of a statement. Nothing outside a model knows how.

    A model always has a snapshot in view, which it may consult as evidence when it scores.
    """

    name: ClassVar[str]
    reads_qualifiers: ClassVar[bool] = True
    reads_names: ClassVar[bool] = False
    reads_texts: ClassVar[bool] = False

    def __init__(self, snapshot: Snapshot, runtime: Runtime) -> None:
        self.runtime = runtime
        self.observe(snapshot)

    @classmethod
    @abstractmethod
    def fit(cls, snapshot: Snapshot, setup: TrainingSetup, runtime: Runtime) -> Self:
        """Learn from the snapshot's facts."""

    @property
    def chosen(self) -> dict[str, Any]:
        """The settings that `fit` may choose on valid, as it chose them."""
        return {}

    def observe(self, snapshot: Snapshot) -> None:
        """Take another snapshot into view. Its vocabulary extends the one that was trained on."""
        self.snapshot = snapshot
        vars(self).pop("known", None)

    @cached_property
    def known(self) -> KnownAnswers:
        return KnownAnswers(self.snapshot.facts)

    def absorb(self, snapshot: Snapshot) -> None:
        """Observe a snapshot of the same vocabulary, and learn from its facts that are new."""
        is_new = ~among(snapshot.facts.content_keys(), self.snapshot.facts.content_keys())
        self.observe(snapshot)
        self.learn(is_new, ~is_new)

    @abstractmethod
    def learn(self, is_new: Mask, is_old: Mask) -> None:
        """Go on training on the new facts in view, with some of the old ones."""

    @abstractmethod
    def renew(self, first: int, links: Statements, gone: Mask) -> None:
        """Place the entities from number `first` on by their `links`, and forget those gone."""

    def with_replay(self, is_new: Mask, is_old: Mask) -> Ints:
        """The new examples three times, and old ones, so that the new do not push those out."""
        new, old = np.flatnonzero(is_new), np.flatnonzero(is_old)
        size = min(10 * len(new), max(len(new), _REPLAYED))
        replayed = self.runtime.rng(f"replay {len(new)}").permutation(old)[:size]
        return np.concatenate([new] * (3 if len(new) < _REPLAYED else 1) + [replayed])

    def size(self, queries: Queries) -> int:
        """How many candidates each of these queries has."""
        vocab = self.snapshot.vocabulary
        return vocab.n_entities if queries.blank == "entity" else vocab.n_predicates

    def is_prepared(self, blank: Blank) -> bool:
        return True

    def prepare(self, blank: Blank) -> None:  # noqa: B027
        """Do any training that only queries with this kind of blank need."""

    def preparation(self) -> Tree:
        """What `prepare` learned, to be kept apart from the model."""
        return {}

    def take_preparation(self, tree: Tree) -> None:  # noqa: B027
        """Restore that."""

    @abstractmethod
    def score(self, queries: Queries) -> Tensor:
        """A fresh row for each query, with a logit for every entity or every predicate."""

    def propose(self, queries: Queries, count: int, known: KnownAnswers | None = None) -> Proposals:
        """The best entities for each blank, except known answers: by default, the graph's."""
        return self._pick(queries, known or self.known, count)

    def weigh(self, queries: Queries, known: KnownAnswers | None = None) -> Proposals:
        """The same for just the entity that now fills each blank."""
        return self._pick(queries, known or self.known, None)

    def describe(self, statements: Statements) -> Floats:
        """Features of each statement's head and tail. The first guesses its log odds."""
        rows = []
        for part in chunks(len(statements), 2048, "Scoring statements", self.runtime.progress):
            starts = statements.starts[part]
            ends = [self.weigh(Queries(statements, starts + end)) for end in (HEAD, TAIL)]
            chances = np.hstack([end.log_chances for end in ends]).clip(-20)
            guess = chances.mean(1, keepdims=True) / 2 + 3
            rows.append(np.hstack([guess, chances, *(end.features[:, 0] for end in ends)]))
        return np.concatenate(rows, dtype=np.float32)

    def details(self, statements: Statements) -> dict[str, Floats]:
        """Scores of the model's own that a person may want to see, by name."""
        return {}

    def _pick(self, queries: Queries, known: KnownAnswers, count: int | None) -> Proposals:
        parts = []
        for part in chunks(len(queries), self.queries_at_once):
            options = self.options(queries[part], known, with_answers=count is None)
            logits = checked(options.logits)
            if count is None:
                answers = self.runtime.tensor(queries[part].answers)[:, None]
                at = (options.entities == answers).byte().argmax(1, keepdim=True)
            else:
                _, at = top_k(logits, count)
            chosen = logits.gather(1, at)
            logs = (chosen - logits.logsumexp(1, keepdim=True)).nan_to_num(-np.inf, None, -np.inf)
            features = options.features.take_along_dim(at[..., None], 1)
            features = torch.cat([chosen.clamp(-50, 50)[..., None], features], -1).half()
            entities = options.entities.gather(1, at)
            parts.append(Proposals(*map(to_numpy, (entities, logs, features))))
        return Proposals.concat(parts)

    @property
    def queries_at_once(self) -> int:
        return chunk_size(self.snapshot.vocabulary.n_entities)

    def options(self, queries: Queries, known: KnownAnswers, with_answers: bool) -> Options:
        """Every entity, unless a model can narrow them down. `with_answers` keeps what is there."""
        scores = self.score(queries)
        owners, answers = known.of(queries)
        other = (answers != queries.answers[owners]) | (not with_answers)
        scores[self.runtime.tensor(owners[other]), self.runtime.tensor(answers[other])] = -torch.inf
        entities = torch.arange(scores.shape[1], device=scores.device).expand_as(scores)
        return Options(entities, scores, scores.new_zeros((*scores.shape, 0)))

    def leads(self) -> Leads:
        """Where it sees a missing fact that no count of an entity's facts would show."""
        return Leads(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))

    def references(self) -> list[Reference]:
        """The rules in view that are as good as a foreign key."""
        return []

    def explain(self, queries: Queries) -> list[list[Reason]]:
        """Sentences that support the entity now in each query's blank."""
        return [[] for _ in range(len(queries))]

    @abstractmethod
    def to_tree(self) -> Tree:
        """All that was learned, as arrays and JSON values."""

    @classmethod
    @abstractmethod
    def from_tree(cls, tree: Tree, snapshot: Snapshot, runtime: Runtime) -> Self:
        """Restore a model, with this snapshot in view."""
