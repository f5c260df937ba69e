"""Step 3 of the default model: a small network that orders a shortlist by its features."""

from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from kgcomplete.data.archive import Tree
from kgcomplete.data.arrays import Ints, Mask
from kgcomplete.data.queries import Queries
from kgcomplete.data.roles import POSITIONS, position_of
from kgcomplete.errors import OutdatedModelError
from kgcomplete.learn.loop import Plan, train_dense
from kgcomplete.learn.network import Linear, Network, parameter, rows_of
from kgcomplete.learn.runtime import Runtime
from kgcomplete.models.evidence.features.registry import feature_names
from kgcomplete.models.evidence.gather import Shortlist
from kgcomplete.models.evidence.traits import Trait

_FIRST, _SECOND = 96, 48  # Hidden units; few, since every candidate passes through them.
_EPOCHS = 6  # Accuracy against time.
_HARD, _SAMPLED = 12, 20  # A training step scores this many of a shortlist's 80.
_LEVELS = 255  # Of one byte.


def conditions_of(queries: Queries, like_valid: Mask | bool) -> Ints:
    """Each blank's role, and its position and split: test facts resemble `valid`, not train."""
    position_in_split = position_of(queries.roles) + len(POSITIONS) * like_valid
    return np.column_stack([queries.roles, position_in_split]).astype(np.int64)


class Examples:
    """Shortlists that hold their query's answer, with the answer moved to the front.

    They take most of training's memory, so each feature is quantised to a byte within its list.
    """

    def __init__(self) -> None:
        self._parts: list[tuple[Tensor, ...]] = []

    def add(self, shortlist: Shortlist, answers: Ints, conditions: Ints, runtime: Runtime) -> None:
        right = (shortlist.candidates == answers[:, None]) & shortlist.real
        rows = np.flatnonzero(right.any(1))
        order = np.argsort(~right[rows], axis=1, kind="stable")
        at = runtime.tensor(rows[:, None] * right.shape[1] + order)
        features = rows_of(shortlist.features.flatten(0, 1), at)
        low, high = features.amin(1, keepdim=True), features.amax(1, keepdim=True)
        step = (high - low) / _LEVELS + 1e-9
        levels = features.sub_(low).div_(step).round_().byte()
        real = runtime.tensor(shortlist.real[rows[:, None], order])
        self._parts.append((levels, low, step, real, runtime.tensor(conditions[rows])))

    def close(self) -> int:
        """Join what was added, and return the number of examples."""
        if not self._parts:
            return 0
        count = sum(len(part[0]) for part in self._parts)
        columns = [each.new_empty(count, *each.shape[1:]) for each in self._parts[0]]
        while self._parts:  # Each part is freed as it is copied.
            part = self._parts.pop()
            count -= len(part[0])
            for column, rows in zip(columns, part, strict=True):
                column[count : count + len(rows)] = rows
        self._levels, self._low, self._step, self.real, self.conditions = columns
        return len(self.real)

    def features(self, rows: Tensor, places: Tensor) -> Tensor:
        at = rows[:, None] * self.real.shape[1] + places
        levels = rows_of(self._levels.flatten(0, 1), at)
        return levels.float().mul_(self._step[rows]).add_(self._low[rows])


class Ranker(Network):
    """An MLP added to the retriever's log probability. Untrained, it keeps the retriever's order.

    A query's conditions shift the first layer's bias and the output weights.
    """

    def __init__(self, traits: frozenset[Trait], n_roles: int, runtime: Runtime) -> None:
        super().__init__()
        self.traits, self.feature_names = traits, feature_names(traits)
        n_features = len(self.feature_names)
        self.mean: Tensor = nn.Buffer(torch.zeros(n_features))
        self.std: Tensor = nn.Buffer(torch.ones(n_features))
        self.first = Linear(runtime, "first", n_features, _FIRST)
        self.second = Linear(runtime, "second", _FIRST, _SECOND)
        self.out = nn.Parameter(torch.zeros(_SECOND))
        self.by_role = nn.Parameter(torch.zeros(n_roles, _FIRST + _SECOND))
        self.by_position = nn.Parameter(torch.zeros(2 * len(POSITIONS), _FIRST + _SECOND))
        self.skip_weight = nn.Parameter(torch.ones(()))
        self.to(runtime.device)

    def forward(self, features: Tensor, conditions: Tensor) -> Tensor:
        """A logit for each candidate."""
        roles, positions = conditions.unbind(1)
        shifts = rows_of(self.by_role, roles) + rows_of(self.by_position, positions)
        bias_shift, out_shift = shifts[:, None].split([_FIRST, _SECOND], -1)
        # Standardising the weights costs less than standardising the features.
        weight = self.first.weight / self.std
        bias = bias_shift + (self.first.bias - weight @ self.mean)
        hidden = self.second(linear(features, weight).add_(bias).relu_()).relu_()
        skip = features[..., self.feature_names.index("log_probability")] * self.skip_weight
        logits: Tensor = skip + (hidden * (self.out + out_shift)).sum(-1)
        return logits

    def fit(self, examples: Examples, runtime: Runtime) -> Self:
        """By sampled softmax over the answer, its hardest negatives when last seen, and others."""
        if not (count := examples.close()):
            return self.requires_grad_(False)
        size, tensor = examples.real.shape[1], runtime.tensor
        some = tensor(np.arange(0, count, 1 + count // 1000))
        sample = examples.features(some, tensor(np.arange(size))).flatten(0, 1)
        self.mean = sample.mean(0)
        self.std = sample.std(0, correction=0) + 0.1  # A rare feature is not blown up.
        self.out = parameter(runtime, "out", 0.05, _SECOND)
        nn.init.constant_(self.skip_weight, 0.3)

        # Log probabilities when last seen. At first, the retriever's order tells what is hard.
        last = tensor(-5 - np.log1p(np.arange(size, dtype=np.float32))).repeat(count, 1)
        rng, hard = runtime.rng("rivals"), min(_HARD, size)
        sampled = min(_SAMPLED, size - hard)
        stands_for = [1] * hard + [(size - hard) / max(sampled, 1)] * sampled
        log_importance = tensor(np.log(stands_for, dtype=np.float32))
        priorities = tensor(np.arange(hard + 1, 1, -1, dtype=np.float32))

        def loss_of(numbers: Ints) -> Tensor:
            rows = tensor(numbers)
            seen = last[rows]
            seen[:, 0] = torch.inf
            order = tensor(rng.random((len(rows), size), np.float32))
            order.scatter_(1, seen.topk(hard).indices, priorities.expand(len(rows), -1))
            places = order.topk(hard + sampled).indices
            logits: Tensor = self(examples.features(rows, places), examples.conditions[rows])
            logits = logits.masked_fill(~examples.real[rows[:, None], places], -torch.inf)
            logs = logits - (logits + log_importance).logsumexp(1, keepdim=True)
            last[rows[:, None], places] = logs.detach()
            return -logs[:, 0].mean()

        plan = Plan(count, int(np.clip(count // 100, 16, 128)), _EPOCHS)
        learned = list(self.parameters())
        train_dense("Training the ranker", learned, loss_of, plan, runtime, rate=0.005, decay=0.3)
        return self.requires_grad_(False)

    def to_tree(self) -> Tree:
        weights = super().to_tree()
        traits = sorted(map(str, self.traits))
        return {"features": self.feature_names, "weights": weights, "traits": traits}

    @classmethod
    def from_tree(cls, tree: Tree, runtime: Runtime) -> Self:
        traits = frozenset(map(Trait, tree.get("traits", ())))
        ranker = cls(traits, len(tree["weights"]["by_role"]), runtime)
        if tree["features"] != ranker.feature_names:
            raise OutdatedModelError("the model's features have changed")
        return ranker.load_tree(tree["weights"])
