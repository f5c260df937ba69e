"""How weights follow their gradients: Adagrad for rows of a table, and AdamW for layers."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad
from torch.optim.adamw import adamw

from kgcomplete.data.arrays import Floats, Ints
from kgcomplete.learn.runtime import Runtime, to_numpy

_FRESH = 1e-12


class EmbeddingTable:
    """Rows of weights that Adagrad updates only where a batch touches them."""

    def __init__(self, weights: Tensor, pace: Floats | None = None) -> None:
        """`pace` is from an earlier training. Without it, a row's first step is a full one."""
        self.weights = weights
        self._pace = np.full(len(weights), _FRESH, np.float32) if pace is None else pace
        self._squares: Tensor | None = None

    def __getitem__(self, rows: Tensor) -> Tensor:
        return self.weights.index_select(0, rows)

    @property
    def pace(self) -> Floats:
        """Each row's mean sum of squared gradients, which is enough to go on from later."""
        return self._pace if self._squares is None else to_numpy(self._squares.mean(1))

    def rest(self) -> None:
        """Free the memory that only training needs."""
        self._pace, self._squares = self.pace, None

    def to_arrays(self) -> tuple[Floats, Floats]:
        return to_numpy(self.weights), self.pace

    def grow(self, size: int) -> None:
        """Add rows of zeros, at the pace of a row that was seldom met."""
        if missing := size - len(self.weights):
            self.rest()
            self.weights = pad(self.weights, (0, 0, 0, missing))
            self._pace = np.pad(
                self._pace, (0, missing), constant_values=np.quantile(self._pace, 0.25)
            )

    def update(self, rows: Ints, gradients: Tensor, rate: float, runtime: Runtime) -> None:
        if self._squares is None:
            self._squares = runtime.tensor(self._pace)[:, None].repeat(1, self.weights.shape[1])
        unique, inverse = map(runtime.tensor, np.unique(rows.astype(np.int64), return_inverse=True))
        total = gradients.new_zeros(len(unique), gradients.shape[1])
        total.index_add_(0, inverse, gradients)
        squares = self._squares.index_select(0, unique).addcmul_(total, total)
        self._squares[unique] = squares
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
