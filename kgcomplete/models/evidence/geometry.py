"""Evidence from vectors: the retriever's own, and two more that the graph gives each entity.

An entity's implied vector is what its links predict for it. Its region is a blur of the vectors
around it. Both follow the graph in view, so they also speak for entities that training barely saw.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from kgcomplete.data.arrays import Floats, Ints
from kgcomplete.data.queries import Queries
from kgcomplete.learn.compiled import kernel
from kgcomplete.learn.runtime import in_threads, to_numpy
from kgcomplete.learn.shards import Sharded
from kgcomplete.models.evidence.adjacency import Adjacency, Probes, edges_of
from kgcomplete.models.evidence.lookalikes import CONTEXTS
from kgcomplete.models.evidence.retriever import Retriever
from kgcomplete.progress import chunks

_BLURS = 3
_PART = 4096
_NEAREST = 16
_COMPARED = 5000


class Geometry:
    def __init__(self, retriever: Retriever, graph: Adjacency) -> None:
        self.retriever, self.graph, own = retriever, graph, retriever.entities
        self.tensor, self.workers = retriever.runtime.tensor, own.workers
        inward = retriever.pair_rows(graph.types & 0xFFFFFFFF, graph.types >> 32)
        imply = partial(_imply, graph, to_numpy(retriever.pairs.weights), inward)
        self.implied = _unit(self._spread(imply, own))
        self.directions = _unit(own.like(normalize(own.weights).add_(self.implied.weights)))
        self._directions = to_numpy(self.directions.weights)
        starts = graph.edges[graph.groups]
        damping = (np.diff(starts) + 1).astype(np.float32) ** -0.5
        self.regions = own.like(self.directions.weights - self.directions.mean())
        for _ in range(_BLURS):
            self.regions = self._spread(
                partial(_blur, starts, graph.targets, damping), self.regions
            )
            self.regions.weights.sub_(self.regions.mean())
            _unit(self.regions)

    def _spread(self, add_up: Callable[..., None], table: Sharded) -> Sharded:
        """A sum over each entity's neighbours. Every worker adds those whose rows it holds."""
        workers, rows = self.workers, to_numpy(table.weights)
        own = np.empty_like(rows)
        for block in table.blocks():
            sums = np.zeros((block.stop - block.start, rows.shape[1]), np.float32)

            def work(part: slice, first: int = block.start, sums: Floats = sums) -> None:
                add_up(workers.rank, workers.size, rows, first + part.start, sums[part])

            in_threads(work, chunks(len(sums), _PART))
            kept = workers.merged(sums)[workers.own]
            own[block.start // workers.size :][: len(kept)] = kept
        return table.like(self.tensor(own))

    def features(self, queries: Queries, vectors: Tensor, candidates: Tensor) -> Tensor:
        """The first column is the retriever's score, and the next five are scores like it."""
        retriever, (owners, slots) = self.retriever, queries.context
        owner, context = self.tensor(owners), self.tensor(queries.statements.entities[slots])

        def around(table: Sharded) -> Tensor:
            return normalize(torch.zeros_like(vectors).index_add_(0, owner, table[context]))

        backwards = retriever.vectors(queries, backwards=True)
        from_implied = retriever.vectors(queries, table=self.implied)
        direction, region = around(self.directions), around(self.regions)
        columns = [
            retriever.entities.dots(candidates, vectors, backwards, from_implied),
            self.implied.dots(candidates, vectors, backwards, from_implied, direction, region),
            self.regions.dots(candidates, direction, region, normalize(vectors)),
        ]
        return torch.cat(columns, -1)

    def closeness(self, probes: Probes, candidates: Ints) -> Floats:
        """For each context slot and candidate, the highest and the mean of 1 + cosine.

        First between the candidate and the slot's known answers, then between the slot's entity
        and those whom the candidate answers.
        """
        workers, rows = self.workers, self._directions
        subjects, places = rows, np.append(probes.entities, candidates)
        if workers.size > 1:
            wanted, places = np.unique(places, return_inverse=True)
            subjects = to_numpy(self.directions[self.tensor(wanted)])
        of_slots, of_candidates = np.split(places, [len(probes.entities)])
        found = np.zeros((2, len(probes.entities), candidates.shape[1], 2), np.float32)
        compare = partial(
            _compare,
            *(self.graph, probes, candidates, (workers.rank, workers.size, rows)),
            *(subjects, of_slots, of_candidates.reshape(candidates.shape), found),
        )
        in_threads(lambda part: compare(part.start, part.stop), chunks(len(candidates), 64))
        best, mean = workers.merged(found[0], highest=True), workers.merged(found[1])
        return np.stack([best, mean], -1).reshape(*best.shape[:2], 4)

    def nearest(self, entities: Ints, like: int) -> Ints:
        """The places in `entities` of the two that are closest to another."""
        places = np.arange(0, len(entities), 1 + len(entities) // _COMPARED)
        rows = to_numpy(self.directions[self.tensor(np.append(entities[places], like))])
        return places[np.argsort(-rows[:-1] @ rows[-1], kind="stable")[:2]]


def _unit(table: Sharded) -> Sharded:
    normalize(table.weights, out=table.weights)
    return table


@kernel
def _imply(
    graph: Adjacency,
    pairs: Floats,
    inward: Ints,
    rank: int,
    size: int,
    rows: Floats,
    first: int,
    out: Floats,
) -> None:
    groups, _, edges, targets, _ = graph
    half = rows.shape[1] // 2
    for number in range(len(out)):
        for group in range(groups[first + number], groups[first + number + 1]):
            pair, total = pairs[inward[group]], out[number]
            weight = np.float32(1 / math.sqrt(max(edges[group + 1] - edges[group], 1)))
            for edge in range(edges[group], edges[group + 1]):
                at = _row(targets[edge], rank, size)
                if at < 0:
                    continue
                other = rows[at]
                for axis in range(half):
                    a, b, c, d = other[axis], other[half + axis], pair[axis], pair[half + axis]
                    total[axis] += weight * (a * c - b * d)
                    total[half + axis] += weight * (b * c + a * d)


@kernel
def _blur(
    starts: Ints,
    targets: Ints,
    damping: Floats,
    rank: int,
    size: int,
    rows: Floats,
    first: int,
    out: Floats,
) -> None:
    """Add up each entity's vector and its neighbours', with less weight for hubs."""
    for entity in range(first, first + len(out)):
        for edge in range(starts[entity] - 1, starts[entity + 1]):
            other = entity if edge < starts[entity] else targets[edge]
            at = _row(other, rank, size)
            if at >= 0:
                weight, row, total = damping[other], rows[at], out[entity - first]
                for axis in range(len(total)):
                    total[axis] += weight * row[axis]


@kernel
def _row(entity: int, rank: int, size: int) -> int:
    """Where this worker holds an entity's vector, or -1."""
    if size == 1:
        return entity
    return entity // size if entity % size == rank else -1


@kernel
def _compare(
    graph: Adjacency,
    probes: Probes,
    candidates: Ints,
    shard: tuple[int, int, Floats],
    subjects: Floats,
    of_slots: Ints,
    of_candidates: Ints,
    out: Floats,
    start: int,
    stop: int,
) -> None:
    groups, types, edges, targets, _ = graph
    rank, size, rows = shard
    for query in range(start, stop):
        low = probes.offsets[query]
        for probe in range(low, min(probes.offsets[query + 1], low + CONTEXTS)):
            kind = probes.types[probe]
            reverse = (kind >> 32) | ((kind & 0xFFFFFFFF) << 32)
            answers = edges_of(groups, types, edges, probes.entities[probe], kind)
            for place in range(candidates.shape[1]):
                askers = edges_of(groups, types, edges, candidates[query, place], reverse)
                for side in range(2):
                    first, count = askers if side else answers
                    subject = subjects[of_slots[probe] if side else of_candidates[query, place]]
                    best, total, taken = 0.0, 0.0, min(count, _NEAREST)
                    for number in range(taken):
                        at = _row(targets[first + number * count // taken], rank, size)
                        if at >= 0:
                            cosine, row = np.float32(0), rows[at]
                            for axis in range(len(row)):
                                cosine += subject[axis] * row[axis]
                            best, total = max(best, 1 + float(cosine)), total + 1 + float(cosine)
                    out[0, probe, place, side] = best
                    out[1, probe, place, side] = total / max(taken, 1)
