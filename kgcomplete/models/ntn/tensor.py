"""One relation's network: u . tanh(e1' W[1..k] e2 + V [e1; e2] + b)."""

from typing import NamedTuple

import torch
from torch import Tensor

from kgcomplete.data.roles import HEAD, TAIL


class Slices(NamedTuple):
    """Shapes, for k slices and width d: (k, d, d), (2, k, d), (k) and (k)."""

    w: Tensor
    v: Tensor
    b: Tensor
    u: Tensor

    def open(self, given: Tensor, blank: int) -> tuple[Tensor, Tensor]:
        """With one end given, each slice is affine in the other: its slopes and its offsets."""
        pattern = "bj,kij->bki" if blank == HEAD else "bi,kij->bkj"
        slopes = torch.einsum(pattern, given, self.w) + self.v[blank]
        return slopes, torch.addmm(self.b, given, self.v[TAIL - blank].T)

    def close(self, opened: tuple[Tensor, Tensor], candidates: Tensor) -> Tensor:
        """Candidates are rows that all queries share, or a matrix of rows for each query."""
        slopes, offsets = opened
        inner = (slopes @ candidates.mT).add_(offsets[..., None]).tanh_()
        return (self.u.expand(len(inner), 1, -1) @ inner)[:, 0]

    def score(self, heads: Tensor, tails: Tensor) -> Tensor:
        return self.close(self.open(heads, TAIL), tails[:, None])[:, 0]
