"""A small network from a bag of tokens to the expected count of each of many outcomes."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding_bag

from kgcomplete.data.archive import Tree
from kgcomplete.data.arrays import Hashes, Ints, find, hash_texts, mix
from kgcomplete.learn.loop import Plan, train_dense
from kgcomplete.learn.network import Weights, rows_of
from kgcomplete.learn.runtime import Runtime

Matrix = Any
"""A `scipy.sparse.csr_array` of 32-bit floats."""
Tokens = tuple[Ints, Hashes, NDArray[np.float32]]
"""For each token in some bag: the bag's number, the token and its weight."""

_MAX_TOKENS = 20_000
_BATCH = 512
_MOST_KEPT = 500_000


def tokens(kind: str, items: Ints, *parts: NDArray[Any], weights: Any = 1.0) -> Tokens:
    """Tokens of one kind, each told from the others of its kind by `parts`."""
    hashes = mix(np.repeat(hash_texts([kind]), len(items)), *parts)
    return items, hashes, np.broadcast_to(weights, len(items)).astype(np.float32)


def tally(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Matrix:
    """How often each (row, column) occurs."""
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)


@dataclass(frozen=True)
class Bags:
    """Each item's tokens, which may come only once, and how many of each outcome it already has."""

    tokens: Iterable[Tokens]
    counts: Matrix


@dataclass(frozen=True)
class Lesson:
    """Some of the items in `bags`, with the further outcomes that each item turned out to have."""

    bags: Bags
    items: Ints
    targets: Matrix


class RateNet:
    def __init__(self, known: Hashes, outcomes: Ints, weights: Weights, runtime: Runtime) -> None:
        """`known` tokens and `outcomes` are sorted. Others are ignored, and have a rate of zero."""
        self.known, self.outcomes, self.weights, self.runtime = known, outcomes, weights, runtime

    @classmethod
    def fit(
        cls,
        task: str,
        whole: Iterable[Tokens],
        outcomes: Ints,
        lessons: Iterable[Lesson],
        runtime: Runtime,
        *,
        width: int = 64,
        min_count: int = 10,
        min_steps: int = 300,
        epochs: int = 1,
        exclusive: bool = False,
    ) -> "RateNet":
        """Learn from tokens that `whole` has often enough. Exclusive: one outcome for each item."""
        seen, times = np.unique(np.concatenate([t for _, t, _ in whole]), return_counts=True)
        common = np.argsort(-times, kind="stable")[:_MAX_TOKENS]
        weights = Weights()
        net = cls(np.sort(seen[common[times[common] >= min_count]]), outcomes, weights, runtime)
        parts = [
            (
                net.inputs(lesson.bags)[lesson.items],
                lesson.bags.counts[lesson.items][:, outcomes],
                lesson.targets[lesson.items][:, outcomes],
            )
            for lesson in lessons
        ]
        inputs, counts, targets = (sparse.vstack(part, "csr") for part in zip(*parts, strict=True))
        examples = inputs.shape[0]
        weights.add("tokens", runtime, 0.05, len(net.known) + 1, width)
        weights.add_layer("inner", runtime, width, width)
        weights.add("out", runtime, 0.01, len(outcomes), width)
        weights.add("own", runtime, 0, len(outcomes), 3)
        mean = (targets.sum(axis=0) + 0.1) / (examples + 1)
        weights["out bias"] = runtime.tensor(np.log(mean).astype(np.float32)).requires_grad_()

        def loss_of(rows: Ints) -> Tensor:
            logs = net._all(net._hidden(inputs[rows]), counts[rows])
            seen = targets[rows].tocoo()
            at = runtime.tensor(seen.row.astype(np.int64) * len(outcomes) + seen.col)
            expected = logs.logsumexp(1) if exclusive else logs.clamp(max=12).exp()
            hits = logs.flatten().index_select(0, at) @ runtime.tensor(seen.data)
            return (expected.sum() - hits) / len(rows)

        epochs = max(epochs, min(4, min_steps * _BATCH // max(examples, 1)))
        batch = int(np.clip(examples * epochs // min_steps, 32, _BATCH))
        plan = Plan(examples, batch, epochs)
        train_dense(task, list(weights.values()), loss_of, plan, runtime, rate=0.01, decay=0.02)
        weights.freeze()
        return net

    def inputs(self, bags: Bags) -> Matrix:
        """A row of token weights for each item, scaled so that big bags do not swamp the net."""
        parts = []
        for items, hashes, weights in bags.tokens:
            columns = find(self.known, hashes).astype(np.int32)
            parts.append(
                [each[columns >= 0] for each in (items.astype(np.int32), weights, columns)]
            )
        items, weights, columns = map(np.concatenate, zip(*parts, strict=True))
        del parts
        size = bags.counts.shape[0]
        scaled = weights * (1 + np.bincount(items, weights**2, size) / 8)[items] ** -0.5
        return sparse.csr_array(
            (scaled.astype(np.float32), (items, columns)), shape=(size, len(self.known) + 1)
        )

    def read(self, bags: Bags) -> "Rates":
        return Rates(self, self.inputs(bags), bags.counts)

    def _hidden(self, inputs: Matrix) -> Tensor:
        tensor = self.runtime.tensor
        summed = embedding_bag(
            tensor(inputs.indices.astype(np.int64)),
            self.weights["tokens"],
            tensor(inputs.indptr[:-1].astype(np.int64)),
            mode="sum",
            per_sample_weights=tensor(inputs.data),
        )
        return summed + self.weights.layer("inner", summed.relu()).relu()

    def _own(self, outcomes: Ints, counts: NDArray[np.float32]) -> Tensor:
        """How having an outcome already shifts its own log rate."""
        shape = np.stack([counts > 0, counts > 1, np.log(np.maximum(counts, 1))], -1)
        slopes = self.weights.rows("own", self.runtime.tensor(outcomes.astype(np.int64)))
        terms = self.runtime.tensor(shape.astype(np.float32))
        return (3 * slopes * terms).sum(-1) + 0.5 * terms[..., 2]

    def _all(self, hidden: Tensor, counts: Matrix) -> Tensor:
        had = counts.tocoo()
        at = self.runtime.tensor(had.row.astype(np.int64) * len(self.outcomes) + had.col)
        logs = self.weights.layer("out", hidden)
        return logs.flatten().index_add(0, at, self._own(had.col, had.data)).view_as(logs)

    def to_tree(self) -> Tree:
        return {"known": self.known, "outcomes": self.outcomes, "weights": self.weights.to_tree()}

    @classmethod
    def from_tree(cls, tree: Tree, runtime: Runtime) -> "RateNet":
        weights = Weights.from_tree(tree["weights"], runtime)
        return cls(tree["known"], tree["outcomes"], weights, runtime)


@dataclass(frozen=True)
class Rates:
    """A network's view of some items. Rates are logarithms."""

    net: RateNet
    inputs: Matrix
    counts: Matrix

    def __len__(self) -> int:
        return int(self.inputs.shape[0])

    @cached_property
    def _kept(self) -> Tensor:
        return self.net._hidden(self.inputs)

    def _hidden(self, items: Ints) -> Tensor:
        """Of many items, only those that are asked about are worked out."""
        tensor = self.net.runtime.tensor
        if len(self) <= _MOST_KEPT:
            return rows_of(self._kept, tensor(items))
        wanted, at = np.unique(items, return_inverse=True)
        return rows_of(self.net._hidden(self.inputs[wanted]), tensor(at))

    def rows(self, items: slice) -> Tensor:
        """The rate of each of `net.outcomes` for a run of items."""
        return self.net._all(
            self.net._hidden(self.inputs[items]), self.counts[items][:, self.net.outcomes]
        )

    def had(self, items: Ints, outcomes: Ints) -> NDArray[np.float32]:
        items, outcomes = np.broadcast_arrays(items, outcomes)
        if not items.size:
            return np.zeros(items.shape, np.float32)
        return np.asarray(self.counts[items.ravel(), outcomes.ravel()]).reshape(items.shape)

    def at(self, items: Ints, outcomes: Ints) -> Tensor:
        """The rate of one outcome for each row of items."""
        net, tensor = self.net, self.net.runtime.tensor
        columns = find(net.outcomes, outcomes)[:, None]
        known = tensor(np.maximum(columns, 0))
        logs = (self._hidden(items) @ net.weights["out"][known].mT)[..., 0]
        own = net._own(np.maximum(columns, 0), self.had(items, outcomes[:, None]))
        return torch.where(tensor(columns >= 0), logs + net.weights["out bias"][known] + own, -20.0)
