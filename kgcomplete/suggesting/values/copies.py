"""Values that are copied: from another property of the node or of a neighbour, perhaps with text
around them, as a link is made from an id."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kgcomplete.data import terms
from kgcomplete.data.arrays import Floats, Ints, Mask, among, distinct, find, mix, rank_within
from kgcomplete.data.node_graph import JSON, PARTIAL, STRING
from kgcomplete.suggesting.nodes.index import NONE, Nodes
from kgcomplete.suggesting.nodes.slots import Slot

type Path = tuple[int, ...]
"""The roles that lead from a node to the one that holds the value."""

FAN_OUT = 32  # The neighbours that are read in one role.
_SAMPLE, _TEXT_SAMPLE, _COUNTED = 300, 60, 20_000  # Nodes: to find rules, and to count on.
_MOST_RULES, _LEAST_HITS, _LEAST_SHARE = 12, 4, 0.05
_LONGEST_PART = 120  # Characters.


@dataclass(frozen=True)
class Rule:
    """Of the `trials` values that it gave, `hits` were right."""

    path: Path
    key: int
    affixes: tuple[str, str] | None = None
    hits: int = 0
    trials: int = 0

    @property
    def precision(self) -> float:
        return self.hits / (self.trials + 1)


def reach(nodes: Nodes, path: Path, starts: Ints) -> tuple[Ints, Ints]:
    """For each end of a path, the index of its start, and the end. None is its own start."""
    owners, ends = np.arange(len(starts)), starts
    for role in path:
        at, ends = nodes.links.under(role, ends, FAN_OUT if len(path) == 1 else 2)
        owners = owners[at]
    kept = (ends != starts[owners]) | (not path)
    return owners[kept], ends[kept]


def paths_from(nodes: Nodes, starts: Ints, two_steps: bool = True) -> Iterator[Path]:
    """A second step is taken only where each step mostly has one end."""
    yield ()
    for role, is_single in _roles(nodes, starts):
        yield (role,)
        if is_single and two_steps:
            _, middles = nodes.links.under(role, starts, 2)
            yield from ((role, last) for last, alone in _roles(nodes, middles) if alone)


def _roles(nodes: Nodes, starts: Ints) -> Iterator[tuple[int, bool]]:
    having, second = (np.bincount(nodes.links.all(starts, most)[1]) for most in (1, 2))
    for role in np.flatnonzero(having >= _LEAST_HITS).tolist():
        yield role, bool(second[role] < 1.2 * having[role])


class Copies:
    """A value that no node holds yet gets a number after those of the graph's."""

    def __init__(self, slot: Slot, rng: np.random.Generator) -> None:
        self.slot, self.nodes, self.members = slot, slot.population.nodes, slot.population.members
        self._made: list[terms.Value] = []
        self.rules: list[Rule] = []
        if slot.is_labels or not len(slot.values):
            return
        self.form = int(np.bincount(self.nodes.values.forms[slot.values]).argmax())
        holders = rng.permutation(distinct(slot.rows))
        found = Counter(dict(self._found(np.sort(holders[:_SAMPLE]))))
        counted = np.sort(holders[:_COUNTED])
        rules = [self._counted(rule, counted) for rule, _ in found.most_common(_MOST_RULES)]
        self.rules = sorted(rules, key=lambda rule: -rule.precision)

    def value(self, number: int) -> terms.Value:
        known = self.nodes.values
        if self.slot.is_labels or number < len(known):
            return self.slot.value(number)
        return self._made[number - len(known)]

    def _is_held(self, rows: Ints, values: Ints) -> Mask:
        return among(mix(rows, values), self._pairs)[: len(rows)]

    @cached_property
    def _pairs(self) -> np.ndarray:
        return mix(self.slot.rows, self.slot.values)

    def _found(self, rows: Ints) -> Iterator[tuple[Rule, int]]:
        """Rules that hold on some of these nodes, each with how many."""
        least = max(_LEAST_HITS, _LEAST_SHARE * len(rows))
        may_be_made = self.slot.own.sort != "amount" and not self.slot.own.is_list
        for path in paths_from(self.nodes, self.members[rows]):
            owners, ends = reach(self.nodes, path, self.members[rows])
            at, keys, values = self.nodes.cells.all(ends, 4)
            kept = (values != NONE) & ((keys != self.slot.key) | bool(path))
            owners, keys, values = rows[owners[at[kept]]], keys[kept], values[kept]
            is_hit = self._is_held(owners, values)
            for key in distinct(keys).tolist():
                own = keys == key
                if (hits := len(distinct(owners[own & is_hit]))) >= least:
                    yield Rule(path, key), hits
                elif may_be_made and len(path) < 2:
                    affixes, share = self._affixes(owners[own], values[own])
                    if affixes:
                        yield Rule(path, key, affixes), int(share * len(rows))

    def _affixes(self, rows: Ints, sources: Ints) -> tuple[tuple[str, str] | None, float]:
        """What most of these nodes' values have around their source, and the share that do."""
        rows, first = np.unique(rows, return_index=True)
        targets = self.slot.values[self.slot.rows.searchsorted(rows[:_TEXT_SAMPLE])]
        found, shown = Counter[tuple[str, str]](), self.nodes.values.shown
        parts = [shown(source) for source in sources[first[:_TEXT_SAMPLE]].tolist()]
        for target, part in zip(targets.tolist(), parts, strict=True):
            before, middle, after = shown(target).rpartition(part[: _LONGEST_PART + 1])
            found[before, after] += middle == part
        affixes, count = found.most_common(1)[0]
        is_pattern = count >= max(_LEAST_HITS, len(parts) / 3) and len(set(parts)) >= _LEAST_HITS
        return (affixes if is_pattern else None), count / len(parts)

    def _counted(self, rule: Rule, rows: Ints) -> Rule:
        """Of several values that a rule gives for a single one, the commonest counts."""
        owners, values, counts = self._tallied(rule, rows, None)
        order = np.argsort(-counts, kind="stable")
        kept = order[(rank_within(owners[order]) == 0) | self.slot.own.is_list]
        hits = np.count_nonzero(self._is_held(rows[owners[kept]], values[kept]))
        return replace(rule, hits=int(hits), trials=len(kept))

    def _tallied(self, rule: Rule, rows: Ints, hidden: Mask | None) -> tuple[Ints, Ints, Ints]:
        owners, _, values = self.given(rule, rows, hidden)
        pairs, counts = np.unique(owners << 32 | values, return_counts=True)
        return pairs >> 32, pairs & 0xFFFFFFFF, counts

    def given(self, rule: Rule, rows: Ints, hidden: Mask | None = None) -> tuple[Ints, Ints, Ints]:
        """What a rule gives some nodes: the index of each, its source node, and the value.

        The slot's own values on the `hidden` nodes are passed over.
        """
        owners, ends = reach(self.nodes, rule.path, self.members[rows])
        if hidden is not None and rule.key == self.slot.key:
            is_seen = ~np.append(hidden, False)[find(self.members, ends)]
            owners, ends = owners[is_seen], ends[is_seen]
        at, values = self.nodes.cells.under(rule.key, ends, FAN_OUT)
        forms = np.append(self.nodes.values.forms, PARTIAL)[values] if len(values) else values
        kept = forms != PARTIAL if rule.affixes else (forms == self.form) & (forms != PARTIAL)
        at, values = at[kept], values[kept]
        if rule.affixes:
            sources, each = np.unique(values, return_inverse=True)
            made = [self._make(rule.affixes, source) for source in sources.tolist()]
            values = np.array(made, np.int64)[each]
            at, values = at[values != NONE], values[values != NONE]
        return owners[at], ends[at], values

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {self.nodes.values[value]: value for value in distinct(self.slot.values).tolist()}

    def _make(self, affixes: tuple[str, str], source: int) -> int:
        """In the slot's own type: a text, or a whole number."""
        text = self.nodes.values.shown(source).join(affixes)
        if text not in self._numbers:
            if self.form != STRING and not (self.form == JSON and terms.is_integer(text)):
                return NONE
            self._numbers[text] = len(self.nodes.values) + len(self._made)
            self._made.append(text if self.form == STRING else int(text))
        return self._numbers[text]

    def votes(self, rows: Ints, hidden: Mask) -> Iterator[tuple[Ints, Ints, Floats, Ints]]:
        """By rule: a node's index, a value, the chance by that rule alone, and its sources."""
        for rule in self.rules:
            owners, values, counts = self._tallied(rule, rows, hidden)
            totals = counts if self.slot.own.is_list else np.bincount(owners, counts)[owners]
            yield owners, values, rule.precision * counts / totals, counts
