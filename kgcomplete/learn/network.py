"""The weights of a small network, as a dict of tensors that is easy to start, save and load."""

import torch
from torch import Tensor
from torch.nn.functional import linear

from kgcomplete.data.archive import Tree
from kgcomplete.learn.runtime import Runtime, to_numpy


def rows_of(table: Tensor, numbers: Tensor) -> Tensor:
    """`table[numbers]`, but faster, and with a gradient that is summed in a fixed order."""
    return table.index_select(0, numbers.flatten()).view(*numbers.shape, table.shape[1])


def dropout(rows: Tensor, share: float, generator: torch.Generator) -> Tensor:
    if not share:
        return rows
    kept = torch.rand(rows.shape, generator=generator, device=rows.device).ge_(share)
    return rows * kept.div_(1 - share)


class Weights(dict[str, Tensor]):
    def add(self, name: str, runtime: Runtime, scale: float, *shape: int) -> None:
        self[name] = runtime.normal(name, scale, *shape).requires_grad_()

    def add_layer(self, name: str, runtime: Runtime, inputs: int, outputs: int) -> None:
        self.add(name, runtime, inputs**-0.5, outputs, inputs)
        self.add(f"{name} bias", runtime, 0, outputs)

    def layer(self, name: str, inputs: Tensor) -> Tensor:
        return linear(inputs, self[name], self[f"{name} bias"])

    def rows(self, name: str, numbers: Tensor) -> Tensor:
        return rows_of(self[name], numbers)

    def freeze(self) -> None:
        for weights in self.values():
            weights.requires_grad_(False)

    def to_tree(self) -> Tree:
        return {name: to_numpy(weights) for name, weights in self.items()}

    @classmethod
    def from_tree(cls, tree: Tree, runtime: Runtime) -> "Weights":
        return cls({name: torch.as_tensor(tree[name], device=runtime.device) for name in tree})
