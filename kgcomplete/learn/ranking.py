"""The one evaluator: filtered ranks of true answers under any scorer."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from kgcomplete.data.arrays import Floats
from kgcomplete.data.queries import KnownAnswers, Queries
from kgcomplete.errors import TrainingError
from kgcomplete.learn.runtime import to_numpy
from kgcomplete.progress import Progress, chunks, silent

Scorer = Callable[[Queries], Tensor]
"""Gives a fresh row for each query, with a score for every entity or every predicate."""

_BLOCK = 16


def chunk_size(candidates: int) -> int:
    """How many queries to score at once, within the 32 MB that malloc reuses between calls."""
    return int(np.clip(7_500_000 // max(candidates, 1), 16, 1024))


def filtered_ranks(
    score: Scorer,
    queries: Queries,
    known: KnownAnswers,
    candidates: int,
    task: str = "",
    progress: Progress = silent,
) -> Floats:
    """Rank each true answer among all candidates but the other known ones. Ties share the mean."""
    ranks = np.empty(len(queries))
    for part in chunks(len(queries), chunk_size(candidates), task, progress):
        asked = queries[part]
        scores = to_numpy(checked(score(asked)))
        rows = np.arange(len(asked))
        truth = scores[rows, asked.answers]
        scores[known.of(asked)] = np.nan
        scores[rows, asked.answers] = np.nan
        counts = [
            (np.count_nonzero(row > true), np.count_nonzero(row >= true))
            for row, true in zip(scores, truth, strict=True)
        ]
        ranks[part] = mean_rank(*np.transpose(counts))
    return ranks


def mean_rank(above: NDArray[Any], level_or_above: NDArray[Any]) -> Floats:
    """From counts of the rivals that score more than the answer, and no less."""
    return np.asarray(1 + (above + level_or_above) / 2)


def metrics(ranks: Floats) -> dict[str, float]:
    hits = {f"hits_at_{k}": float(np.mean(ranks <= k)) for k in (1, 3, 10)}
    return {"mrr": float(np.mean(1 / ranks)), **hits}


def checked(scores: Tensor) -> Tensor:
    if scores.numel() and not bool(scores.amax() < torch.inf):
        raise TrainingError("The model gave scores that are not numbers.")
    return scores


def top_k(scores: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """The k best scores of each row and their columns, best first.

    The k best lie in the k blocks with the highest maxima, and maxima cost far less than a sort.
    """
    rows, columns = scores.shape
    blocks = columns // _BLOCK
    if blocks < 3 * k:
        return torch.topk(scores, min(k, columns))
    # A block is every `blocks`-th column, which lets the maxima run along memory.
    maxima = scores[:, : blocks * _BLOCK].view(rows, _BLOCK, blocks).amax(1)
    steps = torch.arange(0, blocks * _BLOCK, blocks, device=scores.device)
    inside = (steps[:, None] + maxima.topk(k, sorted=False).indices[:, None, :]).flatten(1)
    rest = torch.arange(blocks * _BLOCK, columns, device=scores.device).expand(rows, -1)
    shortlist = torch.cat([inside, rest], 1)
    values, at = scores.gather(1, shortlist).topk(k)
    return values, shortlist.gather(1, at)
