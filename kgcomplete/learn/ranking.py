"""The one evaluator: filtered ranks of true answers under any scorer."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from kgcomplete.data.arrays import Floats, Ints
from kgcomplete.data.queries import KnownAnswers, Queries
from kgcomplete.errors import TrainingError
from kgcomplete.learn.compiled import helper, kernel
from kgcomplete.learn.runtime import in_threads, to_numpy
from kgcomplete.progress import Progress, chunks, silent

Scorer = Callable[[Queries], Tensor]
"""Gives a fresh row for each query, with a score for every entity or every predicate."""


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
    """The k best scores of each row and their columns, best first."""
    k = min(k, scores.shape[1])
    if not (scores.is_cpu and scores.dtype == torch.float32 and 0 < 8 * k <= scores.shape[1]):
        return torch.topk(scores, k)
    bits, heaps = to_numpy(scores.contiguous()).view(np.int32), np.empty((len(scores), k), np.int64)
    lanes, size = math.isqrt(k * bits.shape[1]), max(-(-len(bits) // torch.get_num_threads()), 16)

    def work(part: slice) -> None:
        _best(bits[part], np.empty(lanes, np.int32), heaps[part])
        heaps[part].sort()

    in_threads(work, chunks(len(bits), size))
    columns = torch.from_numpy(~heaps[:, ::-1] & 0xFFFFFFFF)
    return scores.gather(1, columns), columns


@helper
def _ordered(bits: int) -> int:
    """A float's bits as an integer that compares as the float does, infinities included."""
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))  # type: ignore[return-value]


@kernel
def _best(scores: Ints, maxima: Ints, heaps: Ints) -> None:
    """Keep each row's best in a heap, as a score above a complemented column.

    torch looks at every score in turn. Here a row is dealt into lanes, and nearly all of those
    are passed over: if k lanes reach some score, nothing below it is among the k best.
    """
    lanes = len(maxima)
    for row in range(len(scores)):
        heap, own = heaps[row], scores[row]
        heap[:], maxima[:] = -(2**63), -(2**31)
        for start in range(0, len(own), lanes):
            block = own[start : start + lanes]
            for lane in range(len(block)):
                maxima[lane] = max(maxima[lane], _ordered(block[lane]))
        floor = _reached_by(maxima, len(heap))
        for lane in range(lanes):
            if maxima[lane] >= floor:
                for column in range(lane, len(own), lanes):
                    score = np.int64(_ordered(own[column]))
                    if score >= floor:
                        _offer(heap, score << 32 | ~column & 0xFFFFFFFF)  # type: ignore[arg-type]


@helper
def _reached_by(values: Ints, count: int) -> int:
    """A number that at least `count` of the values reach, and if possible few more."""
    low, high, reaching = -(2**31), 2**31, len(values)
    while high - low > 1 and reaching > count + count // 8:
        middle, found = np.int32((low + high) >> 1), np.int32(0)
        for at in range(len(values)):
            found = np.int32(found + (values[at] >= middle))
        if found >= count:
            low, reaching = middle, found  # type: ignore[assignment]
        else:
            high = middle  # type: ignore[assignment]
    return low


@helper
def _offer(heap: Ints, entry: int) -> None:
    """Put the entry in the place of the least, if it is greater."""
    if entry > heap[0]:
        place = 0
        while 2 * place + 1 < len(heap):
            child = 2 * place + 1
            child += child + 1 < len(heap) and heap[child + 1] < heap[child]
            if heap[child] >= entry:
                break
            heap[place], place = heap[child], child
        heap[place] = entry
