"""How the layers start: as L1 distances, since relu(x) + relu(-x) = |x|. Random layers stall."""

from itertools import pairwise

import torch
from torch import Tensor

from kgcomplete.learn.network import Weights
from kgcomplete.learn.runtime import Runtime
from kgcomplete.models.neuinfer.layout import INPUTS, TRIPLE
from kgcomplete.models.neuinfer.network import COMPATIBILITY, VALIDITY

_NOISE = 0.003
_Group = tuple[dict[str, int], float, float]
"""Units that measure one signed sum of inputs: the signs, the bias and the output weight."""
_GROUPS: dict[str, list[_Group]] = {
    VALIDITY: [({"head": 1, "relation": 1, "tail": -1}, 0, -0.7)],
    COMPATIBILITY: [
        ({"head": 1, "key": 1, "value": -1}, 0, -0.55),
        ({"tail": 1, "key": 1, "value": -1}, 0, -0.55),
        ({"head": 1, "relation": 1, "tail": -1}, 0, -0.55),
        # The minimum over qualifiers turns these into the spread among them.
        ({"key": 1, "value": -1}, 2, 0.55),
    ],
}


def layers(width: int, sizes: dict[str, list[int]], runtime: Runtime) -> Weights:
    """`sizes` has the units of each hidden layer of each network."""
    weights = Weights()
    for name, units in sizes.items():
        for part, start in _tower(name, width, units).items():
            noise = runtime.normal(f"{name} {part}", _NOISE, *start.shape)
            weights[f"{name} {part}"] = (start.to(runtime.device) + noise).requires_grad_()
    return weights


def _tower(name: str, width: int, units: list[int]) -> dict[str, Tensor]:
    groups, numbers = _GROUPS[name], torch.arange(units[0])
    group, place = numbers % len(groups), numbers // len(groups)
    axes = torch.eye(width)[place % width] * (1 - 2 * (place // width % 2))[:, None]
    parts = {
        block: axes * torch.tensor([signs.get(block, 0) for signs, _, _ in groups])[group, None]
        for block in (TRIPLE if name == VALIDITY else INPUTS)
    }
    parts["bias"], out = torch.tensor([numbers for _, *numbers in groups])[group].T
    for layer, (inputs, outputs) in enumerate(pairwise(units), 2):
        parts[f"layer {layer}"] = torch.eye(outputs)[torch.arange(inputs) % outputs].T.contiguous()
        parts[f"layer {layer} bias"] = torch.zeros(outputs)
    return parts | {"out": out[: units[-1]], "out bias": torch.zeros(1)}
