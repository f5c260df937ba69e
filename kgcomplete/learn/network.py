"""What every `nn.Module` here shares: seeded starting weights, and storage without pickle."""

from typing import Self

import torch
from torch import Tensor, nn

from kgcomplete.data.archive import Tree
from kgcomplete.learn.runtime import Runtime, to_numpy


class Network(nn.Module):
    """Build one from `parameter` and `Linear`; keep what is not learned in an `nn.Buffer`."""

    def to_tree(self) -> Tree:
        return {name: to_numpy(tensor) for name, tensor in self.state_dict().items()}

    def load_tree(self, tree: Tree) -> Self:
        """Take the weights that `to_tree` gave for a network of this shape, and freeze them."""
        self.load_state_dict({name: torch.as_tensor(array) for name, array in tree.items()})
        return self.requires_grad_(False)


def parameter(runtime: Runtime, name: str, std: float, *shape: int) -> nn.Parameter:
    """Normal weights on the runtime's device, which depend only on its seed and on `name`."""
    return nn.Parameter(runtime.normal(name, std, *shape))


class Linear(nn.Linear):
    """Starts with LeCun's normal weights, or those of another `std`, and a bias of zero."""

    def __init__(
        self, runtime: Runtime, name: str, inputs: int, outputs: int, std: float | None = None
    ) -> None:
        super().__init__(inputs, outputs, device=runtime.device)
        std = inputs**-0.5 if std is None else std
        self.weight = parameter(runtime, name, std, outputs, inputs)
        nn.init.zeros_(self.bias)

    def reset_parameters(self) -> None:
        """Nothing: torch's own would draw from the global generator, which is the caller's."""


def rows_of(table: Tensor, numbers: Tensor) -> Tensor:
    """`table[numbers]`, but faster, and with a gradient that is summed in a fixed order."""
    return table.index_select(0, numbers.flatten()).view(*numbers.shape, table.shape[1])


def dropout(rows: Tensor, share: float, generator: torch.Generator) -> Tensor:
    if not share:
        return rows
    kept = torch.rand(rows.shape, generator=generator, device=rows.device).ge_(share)
    return rows * kept.div_(1 - share)
