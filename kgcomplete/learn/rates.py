"""Poisson regression by a small network: from a bag of tokens to each outcome's expected count."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding_bag

from kgcomplete.data.archive import Tree
from kgcomplete.data.arrays import Floats, Hashes, Ints, find, hash_texts, mix
from kgcomplete.learn.loop import Plan, train_dense
from kgcomplete.learn.network import Linear, Network, parameter, rows_of
from kgcomplete.learn.runtime import Runtime

Matrix = Any
"""A `scipy.sparse.csr_array` of 32-bit floats."""
Tokens = tuple[Ints, Hashes, Floats]
"""For each token in some bag: the bag's number, the token and its weight."""

_MAX_TOKENS = 20_000  # Each step updates the whole embedding table.
_BATCH = 512  # At most. Smaller ones would spend their time on overhead.
_MOST_KEPT = 500_000  # Hidden vectors: 128 MB at the default width.
_MAX_LOG_RATE = 12  # Keeps exp() finite.
_NEVER = -20.0  # The log rate of an unknown outcome.


def tokens(kind: str, items: Ints, *parts: NDArray[Any], weights: Any = 1.0) -> Tokens:
    """Tokens of one kind, each told from the others of its kind by `parts`."""
    hashes = mix(np.repeat(hash_texts([kind]), len(items)), *parts)
    return items, hashes, np.broadcast_to(weights, len(items)).astype(np.float32)


def tally(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Matrix:
    """How often each (row, column) occurs."""
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)


@dataclass(frozen=True)
class Bags:
    """Each item's tokens, which can be read only once, and how many of each outcome it has now."""

    tokens: Iterable[Tokens]
    counts: Matrix


class TrainingFold(NamedTuple):
    """Training examples: some items of `bags`, and the further outcomes that each gained."""

    bags: Bags
    items: Ints
    targets: Matrix


class RateNet(Network):
    """A sum of token embeddings, one residual layer, and a log rate for each outcome."""

    def __init__(self, known: Hashes, outcomes: Ints, width: int, runtime: Runtime) -> None:
        """`known` tokens and `outcomes` are sorted. Others are ignored, and have a rate of zero."""
        super().__init__()
        self.known, self.outcomes, self.runtime = known, outcomes, runtime
        self.embeddings = parameter(runtime, "tokens", 0.05, len(known) + 1, width)
        self.residual = Linear(runtime, "inner", width, width)
        self.out = Linear(runtime, "out", width, len(outcomes), std=0.01)
        self.count_slopes = parameter(runtime, "count slopes", 0, len(outcomes), 3)

    @classmethod
    def fit(
        cls,
        task: str,
        whole: Iterable[Tokens],
        outcomes: Ints,
        training: Iterable[TrainingFold],
        runtime: Runtime,
        *,
        width: int = 64,
        min_count: int = 10,
        min_steps: int = 300,
        epochs: int = 1,
        exclusive: bool = False,
    ) -> Self:
        """Maximise the Poisson likelihood, or a softmax's if outcomes are `exclusive`.

        A token counts if `whole`, the bags with nothing hidden, has it `min_count` times.
        """
        seen, times = np.unique(np.concatenate([t for _, t, _ in whole]), return_counts=True)
        common = np.argsort(-times, kind="stable")[:_MAX_TOKENS]
        net = cls(np.sort(seen[common[times[common] >= min_count]]), outcomes, width, runtime)
        parts = [
            (net.inputs(bags)[items], bags.counts[items][:, outcomes], targets[items][:, outcomes])
            for bags, items, targets in training
        ]
        inputs, counts, targets = (sparse.vstack(part, "csr") for part in zip(*parts, strict=True))
        examples = inputs.shape[0]
        base_rates = (targets.sum(axis=0) + 0.1) / (examples + 1)
        net.out.bias.data = runtime.tensor(np.log(base_rates).astype(np.float32))

        def loss_of(rows: Ints) -> Tensor:
            logs: Tensor = net(inputs[rows], counts[rows])
            observed = targets[rows].tocoo()
            expected = logs.logsumexp(1) if exclusive else logs.clamp(max=_MAX_LOG_RATE).exp()
            hits = logs.flatten().index_select(0, net._cells(observed))
            return (expected.sum() - hits @ runtime.tensor(observed.data)) / len(rows)

        # With few examples, more epochs and smaller batches make up `min_steps`.
        epochs = max(epochs, min(4, min_steps * _BATCH // max(examples, 1)))
        batch = int(np.clip(examples * epochs // min_steps, 32, _BATCH))
        plan = Plan(examples, batch, epochs)
        train_dense(task, list(net.parameters()), loss_of, plan, runtime, rate=0.01, decay=0.02)
        return net.requires_grad_(False)

    def inputs(self, bags: Bags) -> Matrix:
        """A row of token weights for each item, scaled so that big bags do not swamp the net."""
        parts = []
        for items, hashes, weights in bags.tokens:
            columns = find(self.known, hashes).astype(np.int32)
            own = items.astype(np.int32), weights, columns
            parts.append([each[columns >= 0] for each in own])
        items, weights, columns = map(np.concatenate, zip(*parts, strict=True))
        del parts
        size = bags.counts.shape[0]
        scaled = weights * (1 + np.bincount(items, weights**2, size) / 8)[items] ** -0.5
        shape = size, len(self.known) + 1
        return sparse.csr_array((scaled.astype(np.float32), (items, columns)), shape=shape)

    def read(self, bags: Bags) -> Rates:
        return Rates(self, self.inputs(bags), bags.counts)

    def encode(self, inputs: Matrix) -> Tensor:
        tensor = self.runtime.tensor
        ids, starts = (tensor(x.astype(np.int64)) for x in (inputs.indices, inputs.indptr[:-1]))
        weights = tensor(inputs.data)
        summed = embedding_bag(ids, self.embeddings, starts, mode="sum", per_sample_weights=weights)
        return summed + torch.relu(self.residual(summed.relu()))

    def count_effect(self, columns: Ints, counts: Floats) -> Tensor:
        """How having an outcome already shifts its own log rate. Starts as half the log count."""
        terms = np.stack([counts > 0, counts > 1, np.log(np.maximum(counts, 1))], -1)
        slopes = rows_of(self.count_slopes, self.runtime.tensor(columns.astype(np.int64)))
        basis = self.runtime.tensor(terms.astype(np.float32))
        *_, log_counts = basis.unbind(-1)
        return (3 * slopes * basis).sum(-1) + 0.5 * log_counts

    def forward(self, inputs: Matrix, counts: Matrix) -> Tensor:
        """A log rate for each item and each of `outcomes`."""
        had = counts.tocoo()
        logs: Tensor = self.out(self.encode(inputs))
        effect = self.count_effect(had.col, had.data)
        return logs.flatten().index_add(0, self._cells(had), effect).view_as(logs)

    def _cells(self, entries: sparse.coo_array) -> Tensor:
        """Where the entries lie in a flattened matrix of log rates."""
        return self.runtime.tensor(entries.row.astype(np.int64) * len(self.outcomes) + entries.col)

    def to_tree(self) -> Tree:
        return {"known": self.known, "outcomes": self.outcomes, "weights": super().to_tree()}

    @classmethod
    def from_tree(cls, tree: Tree, runtime: Runtime) -> Self:
        width = tree["weights"]["embeddings"].shape[1]
        return cls(tree["known"], tree["outcomes"], width, runtime).load_tree(tree["weights"])


@dataclass(frozen=True)
class Rates:
    """A network's log rates for some items, computed on demand."""

    net: RateNet
    inputs: Matrix
    counts: Matrix

    def __len__(self) -> int:
        return int(self.inputs.shape[0])

    @cached_property
    def _all_encoded(self) -> Tensor:
        return self.net.encode(self.inputs)

    def _encoded(self, items: Ints) -> Tensor:
        tensor = self.net.runtime.tensor
        if len(self) <= _MOST_KEPT:
            return rows_of(self._all_encoded, tensor(items))
        wanted, at = np.unique(items, return_inverse=True)
        return rows_of(self.net.encode(self.inputs[wanted]), tensor(at))

    def rows(self, items: slice) -> Tensor:
        """The log rate of each of `net.outcomes` for a run of items."""
        return self.net.forward(self.inputs[items], self.counts[items][:, self.net.outcomes])

    def had(self, items: Ints, outcomes: Ints) -> Floats:
        """How many of each outcome each item has now."""
        items, outcomes = np.broadcast_arrays(items, outcomes)
        if not items.size:
            return np.zeros(items.shape, np.float32)
        return np.asarray(self.counts[items.ravel(), outcomes.ravel()]).reshape(items.shape)

    def at(self, items: Ints, outcomes: Ints) -> Tensor:
        """The log rate of one outcome for each row of items."""
        net, tensor = self.net, self.net.runtime.tensor
        columns = find(net.outcomes, outcomes)[:, None]
        known = tensor(np.maximum(columns, 0))
        logs = (self._encoded(items) @ net.out.weight[known].mT)[..., 0] + net.out.bias[known]
        effect = net.count_effect(np.maximum(columns, 0), self.had(items, outcomes[:, None]))
        return torch.where(tensor(columns >= 0), logs + effect, _NEVER)
