"""What must hold before a run may replace the queue, compared with the last complete write.

Figures have `relations`, pairs of a name and a size, and `quality`, the rows of the backtest.
"""

import math
from typing import Any

from kgcomplete.errors import GateError
from kgcomplete.learn.significance import is_clearly_worse

Figures = dict[str, Any]

_LEAST_KEPT = 0.75
_LEAST_KEPT_OF_ONE, _NOTABLE_SHARE, _NOTABLE = 0.5, 0.05, 100
_ADVICE = "Nothing was published. If this is intended, run it once with --accept-change."


def figures_of(account: dict[str, Any]) -> Figures | None:
    """The part of a queue's account that later runs are held to."""
    if "relations" not in account:
        return None
    kept = ("kind", "name", "hidden", "mrr")
    rows = [
        {name: row[name] for name in kept} for row in account["quality"] if row["mrr"] is not None
    ]
    return {"relations": account["relations"], "quality": rows}


def mean_mrr(rows: list[dict[str, Any]], column: str = "mrr") -> float | None:
    rows = [row for row in rows if row["mrr"] is not None]
    hidden = sum(row["hidden"] for row in rows)
    return sum(row[column] * row["hidden"] for row in rows) / hidden if hidden else None


def require_size(relations: list[tuple[str, int]], baseline: Figures | None) -> None:
    then, now = dict(baseline["relations"] if baseline else []), dict(relations)
    before, after = sum(then.values()), sum(now.values())
    if after < _LEAST_KEPT * before:
        raise GateError(f"The graph has shrunk from {before:,} to {after:,} statements. {_ADVICE}")
    for name, size in then.items():
        left = now.get(name, 0)
        if size >= max(_NOTABLE, _NOTABLE_SHARE * before) and left < _LEAST_KEPT_OF_ONE * size:
            raise GateError(f"{name!r} has shrunk from {size:,} to {left:,} statements. {_ADVICE}")


def require_quality(quality: list[dict[str, Any]], baseline: Figures | None) -> None:
    """On the relations and keys that both backtests tested, weighted alike."""
    now = {(row["kind"], row["name"]): row for row in quality if row["mrr"] is not None}
    rows = baseline["quality"] if baseline else []
    pairs = [(row, now[key]) for row in rows if (key := (row["kind"], row["name"])) in now]
    weights = [min(old["hidden"], new["hidden"]) for old, new in pairs]
    before, after = (
        mean_mrr([pair[side] | {"hidden": n} for pair, n in zip(pairs, weights, strict=True)])
        for side in (0, 1)
    )
    if before is None or after is None:
        return
    # A reciprocal rank lies between 0 and 1, so it varies no more than a coin with its mean.
    error = math.sqrt((before * (1 - before) + after * (1 - after)) / sum(weights))
    if is_clearly_worse(after, before, error):
        raise GateError(
            f"The model is clearly worse than the last: its backtest MRR is {after:.2f}, "
            f"down from {before:.2f}. {_ADVICE}"
        )
