"""An ensemble of small networks that gives the log odds of a yes from a row of features.

Gradient-boosted trees in its place found no more, were no better calibrated, and took longer.
"""

from typing import Self

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from kgcomplete.data.archive import Tree
from kgcomplete.data.arrays import Floats, Hashes, Ints, Mask
from kgcomplete.learn.loop import Plan, train_dense
from kgcomplete.learn.network import Linear, Network, parameter, rows_of
from kgcomplete.learn.runtime import Runtime, to_numpy
from kgcomplete.progress import chunks

GUESS = 0
"""The column of the features that holds a rough guess at the log odds."""
_FOLDS, _WIDTH, _STEPS = 4, 24, 600  # Small, since a backtest may have only a few dozen hits.
_SHIFT, _NEWTON_STEPS = 0.5, 8  # The prior's deviation for a group's log odds, and enough to fit.


class Classifier(Network):
    """A network for each fold of a cross-validation, side by side. Each corrects the guess."""

    def __init__(self, n_groups: int, n_features: int, runtime: Runtime) -> None:
        super().__init__()
        self.runtime = runtime
        self.mean: Tensor = nn.Buffer(torch.zeros(n_features, device=runtime.device))
        self.deviation: Tensor = nn.Buffer(torch.ones_like(self.mean))
        self.hidden = Linear(runtime, "first", n_features, _FOLDS * _WIDTH)
        self.groups = parameter(runtime, "group", 0, n_groups, _FOLDS * _WIDTH)
        self.out = parameter(runtime, "out", 0.02, _FOLDS * _WIDTH)
        self.slope = nn.Parameter(self.out.new_ones(_FOLDS))
        self.bias = nn.Parameter(self.out.new_zeros(_FOLDS))
        self.shifts: Tensor = nn.Buffer(self.out.new_zeros(n_groups))
        self.high_chance: Tensor = nn.Buffer(self.out.new_ones(()))
        self.stacking: Tensor = nn.Buffer(runtime.tensor(_NETWORKS_ALONE.astype(np.float32)))

    def forward(self, features: Floats, groups: Ints) -> Tensor:
        rows = self.runtime.tensor(features)
        inputs = ((rows - self.mean) / self.deviation).clamp(-8, 8)
        shifts = rows_of(self.groups, self.runtime.tensor(groups.astype(np.int64)))
        hidden = torch.relu(self.hidden(inputs) + shifts) * self.out
        corrections = hidden.view(-1, _FOLDS, _WIDTH).sum(-1)
        return corrections + rows[:, GUESS, None] * self.slope + self.bias

    def _by_fold(self, features: Floats, groups: Ints) -> Floats:
        parts = [to_numpy(self(features[at], groups[at])) for at in chunks(len(groups), 16_384)]
        return np.concatenate([np.zeros((0, _FOLDS), np.float32), *parts])

    def log_odds(self, features: Floats, groups: Ints) -> Floats:
        terms = _terms(self._by_fold(features, groups).mean(1), features)
        return self._adjusted(terms @ to_numpy(self.stacking), groups)

    def _adjusted(self, odds: Floats, groups: Ints) -> Floats:
        return np.asarray(odds + to_numpy(self.shifts)[groups] * self._prominence(odds))

    def _prominence(self, odds: Floats) -> Floats:
        """1 for the likeliest rows. A group's many hopeless ones say nothing about those."""
        return np.asarray(np.minimum(expit(odds) / float(self.high_chance), 1))

    def adjust_groups(self, odds: Floats, groups: Ints, labels: Mask) -> Floats:
        """Shift each group's likeliest rows to fit its labels. The odds are out-of-fold ones."""
        self.high_chance.fill_(float(np.quantile(expit(odds[labels]), 0.9)))
        weights, shifts = self._prominence(odds), np.zeros(len(self.shifts))
        for _ in range(_NEWTON_STEPS):
            chances = expit(odds + shifts[groups] * weights)
            slope = np.bincount(groups, (labels - chances) * weights, len(shifts))
            bend = np.bincount(groups, chances * (1 - chances) * weights**2, len(shifts))
            shifts += (slope - shifts / _SHIFT**2) / (bend + 1 / _SHIFT**2)
        self.shifts = self.runtime.tensor(shifts.astype(np.float32))
        return self._adjusted(odds, groups)

    @classmethod
    def fit(
        cls,
        task: str,
        features: Floats,
        groups: Ints,
        size: int,
        labels: Mask,
        runtime: Runtime,
        questions: Hashes | None = None,
    ) -> tuple[Self, Floats]:
        """For `size` groups. Also returns each row's log odds from the fold that never saw it.

        Rows that answer one of the `questions` give each other away, so they share a fold.
        """
        count, tensor = len(labels), runtime.tensor
        net = cls(size, features.shape[1], runtime)
        net.mean, net.deviation = tensor(features.mean(0)), tensor(features.std(0) + 0.1)
        # The bias starts where the guesses add up to the number of positives.
        shifts = np.linspace(-10, 10, 81)
        expected = expit(features[:: 1 + count // 5000, GUESS] + shifts[:, None]).mean(1)
        nn.init.constant_(net.bias, shifts[np.abs(expected - labels.mean()).argmin()])
        folds = runtime.rng(task).integers(_FOLDS, size=count)
        if questions is not None:
            folds = folds[np.unique(questions, return_inverse=True)[1]]
        sees = tensor(folds[:, None] != np.arange(_FOLDS))

        def loss_of(rows: Ints) -> Tensor:
            odds = net(features[rows], groups[rows])
            losses = -logsigmoid(torch.where(tensor(labels[rows, None]), odds, -odds))
            return (losses * sees[tensor(rows)]).mean()

        batch = int(np.clip(count // 50, 16, 512))
        plan = Plan(count, batch, int(np.clip(_STEPS * batch // count, 2, 6)))
        train_dense(task, list(net.parameters()), loss_of, plan, runtime, rate=0.005, decay=0.5)
        net.requires_grad_(False)
        terms = _terms(net._by_fold(features, groups)[np.arange(count), folds], features)
        stacking = _stack(terms, labels)
        net.stacking = tensor(stacking.astype(np.float32))
        return net, terms @ stacking

    @classmethod
    def from_tree(cls, tree: Tree, runtime: Runtime) -> Self:
        return cls(len(tree["groups"]), len(tree["mean"]), runtime).load_tree(tree)


_NETWORKS_ALONE = np.array([1.0, 0, 0, 0])  # Weights for the `_terms`: the ridge's centre.


def _terms(odds: Floats, features: Floats) -> Floats:
    guess = features[:, GUESS]
    return np.column_stack([odds, guess, expit(guess), np.ones(len(odds))])


def _stack(terms: Floats, labels: Mask) -> Floats:
    """Stacking: a ridge logistic regression weighs the out-of-fold odds against the guess."""
    signed = terms * np.where(labels, 1, -1)[:, None]

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds, moved = signed @ weights, weights - _NETWORKS_ALONE
        return moved @ moved / 4 - log_expit(odds).sum(), moved / 2 - expit(-odds) @ signed

    return minimize(loss, _NETWORKS_ALONE, jac=True).x
