"""NeuInfer's two towers, validity and compatibility, arranged to score many candidates at once.

A first layer is linear in its inputs, so the blank's share of it is computed once a candidate and
the rest once a query. With one hidden layer, the minimum over qualifiers moves inside the ReLU.
"""

from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from kgcomplete.data.archive import Tree
from kgcomplete.learn.network import Linear, Network, rows_of
from kgcomplete.learn.optimisers import EmbeddingTable
from kgcomplete.learn.runtime import Runtime
from kgcomplete.models.neuinfer import relu_sums
from kgcomplete.models.neuinfer.batch import PREDICATES, TRIPLE
from kgcomplete.models.neuinfer.initialisation import DISTANCES, first_layer
from kgcomplete.progress import chunks

Vectors = dict[str, Tensor]
"""Embeddings, by the name of the input."""

_NOISE = 0.003  # Breaks the symmetry among units that start alike.
_CPU_FLOATS, _GPU_FLOATS = 2**20, 2**28  # Hidden values at once: a CPU's cache, or 1 GB.


class Tower(nn.Module):
    """A fully connected network whose first layer has a block of weights for each input."""

    def __init__(self, name: str, width: int, units: list[int], runtime: Runtime) -> None:
        super().__init__()

        def noisy(part: str, start: Tensor) -> nn.Parameter:
            noise = runtime.normal(f"{name} {part}", _NOISE, *start.shape)
            return nn.Parameter(start.to(runtime.device) + noise)

        blocks, bias, out = first_layer(DISTANCES[name], width, units[0])
        self.name = name
        self.first = nn.ParameterDict({part: noisy(part, each) for part, each in blocks.items()})
        self.bias = noisy("bias", bias)
        self.later = nn.ModuleList()
        for number, (inputs, outputs) in enumerate(pairwise(units), 2):
            layer = Linear(runtime, f"{name} layer {number}", inputs, outputs, _NOISE)
            layer.weight.data[torch.arange(inputs) % outputs, torch.arange(inputs)] += 1
            self.later.append(layer)
        self.out, self.out_bias = noisy("out", out[: units[-1]]), noisy("out bias", torch.zeros(1))

    def project(self, vectors: Vectors) -> Tensor:
        """These inputs' share of the first layer."""
        blocks = torch.cat([self.first[name] for name in vectors], 1)
        return linear(torch.cat(list(vectors.values()), -1), blocks)

    def hidden(self, first: Tensor) -> Tensor:
        return reduce(lambda x, layer: layer(x).relu_(), self.later, first.relu())

    def forward(self, blank: str, given: Vectors, others: Vectors) -> CandidateScorer:
        """Do all the work that does not depend on the blank."""
        triple = {name: vectors for name, vectors in given.items() if name in TRIPLE}
        base = (self.project(triple) + self.bias)[:, None]
        if "key" not in self.first:
            return CandidateScorer(self, blank, base)
        rest = self.project(others)
        if blank in TRIPLE:
            return CandidateScorer(self, blank, base + (rest if self.later else _min_pool(rest)))
        own = self.project({name: given[name] for name in given if name not in TRIPLE})
        caps = _min_pool(self.hidden(base + rest))[:, 0] if rest.shape[1] else None
        return CandidateScorer(self, blank, base + own[:, None], caps)


def _min_pool(rows: Tensor) -> Tensor:
    return rows if rows.shape[1] == 1 else rows.amin(1, keepdim=True)


@dataclass(frozen=True)
class CandidateScorer:
    """A tower that has read some queries. Its methods take candidates' vectors and give logits.

    Attributes:
        bases: For each query and each qualifier that sees the blank: the first layer without it.
        caps: For each query: the least hidden values among the qualifiers that do not see it.
    """

    tower: Tower
    blank: str
    bases: Tensor
    caps: Tensor | None = None

    def _kernel_inputs(self) -> tuple[Tensor, Tensor]:
        bases = _min_pool(self.bases)[:, 0]
        if self.caps is None or self.tower.later:
            return bases, torch.full_like(bases, relu_sums.UNCAPPED)
        return bases, self.caps

    def _finish(self, first: Tensor, rows: slice = slice(None)) -> Tensor:
        """From first layers by query, qualifier and candidate."""
        hidden = _min_pool(self.tower.hidden(first))[:, 0]
        hidden = hidden if self.caps is None else hidden.minimum(self.caps[rows, None])
        return hidden @ self.tower.out + self.tower.out_bias

    def for_picks(self, vectors: Tensor, picks: Tensor) -> Tensor:
        """Each query with the candidates that its row of `picks` names."""
        tower = self.tower
        if self.blank not in tower.first:
            return self._finish(self.bases[:, :, None])
        shares = linear(vectors, tower.first[self.blank])
        if shares.is_cpu and not tower.later:
            sums = relu_sums.for_picks(*self._kernel_inputs(), shares, tower.out, picks)
            return sums + tower.out_bias
        return self._finish(self.bases[:, :, None] + rows_of(shares, picks)[:, None])

    @torch.no_grad()
    def for_all(self, vectors: Tensor, roughly: bool = False) -> Tensor:
        """Each query with every candidate. Roughly, later layers are taken to be linear."""
        tower = self.tower
        if self.blank not in tower.first:
            return self._finish(self.bases[:, :, None])
        shares = linear(vectors, tower.first[self.blank])
        if shares.is_cpu and (roughly or not tower.later):
            later = [layer.get_parameter("weight").data for layer in tower.later]
            out = reduce(torch.matmul, later[::-1], tower.out.data)
            return relu_sums.for_all(*self._kernel_inputs(), shares, out) + tower.out_bias
        room = _CPU_FLOATS if shares.is_cpu else _GPU_FLOATS
        parts = chunks(len(self.bases), max(room // (self.bases.shape[1] * shares.numel()), 1))
        return torch.cat([self._finish(self.bases[at, :, None] + shares, at) for at in parts])


class NeuInferNet(Network):
    """The towers, and two embedding tables that are no parameters, since they have sparse updates.

    `units` has each tower's hidden layer sizes. Logits are `temperature` times the paper's.
    """

    def __init__(
        self,
        tables: list[EmbeddingTable],
        runtime: Runtime,
        units: dict[str, list[int]],
        validity_weight: float,
        temperature: float,
    ) -> None:
        super().__init__()
        self.entities, self.predicates = self.tables = tables
        self.units, self.validity_weight, self.temperature = units, validity_weight, temperature
        width = self.entities.weights.shape[1]
        self.validity = Tower("validity", width, units["validity"], runtime)
        self.compatibility = Tower("compatibility", width, units["compatibility"], runtime)

    def table(self, name: str) -> EmbeddingTable:
        """The embeddings of one of the towers' inputs."""
        return self.predicates if name in PREDICATES else self.entities

    def forward(self, blank: str, given: Vectors, others: Vectors) -> list[CandidateScorer]:
        """Validity, and compatibility if there are qualifiers."""
        qualified = blank not in TRIPLE or others["key"].shape[1] > 0
        towers = [self.validity, self.compatibility] if qualified else [self.validity]
        return [tower(blank, given, others) for tower in towers]

    def log_odds(self, logits: list[Tensor]) -> Tensor:
        """Of the paper's score, a weighted mean of the towers' sigmoids, times the temperature."""
        if len(logits) == 1:
            return logits[0]
        validity, compatibility = (each / self.temperature for each in logits)
        yes = torch.lerp(compatibility.sigmoid(), validity.sigmoid(), self.validity_weight)
        no = torch.lerp((-compatibility).sigmoid(), (-validity).sigmoid(), self.validity_weight)
        return self.temperature * ((yes + 1e-30).log() - (no + 1e-30).log())

    def to_tree(self) -> Tree:
        return {
            "tables": [table.to_tree() for table in self.tables],
            "arguments": [self.units, self.validity_weight, self.temperature],
            "towers": super().to_tree(),
        }

    @classmethod
    def from_tree(cls, tree: Tree, runtime: Runtime) -> Self:
        tables = [EmbeddingTable.from_tree(each, runtime) for each in tree["tables"]]
        return cls(tables, runtime, *tree["arguments"]).load_tree(tree["towers"])
