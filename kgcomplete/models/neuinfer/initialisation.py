"""First layers start as L1 distances, since relu(x) + relu(-x) = |x|. Random layers stall."""

from typing import NamedTuple

import torch
from torch import Tensor


class Distance(NamedTuple):
    """A group of units that measures one signed sum of inputs, as in TransE."""

    signs: dict[str, int]
    out: float
    bias: float = 0


DISTANCES = {
    "validity": [Distance({"head": 1, "relation": 1, "tail": -1}, out=-0.7)],
    "compatibility": [
        Distance({"head": 1, "key": 1, "value": -1}, out=-0.55),
        Distance({"tail": 1, "key": 1, "value": -1}, out=-0.55),
        Distance({"head": 1, "relation": 1, "tail": -1}, out=-0.55),
        # The minimum over qualifiers turns these into the spread among them.
        Distance({"key": 1, "value": -1}, out=0.55, bias=2),
    ],
}


def first_layer(
    distances: list[Distance], width: int, units: int
) -> tuple[dict[str, Tensor], Tensor, Tensor]:
    """A block of weights for each input, and each unit's bias and output weight."""
    group, place = torch.arange(units) % len(distances), torch.arange(units) // len(distances)
    axes = torch.eye(width)[place % width] * (1 - 2 * (place // width % 2))[:, None]
    blocks = {
        name: axes * torch.tensor([each.signs.get(name, 0) for each in distances])[group, None]
        for name in sorted({name for each in distances for name in each.signs})
    }
    bias, out = torch.tensor([(each.bias, each.out) for each in distances])[group].T
    return blocks, bias, out
