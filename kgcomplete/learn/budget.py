"""A time budget, handed down in shares. What one stage leaves over goes to those after it."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from kgcomplete.learn.distributed import WorkerGroup


class TimeBudget:
    def __init__(self, seconds: float | None = None, workers: WorkerGroup | None = None) -> None:
        """With no budget the time is never read, so it cannot sway a result."""
        self._end = math.inf if seconds is None else time.monotonic() + seconds
        self.workers = workers or WorkerGroup()

    @property
    def is_limited(self) -> bool:
        return self._end < math.inf

    @property
    def left(self) -> float:
        """The seconds left to the present stage."""
        if not self.is_limited:
            return math.inf
        return -self.workers.maximum(min(time.monotonic() - self._end, 0))

    @contextmanager
    def share(self, share: float) -> Iterator[None]:
        """Give a stage this share of the time that is left."""
        outer = self._end
        if self.is_limited:
            self._end = time.monotonic() + share * self.left
        try:
            yield
        finally:
            self._end = outer

    def gauge(self) -> Callable[[], float]:
        """Tells what share has since passed of the time that is left now."""
        whole = self.left
        return lambda: 1 - self.left / (whole + 1e-9) if self.is_limited else 0.0

    def affordable(self, most: int, a_second: float, least: int) -> int:
        """How many items of work to plan, at this rate."""
        return int(min(most, max(self.left * a_second, least)))
