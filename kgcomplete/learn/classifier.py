"""A small committee of networks that gives the log odds of a yes from a row of features."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from torch import Tensor
from torch.nn.functional import logsigmoid

from kgcomplete.data.archive import Tree
from kgcomplete.data.arrays import Floats, Ints, Mask
from kgcomplete.learn.loop import Plan, train_dense
from kgcomplete.learn.network import Weights
from kgcomplete.learn.runtime import Runtime, to_numpy
from kgcomplete.progress import chunks

_MEMBERS = 4
_WIDTH = 24
_STEPS = 600


@dataclass(frozen=True)
class Classifier:
    """Each member leaves a different part of the rows out, which gives honest odds for all rows."""

    weights: Weights
    runtime: Runtime

    def _members(self, features: Tensor, groups: Tensor) -> Tensor:
        weights = self.weights
        inputs = ((features - weights["mean"]) / weights["deviation"]).clamp(-8, 8)
        hidden = (weights.layer("first", inputs) + weights.rows("group", groups)).relu()
        hidden = (hidden * weights["out"]).view(-1, _MEMBERS, _WIDTH).sum(-1)
        return hidden + features[:, :1] * weights["slope"] + weights["bias"]

    def _all(self, features: Floats, groups: Ints) -> Floats:
        tensor = self.runtime.tensor
        with torch.no_grad():
            parts = [
                to_numpy(
                    self._members(tensor(features[part]), tensor(groups[part].astype(np.int64)))
                )
                for part in chunks(len(groups), 16_384)
            ]
        return np.concatenate([np.zeros((0, _MEMBERS), np.float32), *parts])

    def log_odds(self, features: Floats, groups: Ints) -> Floats:
        terms = _terms(self._all(features, groups).mean(1), features)
        return terms @ to_numpy(self.weights["blend"])  # type: ignore[no-any-return]

    @classmethod
    def fit(
        cls,
        task: str,
        features: Floats,
        groups: Ints,
        n_groups: int,
        labels: Mask,
        runtime: Runtime,
    ) -> tuple[Self, Floats]:
        """The first feature should be a rough guess at the log odds.

        Also returns each row's log odds from the member that never saw it.
        """
        count, tensor = len(labels), runtime.tensor
        weights = Weights()
        weights.add_layer("first", runtime, features.shape[1], _MEMBERS * _WIDTH)
        weights.add("group", runtime, 0, n_groups, _MEMBERS * _WIDTH)
        weights.add("out", runtime, 0.02, _MEMBERS * _WIDTH)
        shifts = np.linspace(-10, 10, 81)[:, None]
        expected = expit(features[:: 1 + count // 5000, 0] + shifts).mean(1)
        shift = shifts[np.abs(expected - labels.mean()).argmin(), 0]
        weights["bias"] = torch.full(
            (_MEMBERS,), float(shift), device=runtime.device, requires_grad=True
        )
        weights["slope"] = torch.ones(_MEMBERS, device=runtime.device, requires_grad=True)
        learned = list(weights.values())
        weights["mean"], weights["deviation"] = (
            tensor(features.mean(0)),
            tensor(features.std(0) + 0.1),
        )
        classifier = cls(weights, runtime)
        left_out = runtime.rng(task).integers(_MEMBERS, size=count)
        sees = tensor(left_out[:, None] != np.arange(_MEMBERS))

        def loss_of(rows: Ints) -> Tensor:
            odds = classifier._members(
                tensor(features[rows]), tensor(groups[rows].astype(np.int64))
            )
            losses = -logsigmoid(torch.where(tensor(labels[rows, None]), odds, -odds))
            return (losses * sees[tensor(rows)]).mean()

        batch = int(np.clip(count // 50, 16, 512))
        plan = Plan(count, batch, int(np.clip(_STEPS * batch // count, 2, 6)))
        train_dense(task, learned, loss_of, plan, runtime, rate=0.005, decay=0.5)
        weights.freeze()
        terms = _terms(classifier._all(features, groups)[np.arange(count), left_out], features)
        blend = _blend(terms, labels)
        weights["blend"] = tensor(blend.astype(np.float32))
        return classifier, terms @ blend

    def to_tree(self) -> Tree:
        return self.weights.to_tree()

    @classmethod
    def from_tree(cls, tree: Tree, runtime: Runtime) -> Self:
        return cls(Weights.from_tree(tree, runtime), runtime)


def _terms(odds: Floats, features: Floats) -> Floats:
    return np.column_stack([odds, features[:, 0], expit(features[:, 0]), np.ones(len(odds))])


def _blend(terms: Floats, labels: Mask) -> Floats:
    """Trust the networks over the first guess only as far as unseen rows bear them out."""
    signed, start = terms * np.where(labels, 1, -1)[:, None], np.array([1.0, 0, 0, 0])

    def loss(blend: Floats) -> tuple[float, Floats]:
        odds, moved = signed @ blend, blend - start
        return moved @ moved / 4 - log_expit(odds).sum(), moved / 2 - expit(-odds) @ signed

    return minimize(loss, start, jac=True).x
