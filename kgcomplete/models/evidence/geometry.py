"""Evidence from vectors: the retriever's own, and two more that the graph gives each entity.

An entity's implied vector is what its links predict for it. Its region is a blur of the vectors
around it. Both follow the graph in view, so they also speak for entities that training barely saw.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from kgcomplete.data.arrays import Floats, Ints
from kgcomplete.data.queries import Queries
from kgcomplete.learn.compiled import kernel
from kgcomplete.learn.network import rows_of
from kgcomplete.learn.runtime import to_numpy
from kgcomplete.models.evidence.adjacency import Adjacency
from kgcomplete.models.evidence.retriever import Retriever

_BLURS = 3


class Geometry:
    def __init__(self, retriever: Retriever, graph: Adjacency) -> None:
        self.retriever, tensor = retriever, retriever.runtime.tensor
        own, pairs = to_numpy(retriever.entities.weights), to_numpy(retriever.pairs.weights)
        inward = retriever.pair_rows(graph.types & 0xFFFFFFFF, graph.types >> 32)
        implied = np.zeros_like(own)
        _imply(graph.groups, graph.edges, graph.targets, own, pairs, inward, implied)
        self.implied = normalize(tensor(implied))
        self.directions = normalize(normalize(retriever.entities.weights) + self.implied)
        self.regions = self.directions - self.directions.mean(0)
        for _ in range(_BLURS):
            blurred = np.zeros_like(own)
            _blur(graph.edges[graph.groups], graph.targets, to_numpy(self.regions), blurred)
            self.regions = normalize(tensor(blurred - blurred.mean(0)))

    def features(self, queries: Queries, vectors: Tensor, candidates: Tensor) -> Tensor:
        """The first column is the retriever's score, and the next five are scores like it."""
        retriever, tensor = self.retriever, self.retriever.runtime.tensor
        owners, slots = queries.context
        owner, context = tensor(owners), tensor(queries.statements.entities[slots])

        def around(table: Tensor) -> Tensor:
            return normalize(torch.zeros_like(vectors).index_add_(0, owner, table[context]))

        def against(table: Tensor, *probes: Tensor) -> Tensor:
            return (torch.stack(probes, 1) @ rows_of(table, candidates).mT).mT

        backwards = retriever.vectors(queries, backwards=True)
        from_implied = retriever.vectors(queries, table=self.implied)
        direction, region = around(self.directions), around(self.regions)
        columns = [
            against(retriever.entities.weights, vectors, backwards, from_implied),
            against(self.implied, vectors, backwards, from_implied, direction, region),
            against(self.regions, direction, region, normalize(vectors)),
        ]
        return torch.cat(columns, -1)


@kernel
def _imply(
    groups: Ints, edges: Ints, targets: Ints, own: Floats, pairs: Floats, inward: Ints, out: Floats
) -> None:
    half = own.shape[1] // 2
    for entity in range(len(out)):
        for group in range(groups[entity], groups[entity + 1]):
            pair, total = pairs[inward[group]], out[entity]
            for edge in range(edges[group], edges[group + 1]):
                other = own[targets[edge]]
                weight = np.float32((edges[group + 1] - edges[group]) ** -0.5)
                for axis in range(half):
                    a, b, c, d = other[axis], other[half + axis], pair[axis], pair[half + axis]
                    total[axis] += weight * (a * c - b * d)
                    total[half + axis] += weight * (b * c + a * d)


@kernel
def _blur(starts: Ints, targets: Ints, vectors: Floats, out: Floats) -> None:
    """Add up each entity's vector and its neighbours', with less weight for hubs."""
    for entity in range(len(out)):
        for edge in range(starts[entity] - 1, starts[entity + 1]):
            other = entity if edge < starts[entity] else targets[edge]
            weight = np.float32((starts[other + 1] - starts[other] + 1) ** -0.5)
            for axis in range(out.shape[1]):
                out[entity, axis] += weight * vectors[other, axis]
