"""The properties and labels that nodes lack, and the chance that each should be there."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from kgcomplete.config import sensitive
from kgcomplete.config.settings import Settings
from kgcomplete.data.arrays import Floats, Ints, Mask, among
from kgcomplete.data.node_graph import LABEL, NodeProperty
from kgcomplete.data.terms import Value
from kgcomplete.suggesting.gaps import comparable
from kgcomplete.suggesting.gaps.census import USUAL
from kgcomplete.suggesting.gaps.comparable import LEAST_HAVING
from kgcomplete.suggesting.gaps.holders import NO_LABEL
from kgcomplete.suggesting.nodes.index import NONE, Nodes, Population
from kgcomplete.suggesting.nodes.traits import LABELS, Sort, labels_held, traits_of

CLOSED = "it is set not to be completed"

_SURELY_LOST, _MAY_BE_LOST = 0.99, 0.05
_NEARLY_ALL, _HALF = 0.8, 0.5
"""A gap is surely lost if this share of comparable nodes have it, and only may be at that one."""
_AT_RANDOM = 0.8
"""The chance of a loss where many have a value, and nothing tells which do."""
_MOST_COMPARED = 50_000  # The nodes that splits are chosen on.
_TOGETHER = 0.8  # Of the nodes that lack either of two properties: those that lack both.


class Group(NamedTuple):
    """Nodes that nothing more tells apart, with the chance that a gap among them is a loss."""

    condition: str
    rows: Ints
    is_usual: bool
    lost: float


@dataclass(frozen=True, eq=False)
class Slot:
    """One property of a population, or its labels.

    Attributes:
        key: The property's number, or `LABELS`.
        rows, values: What the nodes hold in it, in order of row. A label's value is its number.
        has: Whether each node has it, even if the value was not read.
        required: What the user has said of it, if anything.
        refusal: Why it is never suggested; empty if it may be.
    """

    population: Population
    key: int
    name: str
    rows: Ints
    values: Ints
    has: Mask
    required: bool | None
    refusal: str

    @property
    def is_labels(self) -> bool:
        return self.key == LABELS

    @property
    def own(self) -> NodeProperty:
        usual = NodeProperty(self.name, "category", is_list=self.is_labels)
        return self.population.properties.get(self.key, usual)

    @property
    def title(self) -> str:
        """Such as `Paper.topic`. Feedback and the table of quality go by it."""
        return f"{self.population.label}{'' if self.is_labels else '.'}{self.name}"

    def value(self, number: int) -> Value:
        graph = self.population.nodes.graph
        return graph.label_names[number] if self.is_labels else graph.values.value(number)

    @cached_property
    def groups(self) -> list[Group]:
        """An absence that the rest of a node predicts is no loss."""
        everyone = np.arange(len(self.has))
        if self.required is not None:
            return [Group("", everyone, True, float(self.required))]
        leaves = [("", everyone)]
        if self.has.sum() >= LEAST_HAVING and not self.has.all():
            leaves = list(self._leaves())
        counts = [(int(self.has[rows].sum()), len(rows)) for _, rows in leaves]
        usual = [having >= max(USUAL * size, LEAST_HAVING) for having, size in counts]
        groups = []
        for (condition, rows), (having, size), is_usual in zip(leaves, counts, usual, strict=True):
            lost = np.interp(
                having / (size + 1), [_HALF, _NEARLY_ALL], [_MAY_BE_LOST, _SURELY_LOST]
            )
            if is_usual and len(leaves) == 1 and self.own.sort != "amount":
                lost = np.maximum(lost, _AT_RANDOM)
            groups.append(
                Group(condition, rows, is_usual, float(lost * (is_usual or not any(usual))))
            )
        return groups

    @cached_property
    def lost(self) -> Floats:
        """For each node, the chance that it lacks a value that it should have."""
        chances = np.zeros(len(self.has))
        for group in self.groups:
            chances[group.rows] = group.lost
        return chances * ~self.has

    def _leaves(self) -> Iterator[tuple[str, Ints]]:
        traits = traits_of(self.population)
        is_usable = ~among(traits.keys, [self.key, *self._companions()]) & ~traits.are(Sort.NEAR)
        sample = slice(None, None, 1 + len(self.has) // _MOST_COMPARED)
        has, tree = self.has[sample], comparable.Traits(traits.matrix[sample].astype(np.float64))
        for _, conditions in tree.leaves(has, is_usable, np.ones(len(has), bool)):
            columns = traits.matrix[:, [trait for trait, _ in conditions]].toarray() > 0
            is_inside = (columns == np.array([is_had for _, is_had in conditions], bool)).all(1)
            words = " and ".join(traits.condition(*each) for each in conditions)
            yield words, np.flatnonzero(is_inside)

    def _companions(self) -> Iterator[int]:
        """Properties that go missing with it, as a longitude does, explain nothing."""
        traits = traits_of(self.population)
        sets = np.flatnonzero(traits.are(Sort.SET))
        held: sparse.csr_array[np.float32] = traits.matrix[:, sets]
        lacking = np.count_nonzero(~self.has)
        both = lacking - held[~self.has].sum(axis=0)
        either = lacking + (len(self.has) - held.sum(axis=0)) - both
        yield from traits.keys[sets[both >= _TOGETHER * either]].tolist()


def slots_of(nodes: Nodes, settings: Settings) -> Iterator[Slot]:
    """All that some node holds, those of one population after another."""
    for population in nodes.by_main_label():
        for name in population.keys:
            slot = property_slot(population, name, settings)
            yield from [slot] * bool(slot.has.any())
    for population in nodes.by_widest_label():
        if not nodes.graph.labels[population.label].is_statement:
            yield from _if_held(label_slot(population, settings))
    if [] in nodes.vocabulary.label_sets:
        yield from _if_held(label_slot(nodes.everyone(), settings))


def _if_held(slot: Slot) -> list[Slot]:
    return [slot] * (len(slot.rows) >= LEAST_HAVING)


def property_slot(population: Population, name: str, settings: Settings) -> Slot:
    nodes, key = population.nodes, population.nodes.key_numbers[name]
    own, withheld = population.properties.get(key), nodes.graph.labels[population.label].withheld
    rows, values = nodes.cells.under(key, population.members, 2**31 if own and own.is_list else 1)
    has = np.bincount(rows, minlength=len(population)) > 0
    refusal = _closed(population, settings) or (own.refusal if own else withheld[name])
    required, is_read = _required(population, name, settings), values != NONE
    return Slot(population, key, name, rows[is_read], values[is_read], has, required, refusal)


def label_slot(population: Population, settings: Settings) -> Slot:
    """The labels that only some of the nodes have."""
    nodes, (rows, labels) = population.nodes, labels_held(population)
    names = nodes.graph.label_names
    rows, labels = np.divmod(np.unique(rows * len(names) + labels), len(names))
    is_partial = np.bincount(labels, minlength=len(names)) < len(population)
    has = np.bincount(rows[is_partial[labels]], minlength=len(population)) > 0
    is_open = np.array([_may_suggest(name, population, settings) for name in names], bool)
    kept, required = (is_partial & is_open)[labels], _required(population, LABEL, settings)
    if population.label == NO_LABEL:
        required = True
    refusal = _closed(population, settings)
    return Slot(population, LABELS, LABEL, rows[kept], labels[kept], has, required, refusal)


def _may_suggest(label: str, population: Population, settings: Settings) -> bool:
    """A personal trait must be listed under `suggest`, as `:Label`."""
    chosen = (settings.labels[name] for name in population.names if name in settings.labels)
    if any(f":{label}" in (each.suggest or ()) for each in chosen):
        return True
    is_private = label.startswith("_") or sensitive.is_personal(label)
    return not (is_private or population.nodes.graph.labels[label].is_statement)


def _closed(population: Population, settings: Settings) -> str:
    chosen = (
        group.get(name)
        for group in (settings.labels, settings.statements)
        for name in population.names
    )
    return CLOSED if any(each and not each.complete for each in chosen) else ""


def _required(population: Population, name: str, settings: Settings) -> bool | None:
    said = (settings.required.get(label, {}).get(name) for label in population.names)
    return next((each for each in said if each is not None), None)
