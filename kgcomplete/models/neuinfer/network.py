"""NeuInfer's two networks, arranged to score many candidates for one blank.

A first layer is linear in its inputs, so the blank's share of it is computed once a candidate and
the rest once a query. With one hidden layer, the minimum over qualifiers moves inside the ReLU.
"""

from dataclasses import dataclass
from functools import reduce

import torch
from torch import Tensor
from torch.nn.functional import linear

from kgcomplete.learn.network import Weights, rows_of
from kgcomplete.models.neuinfer import relu_sums
from kgcomplete.models.neuinfer.layout import TRIPLE
from kgcomplete.progress import chunks

VALIDITY, COMPATIBILITY = "validity", "compatibility"
_ELEMENTS = 2**20


@dataclass(frozen=True)
class Tower:
    """One of the two networks: a first layer with a block for each input, and perhaps more."""

    name: str
    weights: Weights

    def __getitem__(self, part: str) -> Tensor:
        return self.weights[f"{self.name} {part}"]

    @property
    def later(self) -> list[str]:
        """The hidden layers after the first."""
        prefix = f"{self.name} layer"
        return [name for name in self.weights if name.startswith(prefix) and name[-1].isdigit()]

    def project(self, vectors: dict[str, Tensor]) -> Tensor:
        blocks = torch.cat([self[name] for name in vectors], 1)
        return linear(torch.cat(list(vectors.values()), -1), blocks)

    def hidden(self, first: Tensor) -> Tensor:
        return reduce(lambda x, name: self.weights.layer(name, x).relu_(), self.later, first.relu())

    def open(self, blank: str, given: dict[str, Tensor], others: dict[str, Tensor]) -> "Opened":
        """Do all the work that does not depend on the blank."""
        triple = {name: vectors for name, vectors in given.items() if name in TRIPLE}
        base = (self.project(triple) + self["bias"])[:, None]
        if self.name == VALIDITY:
            return Opened(self, blank, base, None)
        rest = self.project(others)
        if blank in TRIPLE:
            return Opened(self, blank, base + (rest if self.later else _least(rest)), None)
        own = self.project({name: given[name] for name in given if name not in TRIPLE})
        caps = _least(self.hidden(base + rest))[:, 0] if rest.shape[1] else None
        return Opened(self, blank, base + own[:, None], caps)


def _least(rows: Tensor) -> Tensor:
    return rows if rows.shape[1] == 1 else rows.amin(1, keepdim=True)


@dataclass(frozen=True)
class Opened:
    """A network that waits for the blank. Its methods take candidates' vectors and give logits.

    Attributes:
        bases: For each query and each qualifier that sees the blank: the first layer without it.
        caps: For each query: the least hidden values among the qualifiers that do not see it.
    """

    tower: Tower
    blank: str
    bases: Tensor
    caps: Tensor | None

    @property
    def _is_constant(self) -> bool:
        return self.tower.name == VALIDITY and self.blank not in TRIPLE

    @property
    def _is_fused(self) -> bool:
        return self.bases.is_cpu and not self.tower.later

    def _fused_inputs(self) -> tuple[Tensor, Tensor]:
        bases = _least(self.bases)[:, 0]
        if self.caps is None or self.tower.later:
            return bases, torch.full_like(bases, relu_sums.UNCAPPED)
        return bases, self.caps

    def _finish(self, first: Tensor, rows: slice = slice(None)) -> Tensor:
        """From first layers by query, qualifier and candidate."""
        hidden = _least(self.tower.hidden(first))[:, 0]
        hidden = hidden if self.caps is None else hidden.minimum(self.caps[rows, None])
        return hidden @ self.tower["out"] + self.tower["out bias"]

    def for_picks(self, vectors: Tensor, picks: Tensor) -> Tensor:
        """Each query with the candidates that its row of `picks` names."""
        tower = self.tower
        if self._is_constant:
            return self._finish(self.bases[:, :, None])
        shares = linear(vectors, tower[self.blank])
        if self._is_fused:
            sums = relu_sums.for_picks(*self._fused_inputs(), shares, tower["out"], picks)
            return sums + tower["out bias"]
        return self._finish(self.bases[:, :, None] + rows_of(shares, picks)[:, None])

    @torch.no_grad()
    def for_all(self, vectors: Tensor, roughly: bool = False) -> Tensor:
        """Each query with every candidate. Roughly, later layers are taken to be linear."""
        tower = self.tower
        if self._is_constant:
            return self._finish(self.bases[:, :, None])
        shares = linear(vectors, tower[self.blank])
        if self._is_fused or (roughly and shares.is_cpu):
            out = reduce(lambda x, name: x @ tower.weights[name], tower.later[::-1], tower["out"])
            return relu_sums.for_all(*self._fused_inputs(), shares, out) + tower["out bias"]
        room = _ELEMENTS if shares.is_cpu else 256 * _ELEMENTS
        parts = chunks(len(self.bases), max(room // (self.bases.shape[1] * shares.numel()), 1))
        return torch.cat([self._finish(self.bases[at, :, None] + shares, at) for at in parts])


def open_towers(
    weights: Weights, blank: str, given: dict[str, Tensor], others: dict[str, Tensor]
) -> list[Opened]:
    """Validity, and compatibility if there are qualifiers."""
    qualified = blank not in TRIPLE or others["key"].shape[1] > 0
    names = (VALIDITY, COMPATIBILITY)[: 1 + qualified]
    return [Tower(name, weights).open(blank, given, others) for name in names]


def log_odds(logits: list[Tensor], validity_weight: float, temperature: float) -> Tensor:
    """The log odds of the paper's score, times the temperature.

    The networks' own outputs are `logits / temperature`: only their scale differs in storage.
    """
    if len(logits) == 1:
        return logits[0]
    validity, compatibility = (each / temperature for each in logits)
    yes = torch.lerp(compatibility.sigmoid(), validity.sigmoid(), validity_weight)
    no = torch.lerp((-compatibility).sigmoid(), (-validity).sigmoid(), validity_weight)
    return temperature * ((yes + 1e-30).log() - (no + 1e-30).log())
