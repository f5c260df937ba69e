"""The one training loop. Every model and every small network runs on it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from kgcomplete.data.arrays import Ints, rank_within
from kgcomplete.errors import TrainingError
from kgcomplete.learn.optimisers import Adam
from kgcomplete.learn.runtime import Runtime
from kgcomplete.progress import chunks

Step = Callable[[Ints, float], Tensor]
"""Learns from some examples, given the share of training that has elapsed, and returns their loss,
or another number that grows without bound if training diverges."""

_DIVERGED = 1e6  # Far above any sound loss.
_MIN_STEPS = 100  # No time budget cuts training shorter than this.
_WARM_UP = 0.05  # A share of the steps.


@dataclass(frozen=True)
class Plan:
    examples: int
    batch: int
    epochs: int
    groups: Ints | None = None
    """A number for each example. A batch then holds examples of one group."""

    def batches(self, rng: np.random.Generator) -> list[Ints]:
        order = rng.permutation(self.examples)
        if self.groups is None:
            return [order[part] for part in chunks(self.examples, self.batch)]
        order = order[np.argsort(self.groups[order], kind="stable")]
        starts = np.flatnonzero(rank_within(self.groups[order]) % self.batch == 0)
        batches = np.split(order, starts[1:])
        return [batches[at] for at in rng.permutation(len(batches))]

    @property
    def steps(self) -> int:
        return self.epochs * math.ceil(self.examples / self.batch)


@dataclass(frozen=True)
class Stopping:
    """Early stopping: once `quality` has not risen by `gain` for `patience` epochs in a row."""

    quality: Callable[[], float]
    patience: int = 1
    gain: float = 0.0


def train(
    task: str, step: Step, plan: Plan, runtime: Runtime, stopping: Stopping | None = None
) -> int:
    """Run `step` over shuffled batches until they or the time run out. Returns the epochs begun."""
    rng = runtime.rng(task)
    best, waited, done, steps, elapsed = -math.inf, 0, 0, 0, 0.0
    time_used = runtime.budget.gauge()
    total = plan.epochs * plan.examples
    while done < plan.epochs and plan.examples:
        worst, seen = torch.zeros((), device=runtime.device), done * plan.examples
        for examples in plan.batches(rng):
            elapsed = max(seen / total, min(time_used(), steps / _MIN_STEPS))
            if elapsed >= 1:
                break
            runtime.progress(task, int(elapsed * total), total)
            worst = torch.maximum(worst, step(examples, elapsed).detach().abs())
            seen, steps = seen + len(examples), steps + 1
        if not float(worst) < _DIVERGED:
            raise TrainingError(f"{task} diverged: the loss reached {float(worst):.3g}.")
        done += 1
        if elapsed >= 1:
            break
        if stopping and done < plan.epochs:
            quality = stopping.quality()
            best, waited = (quality, 0) if quality > best + stopping.gain else (best, waited + 1)
            if waited >= stopping.patience:
                break
    runtime.progress(task, total, total)
    return done


def train_dense(
    task: str,
    parameters: Sequence[Tensor],
    loss_of: Callable[[Ints], Tensor],
    plan: Plan,
    runtime: Runtime,
    rate: float,
    decay: float = 0.0,
) -> None:
    """AdamW with weight `decay`, and a linear warm-up and decay of the learning `rate`."""
    adam = Adam(parameters)

    def step(examples: Ints, elapsed: float) -> Tensor:
        loss = loss_of(examples)
        lr = rate * min((elapsed * plan.steps + 1) / (1 + _WARM_UP * plan.steps), 1 - elapsed)
        adam.update(torch.autograd.grad(loss, parameters), lr, decay)
        return loss

    train(task, step, plan, runtime)
