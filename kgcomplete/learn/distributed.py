"""Workers under `torchrun`. All run the same code on the whole graph and model.

They save time only in `WorkerGroup.map`, which shares out a list of jobs.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from io import BytesIO
from typing import Self

import numpy as np
import torch
from torch import distributed

from kgcomplete.data.arrays import Ints
from kgcomplete.errors import WorkerError

Arrays = Sequence[np.ndarray]

_PATIENCE = timedelta(hours=24)
"""The others wait while the leader exports. A dead worker shows at once, as a closed socket."""


@contextmanager
def _in_plain_words() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise WorkerError("Another worker stopped or cannot be reached.") from error


@dataclass(frozen=True)
class WorkerGroup:
    """All workers must make the same calls, in the same order."""

    rank: int = 0
    size: int = 1

    @classmethod
    def join(cls) -> Self:
        if not distributed.is_initialized():
            with _in_plain_words():
                distributed.init_process_group("gloo", timeout=_PATIENCE)
        return cls(distributed.get_rank(), distributed.get_world_size())

    def map[Job](
        self, work: Callable[[Job], Arrays], jobs: list[Job], inputs: Ints
    ) -> list[Arrays]:
        """Each worker does its share of the jobs, and gets the results of all, in order.

        `inputs` are what the jobs were made from. Workers that differ in them have drifted apart.
        """
        if self.size == 1:
            return list(map(work, jobs))
        checksum = float(inputs.sum())
        if self.maximum(checksum) != -self.maximum(-checksum):
            raise WorkerError(
                "The workers no longer agree. Give them the same kind of processor, the same "
                "number of threads, the same versions and the same settings."
            )
        files = [BytesIO() for _ in jobs]
        for number in range(self.rank, len(jobs), self.size):
            np.savez(files[number], *work(jobs[number]), allow_pickle=False)
        sent = (self.broadcast(file.getvalue(), at % self.size) for at, file in enumerate(files))
        return [list(np.load(BytesIO(content)).values()) for content in sent]

    def maximum(self, number: float) -> float:
        """The highest of the workers' numbers, so that all act alike on it."""
        if self.size == 1:
            return number
        highest = torch.tensor(number, dtype=torch.float64)
        with _in_plain_words():
            distributed.all_reduce(highest, distributed.ReduceOp.MAX)
        return float(highest)

    def broadcast(self, content: bytes, source: int = 0) -> bytes:
        """One worker's bytes, by default the leader's. The others pass none."""
        received = torch.zeros(int(self.maximum(len(content))), dtype=torch.uint8)
        received.numpy()[: len(content)] = np.frombuffer(content, np.uint8)
        if len(received):
            with _in_plain_words():
                distributed.broadcast(received, source)
        return received.numpy().tobytes()
