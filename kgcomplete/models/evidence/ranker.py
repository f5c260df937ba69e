"""Step 3 of the default model: a small network that orders a shortlist by its evidence."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import linear

from kgcomplete.data.archive import Tree
from kgcomplete.data.arrays import Ints, Mask
from kgcomplete.data.queries import Queries
from kgcomplete.data.roles import POSITIONS, position_of
from kgcomplete.learn.loop import Plan, train_dense
from kgcomplete.learn.network import Weights, rows_of
from kgcomplete.learn.runtime import Runtime
from kgcomplete.models.evidence.gather import Shortlist

_KINDS = 6
_WIDTH, _INNER = 96, 48
_EPOCHS = 6
_HARD, _SAMPLED = 12, 20
_LEVELS = 255


def roles_and_kinds(queries: Queries, like_valid: Mask | bool) -> Ints:
    """What the ranker knows of a query. Test facts resemble `valid`, which train may not."""
    return np.column_stack(
        [queries.roles, position_of(queries.roles) + len(POSITIONS) * like_valid]
    ).astype(np.int64)


class Examples:
    """Shortlists that hold their query's answer, with the answer moved to the front.

    They take most of training's memory, so a feature is kept as one byte, scaled within its list.
    """

    def __init__(self) -> None:
        self._parts: list[tuple[Tensor, ...]] = []

    def add(self, shortlist: Shortlist, answers: Ints, roles: Ints, runtime: Runtime) -> None:
        right = (shortlist.candidates == answers[:, None]) & shortlist.real
        rows = np.flatnonzero(right.any(1))
        order = np.argsort(~right[rows], axis=1, kind="stable")
        at = runtime.tensor(rows[:, None] * right.shape[1] + order)
        features = rows_of(shortlist.features.flatten(0, 1), at)
        low, high = features.amin(1, keepdim=True), features.amax(1, keepdim=True)
        step = (high - low) / _LEVELS + 1e-9
        levels = features.sub_(low).div_(step).round_().byte()
        real = runtime.tensor(shortlist.real[rows[:, None], order])
        self._parts.append((levels, low, step, real, runtime.tensor(roles[rows])))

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
        self._levels, self._low, self._step, self.real, self.roles = columns
        return len(self.real)

    def features(self, rows: Tensor, places: Tensor) -> Tensor:
        at = rows[:, None] * self.real.shape[1] + places
        levels = rows_of(self._levels.flatten(0, 1), at)
        return levels.float().mul_(self._step[rows]).add_(self._low[rows])


class Ranker:
    def __init__(self, weights: Weights) -> None:
        """With no weights, there was nothing to learn from, and the retriever's order stands."""
        self.weights = weights

    def logits(self, features: Tensor, roles: Tensor) -> Tensor:
        weights = self.weights
        if not weights:
            return features[..., 0]
        role, kind = weights.rows("role", roles[:, 0]), weights.rows("kind", roles[:, 1])
        shift, gate = torch.split((role + kind)[:, None], [_WIDTH, _INNER], -1)
        first = weights["first"] / weights["deviation"]
        shift = shift + (weights["first bias"] - first @ weights["mean"])
        inner = weights.layer("second", linear(features, first).add_(shift).relu_()).relu_()
        return features[..., 0] * weights["retriever"] + (inner * (weights["out"] + gate)).sum(-1)

    @classmethod
    def fit(cls, examples: Examples, n_roles: int, runtime: Runtime) -> "Ranker":
        weights, tensor = Weights(), runtime.tensor
        ranker, count = cls(weights), examples.close()
        if not count:
            return ranker
        size = examples.real.shape[1]
        some = tensor(np.arange(0, count, 1 + count // 1000))
        sample = examples.features(some, tensor(np.arange(size))).flatten(0, 1)
        weights.add_layer("first", runtime, sample.shape[1], _WIDTH)
        weights.add_layer("second", runtime, _WIDTH, _INNER)
        weights.add("out", runtime, 0.05, _INNER)
        weights.add("role", runtime, 0, n_roles, _WIDTH + _INNER)
        weights.add("kind", runtime, 0, _KINDS, _WIDTH + _INNER)
        weights["retriever"] = torch.full((), 0.3, device=runtime.device, requires_grad=True)
        learned = list(weights.values())
        weights["mean"], weights["deviation"] = sample.mean(0), sample.std(0, correction=0) + 0.1

        # A step scores the answer, its strongest rivals when last seen, and a sample of the rest.
        last = tensor(-5 - np.log1p(np.arange(size, dtype=np.float32))).repeat(count, 1)
        rng, hard = runtime.rng("rivals"), min(_HARD, size)
        sampled = min(_SAMPLED, size - hard)
        stands_for = [1] * hard + [(size - hard) / max(sampled, 1)] * sampled
        correction = tensor(np.log(stands_for, dtype=np.float32))
        priorities = tensor(np.arange(hard + 1, 1, -1, dtype=np.float32))

        def loss_of(numbers: Ints) -> Tensor:
            rows = tensor(numbers)
            seen = last[rows]
            seen[:, 0] = torch.inf
            order = tensor(rng.random((len(rows), size), np.float32))
            order.scatter_(1, seen.topk(hard).indices, priorities.expand(len(rows), -1))
            places = order.topk(hard + sampled).indices
            logits = ranker.logits(examples.features(rows, places), examples.roles[rows])
            logits = logits.masked_fill(~examples.real[rows[:, None], places], -torch.inf)
            logs = logits - (logits + correction).logsumexp(1, keepdim=True)
            last[rows[:, None], places] = logs.detach()
            return -logs[:, 0].mean()

        plan = Plan(count, int(np.clip(count // 100, 16, 128)), _EPOCHS)
        train_dense("Training the ranker", learned, loss_of, plan, runtime, rate=0.005, decay=0.3)
        weights.freeze()
        return ranker

    def to_tree(self) -> Tree:
        return self.weights.to_tree()
