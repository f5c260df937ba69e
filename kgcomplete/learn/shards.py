"""A table with a row for each entity, dealt out among the workers: row i is at worker i % size."""

from tempfile import TemporaryFile
from typing import Self

import numpy as np
import torch
from torch import Tensor

from kgcomplete.data.arrays import Floats, Ints
from kgcomplete.learn.network import rows_of
from kgcomplete.learn.optimisers import EmbeddingTable
from kgcomplete.learn.runtime import Runtime, to_numpy
from kgcomplete.progress import chunks

_BLOCK = 65_536


class Sharded(EmbeddingTable):
    """`weights` has this worker's rows. All workers must make each call, with the same numbers."""

    def __init__(
        self, weights: Tensor, size: int, runtime: Runtime, pace: Floats | None = None
    ) -> None:
        super().__init__(weights, pace)
        self.size, self.runtime, self.workers = size, runtime, runtime.workers

    @classmethod
    def normal(cls, purpose: str, scale: float, size: int, width: int, runtime: Runtime) -> Self:
        """Random rows, the same however many workers hold them."""
        rng, workers = runtime.rng(purpose), runtime.workers
        parts = [
            rng.standard_normal((part.stop - part.start, width), np.float32)[workers.own] * scale
            for part in chunks(size, _BLOCK * workers.size)
        ]
        return cls(runtime.tensor(np.concatenate(parts)), size, runtime)

    def like(self, weights: Tensor) -> "Sharded":
        return Sharded(weights, self.size, self.runtime)

    def blocks(self) -> list[slice]:
        """Runs of all the rows. Each starts at a row of the first worker."""
        return list(chunks(self.size, _BLOCK * self.workers.size))

    def _held(self, rows: Tensor) -> Tensor:
        """These rows, or zeros for those that another worker holds."""
        rank, size = self.workers.rank, self.workers.size
        if size == 1:
            return rows_of(self.weights, rows)
        is_own = rows % size == rank
        return rows_of(self.weights, rows // size * is_own).mul_(is_own[..., None])

    def __getitem__(self, rows: Tensor) -> Tensor:
        return self.workers.total(self._held(rows))

    def dots(self, rows: Tensor, *probes: Tensor) -> Tensor:
        """For each row of entities: their products with that row's vector in each probe."""
        return self.workers.total(torch.stack(probes, 1) @ self._held(rows).mT).mT

    def scores(self, vectors: Tensor) -> Tensor:
        """Each vector's product with every row."""
        own = vectors @ self.weights.T
        if self.workers.size == 1:
            return own
        whole = own.new_zeros(len(own), self.size)
        whole[:, self.workers.own] = own
        return self.workers.total(whole)

    def mean(self) -> Tensor:
        return self.workers.total(self.weights.sum(0)) / self.size

    def update(self, rows: Ints, gradients: Tensor, rate: float, runtime: Runtime) -> None:
        if self.workers.size > 1:
            own = np.flatnonzero(rows % self.workers.size == self.workers.rank)
            rows, gradients = rows[own] // self.workers.size, gradients[runtime.tensor(own)]
        super().update(rows, gradients, rate, runtime)

    def to_arrays(self) -> tuple[Floats, Floats]:
        """The leader passes the rows through a file, since they may not fit in its memory."""
        if self.workers.size == 1:
            return super().to_arrays()
        pace = np.zeros(self.size, np.float32)
        pace[self.workers.own] = self.pace
        with TemporaryFile() as file:
            shape = self.size if self.workers.rank == 0 else 1, self.weights.shape[1]
            whole = np.memmap(file, np.float32, "w+", shape=shape)
        for block in self.blocks():
            rows = to_numpy(self[torch.arange(block.start, block.stop)])
            if self.workers.rank == 0:
                whole[block] = rows
        return whole, self.workers.merged(pace)
