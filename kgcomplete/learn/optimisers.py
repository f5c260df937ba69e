"""Optimisers: sparse Adagrad for embeddings, and AdamW for layers."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad
from torch.optim.adamw import adamw

from kgcomplete.data.archive import Tree
from kgcomplete.data.arrays import Floats, Ints
from kgcomplete.learn.runtime import Runtime, to_numpy

_EPSILON = 1e-12  # Keeps a first step finite.
_ADAM: dict[str, Any] = {"fused": True, "amsgrad": False, "maximize": False, "eps": 1e-8}
_ADAM |= {"beta1": 0.9, "beta2": 0.99}  # A short memory, for short runs.


class EmbeddingTable:
    """Embeddings that Adagrad updates only in the rows that a batch touches."""

    def __init__(
        self, weights: Tensor, runtime: Runtime, accumulators: Floats | None = None
    ) -> None:
        """Without `accumulators` from an earlier training, a row's first step is a full one."""
        self.weights, self.runtime = weights, runtime
        if accumulators is None:
            accumulators = np.full(len(weights), _EPSILON, np.float32)
        self._by_row = accumulators
        self._by_weight: Tensor | None = None

    def __getitem__(self, rows: Tensor) -> Tensor:
        return self.weights.index_select(0, rows)

    @property
    def accumulators(self) -> Floats:
        """Adagrad's sums of squared gradients: each row's mean, which is enough to resume from."""
        return self._by_row if self._by_weight is None else to_numpy(self._by_weight.mean(1))

    def rest(self) -> None:
        """Free the memory that only training needs."""
        self._by_row, self._by_weight = self.accumulators, None

    def to_tree(self) -> Tree:
        return {"weights": to_numpy(self.weights), "accumulators": self.accumulators}

    @classmethod
    def from_tree(cls, tree: Tree, runtime: Runtime) -> Self:
        return cls(runtime.tensor(tree["weights"]), runtime, tree["accumulators"])

    def grow(self, size: int) -> None:
        """Add rows of zeros, that learn as fast as a rarely seen row."""
        if missing := size - len(self.weights):
            self.rest()
            self.weights = pad(self.weights, (0, 0, 0, missing))
            rare = np.quantile(self._by_row, 0.25)
            self._by_row = np.pad(self._by_row, (0, missing), constant_values=rare)

    def update(self, rows: Ints, gradients: Tensor, rate: float) -> None:
        runtime = self.runtime
        if self._by_weight is None:
            self._by_weight = runtime.tensor(self._by_row)[:, None].repeat(1, self.weights.shape[1])
        unique, inverse = map(runtime.tensor, np.unique(rows.astype(np.int64), return_inverse=True))
        total = gradients.new_zeros(len(unique), gradients.shape[1])
        total.index_add_(0, inverse, gradients)
        squares = self._by_weight.index_select(0, unique).addcmul_(total, total)
        self._by_weight[unique] = squares
        self.weights.index_add_(0, unique, total.mul_(squares.rsqrt_()).mul_(-rate))


class Adam:
    """The functional form: building an Optimizer imports torch's compiler, which takes seconds."""

    def __init__(self, parameters: Sequence[Tensor]) -> None:
        self.parameters = list(parameters)
        self._states = [
            (weights, torch.zeros_like(weights), torch.zeros_like(weights), weights.new_zeros(()))
            for weights in parameters
        ]

    @torch.no_grad()
    def update(self, gradients: Sequence[Tensor | None], rate: float, decay: float = 0.0) -> None:
        """Weights without a gradient stay as they are."""
        rows = [
            (gradient.contiguous(), *state)
            for gradient, state in zip(gradients, self._states, strict=True)
            if gradient is not None
        ]
        given, weights, means, squares, counts = map(list, zip(*rows, strict=True))
        adamw(weights, given, means, squares, [], counts, lr=rate, weight_decay=decay, **_ADAM)
