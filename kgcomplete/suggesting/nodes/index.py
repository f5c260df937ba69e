"""The node graph, indexed. Of nodes that `SAME_AS` joins, one has all their links and values."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgcomplete.data.arrays import Floats, Ints, Mask, mix, offsets_of, run_starts, runs, spread
from kgcomplete.data.magnitudes import magnitude
from kgcomplete.data.node_graph import NodeGraph, NodeProperty
from kgcomplete.data.roles import HEAD, TAIL, role_of
from kgcomplete.suggesting.gaps.holders import NO_LABEL, main_labels

NONE = -1
"""In place of a node, a role, a key or a value."""
_HUGE = 1e30  # A larger number stands for infinity, and its square would overflow.


@dataclass(frozen=True)
class Held:
    """What each node holds: node n has the rows from `offsets[n]` up to the next.

    A row has a role and a neighbour, or a key and a value. They are in order of role or key.
    """

    offsets: Ints
    predicates: Ints
    entities: Ints

    @classmethod
    def of(cls, nodes: Ints, predicates: Ints, entities: Ints, size: int) -> Held:
        first = np.unique(mix(nodes, predicates, entities), return_index=True)[1]
        first.sort()
        order = first[
            np.argsort(nodes[first].astype(np.int64) << 32 | predicates[first], -1, "stable")
        ]
        offsets = offsets_of(np.bincount(nodes[order], minlength=size))
        return cls(offsets, predicates[order], entities[order])

    @cached_property
    def _places(self) -> Ints:
        sizes = np.diff(self.offsets)
        return np.asarray(np.repeat(np.arange(len(sizes)), sizes) << 32 | self.predicates)

    @cached_property
    def turns(self) -> Ints:
        """For each row, how many of its node's come before it under the same role or key."""
        rows = np.arange(len(self.predicates), dtype=np.int32)
        return np.asarray(rows - np.maximum.accumulate(rows * run_starts(self._places)))

    def all(self, nodes: Ints, most: int | None = None) -> tuple[Ints, Ints, Ints]:
        """For each row of some nodes: the node's index among them, its predicate and its entity.

        With `most`, a node gives only so many under each predicate.
        """
        owners, rows = spread(self.offsets[nodes], self.offsets[nodes + 1] - self.offsets[nodes])
        if most is not None:
            owners, rows = owners[kept := self.turns[rows] < most], rows[kept]
        return owners, self.predicates[rows], self.entities[rows]

    def under(self, predicate: int, nodes: Ints, most: int = 2**31) -> tuple[Ints, Ints]:
        """The same under one role or key: each row's node among them, and its entity."""
        wanted = nodes.astype(np.int64) << 32 | predicate
        starts, stops = (self._places.searchsorted(wanted, side) for side in ("left", "right"))
        owners, rows = spread(starts, np.minimum(stops - starts, most))
        return owners, self.entities[rows]

    def first(self, predicate: int, nodes: Ints) -> Ints:
        found = np.full(len(nodes), NONE)
        owners, entities = self.under(predicate, nodes, 1)
        found[owners] = entities
        return found


@dataclass(frozen=True, eq=False)
class Population:
    """Nodes that are compared with each other, by their sorted numbers."""

    nodes: Nodes
    label: str
    members: Ints

    def __len__(self) -> int:
        return len(self.members)

    @property
    def noun(self) -> str:
        return f"{self.label} node" if self.label else "node"

    @cached_property
    def names(self) -> list[str]:
        """Its label, and then any other that all of its nodes have."""
        vocabulary = self.nodes.vocabulary
        sets = (
            vocabulary.label_sets[at] for at in np.unique(vocabulary.label_set_of[self.members])
        )
        return [self.label, *sorted(set.intersection(*map(set, sets)) - {self.label})]

    @cached_property
    def keys(self) -> list[str]:
        """All that are counted, read or not."""
        own = self.nodes.graph.labels[self.label]
        return sorted({*(each.key for each in own.properties), *own.withheld})

    @cached_property
    def properties(self) -> dict[int, NodeProperty]:
        """By key number."""
        own = self.nodes.graph.labels.get(self.label)
        return {self.nodes.key_numbers[x.key]: x for x in own.properties} if own else {}


class Nodes:
    """`links` hold each neighbour in the role that it plays, and `cells` each value by its key."""

    def __init__(self, graph: NodeGraph, apart: bool = False) -> None:
        """`apart` leaves each node its own links and values, though its neighbours are merged."""
        self.owners = np.arange(len(graph), dtype=np.int32) if apart else graph.representatives
        self.graph, self.vocabulary, self.values = graph, graph.vocabulary, graph.values
        self.key_numbers = {key: number for number, key in enumerate(graph.keys)}
        self.is_standing: Mask = self.owners == np.arange(len(graph))
        self._positions = np.full(len(graph.values) + 1, np.inf)
        self._positions[NONE] = np.nan

    @cached_property
    def links(self) -> Held:
        starts, types, ends = self.graph.links.T
        roles = np.append(role_of(types, TAIL), role_of(types, HEAD))
        nodes, standing = self.owners[np.append(starts, ends)], self.graph.representatives
        others = standing[np.append(ends, starts)]
        is_link = standing[nodes] != others
        return Held.of(nodes[is_link], roles[is_link], others[is_link], len(self.graph))

    @cached_property
    def cells(self) -> Held:
        """A node's own value comes before those of its doubles. An empty text counts as unread."""
        cells = self.graph.cells
        nodes, keys, values = cells[np.argsort(~self.is_standing[cells[:, 0]], kind="stable")].T
        is_blank = np.append(np.diff(self.values.offsets) <= 1, True)
        values = np.where(is_blank[values], NONE, values)
        return Held.of(self.owners[nodes], keys, values, len(self.graph))

    def positions(self, values: Ints) -> Floats:
        """Where each value lies on its scale. NaN for none, a point or a huge number."""
        for value in np.unique(values[np.isinf(self._positions[values])]).tolist():
            _, axes = magnitude(self.values.value(value)) or ("", ())
            self._positions[value] = axes[0] if len(axes) == 1 and abs(axes[0]) < _HUGE else np.nan
        return self._positions[values]

    def by_main_label(self) -> Iterator[Population]:
        """Each node goes by its rarest label that is common enough to compare by."""
        names, labels = main_labels(self.vocabulary)
        return self._grouped(names, labels)

    def by_widest_label(self) -> Iterator[Population]:
        """Each node goes by its commonest label."""
        sets, sizes = self.vocabulary.label_sets, dict[str, int]()
        for own, size in zip(sets, np.bincount(self.vocabulary.label_set_of), strict=False):
            sizes.update({label: sizes.get(label, 0) + int(size) for label in own})
        widest = [max(own, key=sizes.__getitem__, default=NO_LABEL) for own in sets]
        names, numbers = np.unique(widest, return_inverse=True)
        return self._grouped(names.tolist(), numbers[self.vocabulary.label_set_of])

    def everyone(self) -> Population:
        return Population(self, NO_LABEL, np.flatnonzero(self.is_standing))

    def _grouped(self, names: list[str], labels: Ints) -> Iterator[Population]:
        standing = np.flatnonzero(self.is_standing)
        for label, at in runs(labels[standing]):
            if names[label] != NO_LABEL:
                yield Population(self, names[label], standing[at])
