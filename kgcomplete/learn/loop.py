"""The one training loop. Every model and every small network runs on it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.optim.adamw import adamw

from kgcomplete.data.arrays import Ints
from kgcomplete.errors import TrainingError
from kgcomplete.learn.runtime import Runtime
from kgcomplete.progress import chunks

Step = Callable[[Ints], Tensor]
"""Learns from the examples with these numbers, and returns their loss."""

_DIVERGED = 1e6


@dataclass(frozen=True)
class Plan:
    examples: int
    batch: int
    epochs: int

    @property
    def steps(self) -> int:
        return self.epochs * math.ceil(self.examples / self.batch)


@dataclass(frozen=True)
class Stopping:
    """Stop once `quality` has not risen by `gain` for `patience` epochs in a row."""

    quality: Callable[[], float]
    patience: int = 1
    gain: float = 0.0


def train(
    task: str, step: Step, plan: Plan, runtime: Runtime, stopping: Stopping | None = None
) -> int:
    """Run `step` over shuffled batches, and return the number of epochs done."""
    rng = runtime.rng(task)
    best, waited, done = -math.inf, 0, 0
    total = plan.epochs * plan.examples
    while done < plan.epochs and plan.examples:
        order = rng.permutation(plan.examples)
        worst = torch.zeros((), device=runtime.device)
        for part in chunks(plan.examples, plan.batch):
            runtime.progress(task, done * plan.examples + part.start, total)
            worst = torch.maximum(worst, step(order[part]).detach().abs())
        if not float(worst) < _DIVERGED:
            raise TrainingError(f"{task} diverged: the loss reached {float(worst):.3g}.")
        done += 1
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
    """Train a small network with AdamW, at a rate that warms up and then falls to zero."""
    means = [torch.zeros_like(weights) for weights in parameters]
    squares = [torch.zeros_like(weights) for weights in parameters]
    counts = [torch.zeros((), device=runtime.device) for _ in parameters]
    done = 0

    def step(examples: Ints) -> Tensor:
        nonlocal done
        loss = loss_of(examples)
        gradients = list(torch.autograd.grad(loss, parameters))
        now = rate * min((done + 1) / (1 + 0.05 * plan.steps), 1 - done / plan.steps)
        done += 1
        # The functional form: building an Optimizer imports torch's compiler, which takes seconds.
        with torch.no_grad():
            adamw(
                *(list(parameters), gradients, means, squares, [], counts),
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.99,
                lr=now,
                weight_decay=decay,
                eps=1e-8,
                maximize=False,
            )
        return loss

    train(task, step, plan, runtime)
