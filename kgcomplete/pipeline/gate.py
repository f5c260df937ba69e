"""What must hold before a run may replace the queue, compared with the last complete write.

Figures have `relations`, pairs of a name and a size, and `quality`, the rows of the backtest.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from kgcomplete.errors import GateError
from kgcomplete.learn.significance import is_clearly_worse

Figures = dict[str, Any]

# Losses this large suggest a half-finished import, where smaller ones are everyday edits.
_MIN_KEPT_OF_GRAPH, _MIN_KEPT_OF_RELATION = 0.75, 0.5
_MAJOR_SHARE, _MAJOR_SIZE = 0.05, 100  # A smaller relation can halve in the ordinary course.


def figures_of(account: dict[str, Any]) -> Figures | None:
    """The part of a queue's account that later runs are held to."""
    if "relations" not in account:
        return None
    kept = ("kind", "name", "hidden", "mrr")
    tested = (row for row in account["quality"] if row["mrr"] is not None)
    rows = [{name: row[name] for name in kept} for row in tested]
    return {"relations": account["relations"], "quality": rows}


def mean_mrr(rows: list[dict[str, Any]], column: str = "mrr") -> float | None:
    rows = [row for row in rows if row["mrr"] is not None]
    hidden = sum(row["hidden"] for row in rows)
    return sum(row[column] * row["hidden"] for row in rows) / hidden if hidden else None


@dataclass(frozen=True)
class Gate:
    """All passes if there is no `baseline`. A dry run gives `warn`, and is not stopped."""

    baseline: Figures | None
    warn: Callable[[str], None] | None = None

    def check_size(self, relations: list[tuple[str, int]]) -> None:
        then, now = dict(self.baseline["relations"] if self.baseline else []), dict(relations)
        before, after = sum(then.values()), sum(now.values())
        if after < _MIN_KEPT_OF_GRAPH * before:
            return self._stop(f"The graph has shrunk from {before:,} to {after:,} statements.")
        for name, size in then.items():
            left, is_major = now.get(name, 0), size >= max(_MAJOR_SIZE, _MAJOR_SHARE * before)
            if is_major and left < _MIN_KEPT_OF_RELATION * size:
                return self._stop(f"{name!r} has shrunk from {size:,} to {left:,} statements.")
        return None

    def check_quality(self, quality: list[dict[str, Any]]) -> None:
        """On the relations and keys that both backtests tested, weighted alike."""
        now = {(row["kind"], row["name"]): row for row in quality if row["mrr"] is not None}
        rows = self.baseline["quality"] if self.baseline else []
        pairs = [(row, now[key]) for row in rows if (key := (row["kind"], row["name"])) in now]
        weights = [min(old["hidden"], new["hidden"]) for old, new in pairs]
        before, after = (
            mean_mrr([pair[side] | {"hidden": n} for pair, n in zip(pairs, weights, strict=True)])
            for side in (0, 1)
        )
        if before is None or after is None:
            return
        # A reciprocal rank lies between 0 and 1, so its variance is at most Bernoulli's, p(1 - p).
        error = math.sqrt((before * (1 - before) + after * (1 - after)) / sum(weights))
        if is_clearly_worse(after, before, error):
            fall = f"its backtest MRR is {after:.2f}, down from {before:.2f}"
            self._stop(f"The model is clearly worse than the last: {fall}.")

    def _stop(self, reason: str) -> None:
        reason += " Nothing was published. If this is intended, run it once with --accept-change."
        if not self.warn:
            raise GateError(reason)
        self.warn(f"A real run would stop here: {reason}")
