"""Embeddings that message passing derives from the retriever's, with nothing more to learn.

They follow the graph in view, so they also speak for entities that training barely saw.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from torch import Tensor
from torch.nn.functional import normalize

from kgcomplete.data.arrays import Floats, Ints
from kgcomplete.learn.compiled import kernel
from kgcomplete.learn.runtime import in_threads, to_numpy
from kgcomplete.models.evidence.csr import Adjacency, inverse
from kgcomplete.models.evidence.retriever import Retriever
from kgcomplete.progress import chunks

_HOPS = 3  # More would blur distant parts of the graph together.
_ROWS_A_JOB = 4096  # Small enough to keep the threads evenly busy.
_COMPARED = 5000  # A sample, so that a hub's reason takes no longer than another's.


class DerivedEmbeddings:
    """Three tables of unit vectors, with a row for each entity.

    Attributes:
        aggregated: What its edges predict for it: one layer of CompGCN, with ComplEx's product.
        combined: Halfway between that and its learned embedding.
        smoothed: `combined`, propagated over a few hops as in SGC, and centred.
    """

    def __init__(self, retriever: Retriever, graph: Adjacency) -> None:
        self._tensor, learned = retriever.runtime.tensor, retriever.entities.weights
        relations = to_numpy(retriever.pairs.weights), retriever.pair_rows(inverse(graph.types))
        self.aggregated = _unit(self._propagate(partial(_aggregate, graph, *relations), learned))
        self.combined = _unit(normalize(learned).add_(self.aggregated))
        self.combined_on_cpu = to_numpy(self.combined)
        starts = graph.edges[graph.groups]
        weights = (np.diff(starts) + 1).astype(np.float32) ** -0.5
        smooth = partial(_smooth, starts, graph.targets, weights)
        self.smoothed = self.combined - self.combined.mean(0)
        for _ in range(_HOPS):
            self.smoothed = self._propagate(smooth, self.smoothed)
            _unit(self.smoothed.sub_(self.smoothed.mean(0)))

    def _propagate(self, add_up: Callable[[Floats, int, Floats], None], table: Tensor) -> Tensor:
        rows, sums = to_numpy(table), np.zeros(table.shape, np.float32)
        in_threads(lambda at: add_up(rows, at.start, sums[at]), chunks(len(rows), _ROWS_A_JOB))
        return self._tensor(sums)

    def nearest(self, entities: Ints, like: int) -> Ints:
        """The places in `entities` of the two that are closest to another."""
        rows, step = self.combined_on_cpu, 1 + len(entities) // _COMPARED
        places = np.arange(0, len(entities), step)
        return places[np.argsort(-rows[entities[places]] @ rows[like], kind="stable")[:2]]


def _unit(table: Tensor) -> Tensor:
    return normalize(table, out=table)


@kernel
def _aggregate(
    graph: Adjacency, pairs: Floats, pair_rows: Ints, rows: Floats, first: int, out: Floats
) -> None:
    """Add up each neighbour times its edge type's embedding, by 1 / sqrt(edges of that type)."""
    groups, _, edges, targets, _ = graph
    half = rows.shape[1] // 2
    for number in range(len(out)):
        for group in range(groups[first + number], groups[first + number + 1]):
            weight = np.float32(1 / math.sqrt(max(edges[group + 1] - edges[group], 1)))
            for edge in range(edges[group], edges[group + 1]):
                other, pair = targets[edge], pair_rows[group]
                for axis in range(half):
                    a, b = rows[other, axis], rows[other, half + axis]
                    c, d = pairs[pair, axis], pairs[pair, half + axis]
                    out[number, axis] += weight * (a * c - b * d)
                    out[number, half + axis] += weight * (b * c + a * d)


@kernel
def _smooth(
    starts: Ints, targets: Ints, weights: Floats, rows: Floats, first: int, out: Floats
) -> None:
    """Add up each entity's vector and its neighbours', each by 1 / sqrt(its degree + 1)."""
    for number in range(len(out)):
        entity = first + number
        for edge in range(starts[entity] - 1, starts[entity + 1]):
            other = entity if edge < starts[entity] else targets[edge]
            weight = weights[other]
            for axis in range(rows.shape[1]):
                out[number, axis] += weight * rows[other, axis]
