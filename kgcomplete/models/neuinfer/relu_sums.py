"""Weighted sums of capped ReLUs on a CPU, with no tensor of queries by candidates by units.

Each computes, for a query b and a candidate n, the sum over units j of
`weights[j] * min(relu(bases[b, j] + candidates[n, j]), caps[b, j])`.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from kgcomplete.data.arrays import Floats, Ints
from kgcomplete.learn.compiled import kernel
from kgcomplete.learn.runtime import in_threads, to_numpy
from kgcomplete.progress import chunks

type _Inputs = tuple[Floats, Floats, Floats, Floats]
UNCAPPED = 1e20  # Not infinity, which gives NaN when multiplied by a weight of 0.
_BLOCK = 32
"""Candidates that stay in the cache while all queries pass over them."""


@kernel
def _clipped_sums(
    lows: Floats, highs: Floats, values: Floats, first: int, last: int, sums: Floats
) -> None:
    """Two queries by four candidates at a time, so that each load serves several sums."""
    for block in range(first, last, _BLOCK):
        for b in range(0, len(lows), 2):
            for n in range(block, min(block + _BLOCK, last), 4):
                a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = np.float32(0)
                for j in range(values.shape[1]):
                    v0, v1 = values[n, j], values[n + 1, j]
                    v2, v3 = values[n + 2, j], values[n + 3, j]
                    low, high = lows[b, j], highs[b, j]
                    a0 += min(max(v0, low), high)
                    a1 += min(max(v1, low), high)
                    a2 += min(max(v2, low), high)
                    a3 += min(max(v3, low), high)
                    low, high = lows[b + 1, j], highs[b + 1, j]
                    b0 += min(max(v0, low), high)
                    b1 += min(max(v1, low), high)
                    b2 += min(max(v2, low), high)
                    b3 += min(max(v3, low), high)
                sums[b, n], sums[b, n + 1], sums[b, n + 2], sums[b, n + 3] = a0, a1, a2, a3
                row = sums[b + 1]
                row[n], row[n + 1], row[n + 2], row[n + 3] = b0, b1, b2, b3


def for_all(bases: Tensor, caps: Tensor, candidates: Tensor, weights: Tensor) -> Tensor:
    """Every query with every candidate. Has no gradient.

    A capped ReLU of base + candidate is the candidate clipped to a range, plus the base.
    """
    rows, columns = len(bases), len(candidates)
    scaled = bases * -weights
    other = scaled.addcmul(caps, weights)
    lows, highs = (
        to_numpy(_padded(bound(scaled, other), 2)) for bound in (torch.minimum, torch.maximum)
    )
    values = to_numpy(_padded(candidates * weights, 4))
    sums = np.empty((len(lows), len(values)), np.float32)
    blocks = chunks(len(values), 4 * _BLOCK)
    in_threads(lambda at: _clipped_sums(lows, highs, values, at.start, at.stop, sums), blocks)
    return torch.from_numpy(sums)[:rows, :columns] - scaled.sum(1, keepdim=True)


def _padded(rows: Tensor, multiple: int) -> Tensor:
    return pad(rows, (0, 0, 0, -len(rows) % multiple)) if len(rows) % multiple else rows


@kernel
def _forward(
    bases: Floats, caps: Floats, candidates: Floats, weights: Floats, picks: Ints, sums: Floats
) -> None:
    for b in range(len(picks)):
        for k in range(picks.shape[1]):
            row, total = candidates[picks[b, k]], np.float32(0)
            for j in range(len(weights)):
                total += weights[j] * min(max(bases[b, j] + row[j], np.float32(0)), caps[b, j])
            sums[b, k] = total


@kernel
def _backward(inputs: _Inputs, picks: Ints, d_sums: Floats, gradients: _Inputs) -> None:
    bases, caps, candidates, weights = inputs
    d_bases, d_caps, d_candidates, d_weights = gradients
    zero = np.float32(0)
    for b in range(len(picks)):
        base, cap, d_base, d_cap = bases[b], caps[b], d_bases[b], d_caps[b]
        for k in range(picks.shape[1]):
            row, d_row, d_sum = candidates[picks[b, k]], d_candidates[picks[b, k]], d_sums[b, k]
            # Two loops, since the compiler vectorises only those that write to few arrays.
            for j in range(len(weights)):
                total, flow = base[j] + row[j], d_sum * weights[j]
                flow = flow if (total > 0) & (total < cap[j]) else zero
                d_base[j] += flow
                d_row[j] += flow
            for j in range(len(weights)):
                total, flow = base[j] + row[j], d_sum * weights[j]
                d_cap[j] += flow if total >= cap[j] else zero
                d_weights[j] += d_sum * min(max(total, zero), cap[j])


class _ForPicks(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, picks: Tensor, *inputs: Tensor) -> Tensor:
        context.picks = to_numpy(picks.contiguous())
        context.inputs = tuple(to_numpy(each.contiguous()) for each in inputs)
        sums = np.empty(picks.shape, np.float32)
        bases, caps, candidates, weights = context.inputs
        _forward(bases, caps, candidates, weights, context.picks, sums)
        return torch.from_numpy(sums)

    @staticmethod
    def backward(context: Any, *d_sums: Tensor) -> Any:
        gradients: Any = tuple(map(np.zeros_like, context.inputs))
        _backward(context.inputs, context.picks, to_numpy(d_sums[0].contiguous()), gradients)
        return None, *map(torch.from_numpy, gradients)


def for_picks(
    bases: Tensor, caps: Tensor, candidates: Tensor, weights: Tensor, picks: Tensor
) -> Tensor:
    """Each query with the candidates that its row of `picks` names. Has a gradient."""
    return _ForPicks.apply(picks, bases, caps, candidates, weights)  # type: ignore[no-any-return]
