"""Each relation's tensor layer: u . tanh(e1' W[1..k] e2 + V [e1; e2] + b)."""

from typing import NamedTuple, Self

import torch
from torch import Tensor, nn

from kgcomplete.data.roles import HEAD, TAIL
from kgcomplete.learn.network import Network
from kgcomplete.learn.runtime import Runtime


class TensorLayer(NamedTuple):
    """One relation's weights. For k slices and width d: (k, d, d), (2, k, d), (k) and (k)."""

    w: Tensor
    v: Tensor
    b: Tensor
    u: Tensor

    def affine(self, given: Tensor, blank: int) -> tuple[Tensor, Tensor]:
        """With one end given, each slice is affine in the other: its slopes and its offsets."""
        pattern = "bj,kij->bki" if blank == HEAD else "bi,kij->bkj"
        slopes = torch.einsum(pattern, given, self.w) + self.v[blank]
        return slopes, torch.addmm(self.b, given, self.v[TAIL - blank].T)

    def score_candidates(self, affine: tuple[Tensor, Tensor], candidates: Tensor) -> Tensor:
        """Candidates are rows that all queries share, or a matrix of rows for each query."""
        slopes, offsets = affine
        inner = (slopes @ candidates.mT).add_(offsets[..., None]).tanh_()
        return (self.u.expand(len(inner), 1, -1) @ inner)[:, 0]

    def score(self, heads: Tensor, tails: Tensor) -> Tensor:
        return self.score_candidates(self.affine(heads, TAIL), tails[:, None])[:, 0]


class TensorLayers(Network):
    """All relations' layers, stacked. Frozen, since a step trains only one layer's views."""

    def __init__(self, w: Tensor) -> None:
        super().__init__()
        relations, slices, width, _ = w.shape
        self.w = nn.Parameter(w)
        self.v = nn.Parameter(w.new_zeros(relations, 2, slices, width))
        self.b = nn.Parameter(w.new_zeros(relations, slices))
        # Scores start within ±12, however many slices there are.
        self.u = nn.Parameter(w.new_full((relations, slices), 12 / slices))
        self.requires_grad_(False)

    @classmethod
    def untrained(cls, relations: int, slices: int, width: int, runtime: Runtime) -> Self:
        """Slices start near the identity, so that similar entities link. Random ones overfit."""
        w = runtime.normal("slices", 0.002, relations, slices, width, width)
        w.diagonal(dim1=2, dim2=3).add_(0.2)
        return cls(w)

    def __getitem__(self, row: int) -> TensorLayer:
        return TensorLayer(self.w[row], self.v[row], self.b[row], self.u[row])
