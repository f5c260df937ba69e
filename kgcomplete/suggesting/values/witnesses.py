"""Witnesses of an amount: each gives an estimate for one node, with its usual error.

A witness is another amount on the node or on a neighbour, or the nodes that share a trait with it.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kgcomplete.data.arrays import Floats, Ints, Mask, among, find, runs
from kgcomplete.suggesting.nodes.index import NONE
from kgcomplete.suggesting.nodes.slots import Slot
from kgcomplete.suggesting.nodes.traits import Sort
from kgcomplete.suggesting.values.embedding import traits_with_words
from kgcomplete.suggesting.values.votes import channels_of

_FAN_OUT, _LEAST_EXAMPLES = 16, 8
_PRIOR_NODES = 2  # How much a trait's own spread is drawn toward that of its channel.
_STRAYS = 0.005  # The share at each end that is clipped, so that a typo moves no mean.
_FINEST = 0.002  # Of the amount's spread. No witness is taken to be more exact.


class Testimony(NamedTuple):
    """For each witness: the index of its node, its estimate and error, and what it is.

    A trait has its number as its `source`. An amount has the node that holds it, and its `value`.
    """

    owners: Ints
    estimates: Floats
    errors: Floats
    channels: Ints
    sources: Ints
    values: Ints


class Line(NamedTuple):
    """How the amount follows from another."""

    slope: float
    offset: float
    error: float
    examples: int


@dataclass
class Witnesses:
    """`targets` has each node's amount, or NaN."""

    slot: Slot
    targets: Floats
    examples: Ints

    def __post_init__(self) -> None:
        self.nodes, known = self.slot.population.nodes, self.targets[self.examples]
        self.spread = float(np.abs(known - np.median(known)).mean())
        every = (each for label in self.nodes.graph.labels.values() for each in label.properties)
        self._keys = [self.nodes.key_numbers[each.key] for each in every if each.sort == "amount"]
        traits = traits_with_words(self.slot.population)
        self.traits = traits.only((traits.keys != self.slot.key) & ~traits.are(Sort.FROM))
        self._channels = channels_of(self.traits)
        owners, channels, _, values = self._amounts(self.examples)
        lines = (
            (channel, self._line(self.nodes.positions(values[at]), known[owners[at]], owners[at]))
            for channel, at in runs(channels)
        )
        self.lines = {channel: line for channel, line in lines if line.error < self.spread}

    def parts(self, channel: int) -> tuple[int, int]:
        """A channel's role, or `NONE` for the node itself, and its key."""
        role, key = divmod(channel, len(self.nodes.graph.keys))
        return role - 1, key

    def _amounts(self, rows: Ints) -> tuple[Ints, Ints, Ints, Ints]:
        """Around some nodes: the index of the node, the channel, the holder and the value."""
        members = self.slot.population.members[rows]
        owners, roles, others = self.nodes.links.all(members, _FAN_OUT)
        owners, others = np.append(owners, np.arange(len(rows))), np.append(others, members)
        roles = np.append(roles, np.full(len(rows), NONE))
        at, keys, values = self.nodes.cells.all(others, 1)
        kept = among(keys, self._keys) & ((keys != self.slot.key) | (roles[at] != NONE))
        kept[kept] = ~np.isnan(self.nodes.positions(values[kept]))
        at, channels = at[kept], (roles[at] + 1) * len(self.nodes.graph.keys) + keys
        return owners[at], channels[kept], others[at], values[kept]

    def _line(self, given: Floats, wanted: Floats, owners: Ints) -> Line:
        """The better of a shift and a least-squares slope, each through the median."""
        if (count := len(np.unique(owners))) < _LEAST_EXAMPLES:
            return Line(0, 0, np.inf, count)
        centred = given - given.mean()
        lines = []
        for slope in (1.0, float(centred @ wanted / (centred @ centred + 1e-12))):
            offset = float(np.median(wanted - slope * given))
            misses = np.abs(wanted - slope * given - offset)
            error = (np.sqrt(misses).mean() ** 2 * count + self.spread) / (count - 2)
            lines.append(Line(slope, offset, error + _FINEST * self.spread, count))
        return min(lines, key=lambda line: line.error)

    def of(self, rows: Ints, hidden: Mask | None) -> tuple[Testimony, Testimony]:
        """From amounts, and from traits. The `hidden` nodes' own amounts are not seen."""
        counts = self._whole if hidden is None else self._counted(hidden)
        return self._by_amounts(rows, hidden), self._by_traits(rows, *counts)

    @cached_property
    def _whole(self) -> tuple[Floats, Floats, Floats]:
        return self._counted(np.zeros(len(self.targets), bool))

    def _by_amounts(self, rows: Ints, hidden: Mask | None) -> Testimony:
        owners, channels, holders, values = self._amounts(rows)
        at = find(np.array(list(self.lines), np.int64), channels)
        kept = at >= 0
        if hidden is not None:
            is_hidden = np.append(hidden, False)[find(self.slot.population.members, holders)]
            kept &= ~is_hidden | (channels % len(self.nodes.graph.keys) != self.slot.key)
        slopes, offsets, errors, _ = np.array([*self.lines.values()]).reshape(-1, 4)[at[kept]].T
        estimates = slopes * self.nodes.positions(values[kept]) + offsets
        return Testimony(owners[kept], estimates, errors, at[kept], holders[kept], values[kept])

    def _counted(self, hidden: Mask) -> tuple[Floats, Floats, Floats]:
        """For each trait: how many nodes show the amount, its mean there, and the usual error."""
        is_known = ~np.isnan(self.targets) & ~hidden
        centre = self.targets[is_known].mean()
        bounds = np.quantile(self.targets[is_known], [_STRAYS, 1 - _STRAYS])
        known = np.where(is_known, self.targets.clip(*bounds) - centre, 0)
        sizes, sums, squares = (
            self.traits.matrix.T @ np.column_stack([is_known, known, known**2])
        ).T
        means, freedom = sums / np.maximum(sizes, 1), np.maximum(sizes - 1, 0)
        spreads = np.sqrt((squares - means * sums).clip(0) / np.maximum(freedom, 1))
        totals = (np.bincount(self._channels, each) for each in (spreads, freedom > 0))
        usual = ((next(totals) + 2 * self.spread) / (next(totals) + 2))[self._channels]
        errors = (spreads * freedom + _PRIOR_NODES * usual) / (freedom + _PRIOR_NODES)
        errors = errors * np.sqrt(1 + 1 / np.maximum(sizes, 1)) + _FINEST * self.spread
        return sizes, means + centre, errors

    def _by_traits(self, rows: Ints, sizes: Floats, means: Floats, errors: Floats) -> Testimony:
        held = self.traits.matrix[rows].tocoo()
        kept = ((sizes > 0) & (errors < self.spread))[held.col]
        owners, traits = held.row[kept], held.col[kept]
        estimates, sorts = means[traits], self.traits.sorts[traits]
        return Testimony(
            owners, estimates, errors[traits], sorts, traits, sizes[traits].astype(int)
        )
