"""Why two nodes seem to be one, and what speaks against it."""

from collections.abc import Iterator

import numpy as np

from kgcomplete.data.plural import counted, listed
from kgcomplete.suggesting.duplicates.comparison import Comparison
from kgcomplete.suggesting.duplicates.records import Field
from kgcomplete.suggesting.duplicates.scoring import Names, sorts_of
from kgcomplete.suggesting.duplicates.sources import Sources
from kgcomplete.suggesting.nodes.index import NONE
from kgcomplete.suggesting.values.reasons import Reason, cite

_SHOWN, _LETTERS = 3, 80  # Fields or neighbours, and characters of a value.
_TELLING = 1.0  # The rarity from which an agreement is worth telling.
_NAMES = {
    Names.SAME: "are the same, written in two ways",
    Names.VARIANT: "differ only in an initial, a slip or the order of words",
    Names.LONGER: "differ in added words",
    Names.OTHER: "are partly alike",
}


def explain(comparison: Comparison, sources: Sources | None) -> Iterator[list[Reason]]:
    """For each of the compared pairs."""
    for pair, sort in enumerate(sorts_of(comparison.names).tolist()):
        found = [*_name(comparison, pair, Names(sort)), *_fields(comparison, pair, sources)]
        found += _neighbours(comparison, pair)
        if sources:
            where = f"another {sources.field.own.key}" if sources.field else "other labels"
            found.append(Reason(0, f"Each is the other's best match among the nodes with {where}."))
        yield found or [Reason(0, "Each is like other nodes that are like both.")]


def _values(comparison: Comparison, field: Field, pair: int) -> str:
    numbers = dict.fromkeys(field.values[[comparison.firsts[pair], comparison.seconds[pair]]])
    texts = (comparison.nodes.values.shown(number) for number in numbers)
    return " and ".join(f"“{x if len(x) <= _LETTERS else x[: _LETTERS - 1] + '…'}”" for x in texts)


def _name(comparison: Comparison, pair: int, sort: Names) -> Iterator[Reason]:
    field = comparison.records.name
    assert field
    one, other = field.numbers[[comparison.firsts[pair], comparison.seconds[pair]]]
    if NONE in (one, other):
        return
    key, values = field.own.key, _values(comparison, field, pair)
    if one == other:
        further, noun = int(field.times[one]) - 2, comparison.records.population.noun
        rest = (
            f"like {counted(further, f'other {noun}')}" if further else f"and no other {noun} has"
        )
        yield Reason(0, f"Both have the {key} {values}, {rest}.")
    else:
        yield Reason(0, f"In {key}, {values} {_NAMES[sort]}.")


def _fields(comparison: Comparison, pair: int, sources: Sources | None) -> Iterator[Reason]:
    compared = {
        field: own
        for field, own in comparison.agreements.items()
        if own.is_compared[pair] and not (sources and field is sources.field)
    }

    def told(field: Field) -> str:
        is_brief = not (field.is_long or field.own.is_list)
        return field.own.key + (f" ({_values(comparison, field, pair)})" if is_brief else "")

    unlike = [field for field, own in compared.items() if own.difference[pair] >= 1]
    alike = [x for x, own in compared.items() if own.shared[pair] >= _TELLING and x not in unlike]
    alike.sort(key=lambda field: -compared[field].shared[pair])
    if alike:
        yield Reason(0, f"They are alike in {listed(list(map(told, alike)), _SHOWN)}.")
    if unlike:
        yield Reason(0, f"They differ in {listed(list(map(told, unlike)), _SHOWN)}.")


def _neighbours(comparison: Comparison, pair: int) -> list[Reason]:
    if not comparison.neighbours[0][pair]:
        return []
    first, second = comparison.firsts[pair], comparison.seconds[pair]
    nodes, members = comparison.nodes, comparison.records.population.members[[first, second]]
    owners, roles, others = nodes.links.all(members)
    shared = np.intersect1d(others[owners == 0], others[owners == 1])
    shared = shared[
        np.argsort(nodes.links.offsets[shared + 1] - nodes.links.offsets[shared], kind="stable")
    ]
    links = np.flatnonzero(np.isin(others, shared[:_SHOWN]))
    cited = tuple(cite(nodes, members[owners[at]], roles[at], others[at]) for at in links)
    names = listed([nodes.vocabulary.names[other] for other in shared.tolist()], _SHOWN)
    return [Reason(0, f"Both are linked to {names}.", cited)]
