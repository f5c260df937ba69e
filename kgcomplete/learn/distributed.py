"""Workers under `torchrun`. All run the same code on the same graph, and meet in these calls.

With one worker, every call returns what it was given.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Self, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, distributed

from kgcomplete import launch
from kgcomplete.errors import WorkerError

_Array = TypeVar("_Array", bound=NDArray[Any])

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
    rank: int = 0
    size: int = 1

    @classmethod
    def join(cls) -> Self:
        if launch.workers() == 1:
            return cls()
        if not distributed.is_initialized():
            with _in_plain_words():
                distributed.init_process_group("gloo", timeout=_PATIENCE)
        return cls(distributed.get_rank(), distributed.get_world_size())

    @property
    def own(self) -> slice:
        """This worker's share of anything that is dealt out in turn."""
        return slice(self.rank, None, self.size)

    def total(self, part: Tensor, highest: bool = False) -> Tensor:
        """The sum of all workers' tensors, or their maximum, in place."""
        if self.size > 1:
            with _in_plain_words():
                operation = distributed.ReduceOp.MAX if highest else distributed.ReduceOp.SUM
                distributed.all_reduce(part, operation)
        return part

    def merged(self, part: _Array, highest: bool = False) -> _Array:
        """The same for an array."""
        self.total(torch.from_numpy(part), highest)
        return part

    def side_by_side(self, part: Tensor) -> Tensor:
        """All workers' matrices, joined along their columns."""
        if self.size == 1:
            return part
        whole = part.new_zeros(len(part), self.size, part.shape[1])
        whole[:, self.rank] = part
        return self.total(whole).flatten(1)

    def agreed(self, number: float) -> float:
        """The highest of the workers' readings, so that all act alike on it."""
        return number if self.size == 1 else float(self.merged(np.array([number], float), True)[0])

    def require_same(self, numbers: NDArray[Any]) -> None:
        """Processors that round differently would soon have the workers ask different things."""
        if self.size > 1:
            total = float(numbers.sum())
            if self.merged(np.array([total, -total]), highest=True).sum():
                raise WorkerError(
                    "The workers no longer agree. Give them the same kind of processor, the same "
                    "number of threads, the same versions and the same settings."
                )

    def handed_out(self, content: bytes) -> bytes:
        """The leader's bytes, on every worker."""
        received = torch.zeros(int(self.agreed(len(content))), dtype=torch.uint8)
        if self.rank == 0:
            received.numpy()[:] = np.frombuffer(content, np.uint8)
        if self.size > 1 and len(received):
            with _in_plain_words():
                distributed.broadcast(received, 0)
        return received.numpy().tobytes()
