"""How weights follow their gradients: Adagrad for rows of a table, and AdamW for layers."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.optim.adamw import adamw

from kgcomplete.data.arrays import Ints
from kgcomplete.learn.runtime import Runtime


class Table:
    """Rows of weights that Adagrad updates only where a batch touches them."""

    def __init__(self, weights: Tensor) -> None:
        self.weights = weights
        self.squares: Tensor | None = None

    def __getitem__(self, rows: Tensor) -> Tensor:
        return self.weights.index_select(0, rows)

    def update(self, rows: Ints, gradients: Tensor, rate: float, runtime: Runtime) -> None:
        if self.squares is None:
            self.squares = torch.full_like(self.weights, 1e-12)
        unique, inverse = map(runtime.tensor, np.unique(rows.astype(np.int64), return_inverse=True))
        total = gradients.new_zeros(len(unique), gradients.shape[1])
        total.index_add_(0, inverse, gradients)
        squares = self.squares.index_select(0, unique).addcmul_(total, total)
        self.squares.index_copy_(0, unique, squares)
        self.weights.index_copy_(
            0, unique, self[unique].addcdiv_(total, squares.sqrt_(), value=-rate)
        )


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
        adamw(
            *(weights, given, means, squares, [], counts),
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.99,
            lr=rate,
            weight_decay=decay,
            eps=1e-8,
            maximize=False,
        )
