"""Where and how a job runs: its seed, device, workers and time, and who hears of its progress."""

import logging
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from kgcomplete.data.arrays import hash_texts
from kgcomplete.errors import InputError
from kgcomplete.learn.budget import TimeBudget
from kgcomplete.learn.distributed import WorkerGroup
from kgcomplete.progress import Progress, log, silent

_PINNED_BYTES = 2**24  # Pinned memory is scarce, so larger arrays are copied directly.


@dataclass(frozen=True)
class Runtime:
    seed: int = 0
    device: torch.device = field(default_factory=lambda: torch.device("cpu"))
    progress: Progress = silent
    workers: WorkerGroup = field(default_factory=WorkerGroup)
    budget: TimeBudget = field(default_factory=TimeBudget)

    @property
    def is_mixed(self) -> bool:
        """Whether large matrix products run in half precision."""
        return self.device.type == "cuda"

    def product(self, left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
        return (left.half() @ right.half()).float() if self.is_mixed else left @ right

    def rng(self, purpose: str) -> np.random.Generator:
        """Random numbers that depend on the seed and the purpose, and on nothing run before."""
        return np.random.default_rng([self.seed, int(hash_texts([purpose])[0])])

    def generator(self, purpose: str) -> torch.Generator:
        """The same for torch."""
        return torch.Generator(self.device).manual_seed(int(self.rng(purpose).integers(2**62)))

    def tensor(self, array: NDArray[Any]) -> torch.Tensor:
        """A copy to a GPU is queued from pinned memory, so the host does not wait for it."""
        rows = torch.from_numpy(array)
        if self.device.type == "cuda" and array.nbytes < _PINNED_BYTES:
            return rows.contiguous().pin_memory().to(self.device, non_blocking=True)
        return rows.to(self.device)

    def normal(self, purpose: str, scale: float, *shape: int) -> torch.Tensor:
        """Starting weights, the same on every device."""
        return self.tensor(self.rng(purpose).standard_normal(shape, np.float32) * np.float32(scale))


def choose_device(name: str) -> torch.device:
    if name == "cpu":
        return torch.device("cpu")
    is_seen = torch.cuda.is_available()
    problem = _gpu_problem() if is_seen else "torch finds no CUDA GPU"
    if problem and name == "cuda":
        raise InputError(f"The device is set to cuda, but {problem}. Use cpu or auto.")
    if problem and is_seen:
        log("gpu_unusable", f"Using the CPU, because {problem}.", logging.WARNING)
    return torch.device("cpu" if problem else "cuda")


def _gpu_problem() -> str:
    """torch also sees a GPU that is full, or too old for its build. Only running a kernel tells."""
    try:
        with warnings.catch_warnings(action="ignore"):
            probe = torch.ones((8, 8), dtype=torch.half, device="cuda")
            (probe @ probe).sum().item()
    except (RuntimeError, AssertionError) as error:  # A build without CUDA raises the latter.
        said = str(error).strip().partition("\n")[0].rstrip(".")
        return f"torch cannot use the GPU ({said})"
    return ""


def in_threads[In, Out](work: Callable[[In], Out], items: Iterable[In]) -> list[Out]:
    """Run work that releases the GIL on as many threads as torch uses. Results keep their order."""
    if len(items := list(items)) < 2:
        return list(map(work, items))
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        return list(pool.map(work, items))


def to_numpy(tensor: torch.Tensor) -> NDArray[Any]:
    return tensor.detach().cpu().numpy()
