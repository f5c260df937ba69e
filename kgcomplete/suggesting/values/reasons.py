"""Why a value is suggested, in sentences with counts."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kgcomplete.data.plural import counted
from kgcomplete.data.roles import TAIL, position_of, predicate_of
from kgcomplete.data.terms import display
from kgcomplete.data.wording import predicate_text
from kgcomplete.suggesting.kinds.base import Citation
from kgcomplete.suggesting.nodes.index import NONE, Nodes
from kgcomplete.suggesting.nodes.slots import Slot
from kgcomplete.suggesting.nodes.traits import Sort
from kgcomplete.suggesting.values.amounts import AmountPredictor
from kgcomplete.suggesting.values.exact import ExactPredictor

_MOST = 3
_LEAST_SHARE, _LEAST_LIFT = 0.25, 1.2  # For a trait to be worth telling.


class Reason(NamedTuple):
    strength: float
    text: str
    cited: tuple[Citation, ...] = ()


def strongest(reasons: Iterator[Reason]) -> list[Reason]:
    return sorted(reasons, key=lambda reason: -reason.strength)[:_MOST]


def cite(nodes: Nodes, node: int, role: int, other: int) -> Citation:
    vocabulary, type = nodes.vocabulary, predicate_of(role)
    head, tail = (node, other) if position_of(role) == TAIL else (other, node)
    names = vocabulary.names[head], predicate_text(vocabulary, type), vocabulary.names[tail]
    ends = vocabulary.terms[head], vocabulary.terms[tail]
    return Citation(ends[0], vocabulary.predicates[type], ends[1], *names)


def _holder(
    nodes: Nodes, node: int, path: tuple[int, ...], end: int
) -> tuple[str, tuple[Citation, ...]]:
    """The subject of a sentence about the node at the end of a path."""
    if not path:
        return "It", ()
    types = " and then ".join(
        f"“{predicate_text(nodes.vocabulary, predicate_of(x))}”" for x in path
    )
    cited = (cite(nodes, node, path[0], end),) if len(path) == 1 else ()
    return f"{nodes.vocabulary.names[end]}, linked to it by {types},", cited


def for_exact(predictor: ExactPredictor, row: int, value: int) -> list[Reason]:
    slot = predictor.slot
    found = strongest(iter([*_copied(predictor, row, value), *_voted(predictor, row, value)]))
    alike = f"Taken together, its words and links are like those of the {slot.population.noun}s"
    return found or [Reason(0, f"{alike} that have this {_noun(slot)}.")]


def _noun(slot: Slot) -> str:
    return "label" if slot.is_labels else "item" if slot.own.is_list else "value"


def _copied(predictor: ExactPredictor, row: int, value: int) -> Iterator[Reason]:
    copies, population = predictor.evidence.copies, predictor.slot.population
    nodes = population.nodes
    for rule in copies.rules:
        _, ends, values = copies.given(rule, np.array([row]))
        if len(sources := ends[values == value]):
            who, cited = _holder(nodes, population.members[row], rule.path, sources[0])
            said = f"has this as its {nodes.graph.keys[rule.key]}"
            if rule.affixes and any(rule.affixes):
                pattern = f"<{nodes.graph.keys[rule.key]}>".join(rule.affixes)
                said = f"gives this by the pattern “{pattern}”"
            others = f", as {'does' if len(sources) == 2 else 'do'} {len(sources) - 1:,} more"
            held = f"That gives the right value in {rule.hits:,} of {counted(rule.trials, 'case')}."
            text = f"{who} {said}{others * (len(sources) > 1)}. {held}"
            yield Reason(rule.precision + 0.2, text, cited)


def _voted(predictor: ExactPredictor, row: int, value: int) -> Iterator[Reason]:
    evidence, fitted, slot = predictor.evidence, predictor.whole, predictor.slot
    column = int(evidence.classes.searchsorted(value))
    if column == len(evidence.classes) or evidence.classes[column] != value:
        return
    traits, nodes, noun = evidence.traits, slot.population.nodes, slot.population.noun
    ballots = [(fitted.votes, traits.matrix, False)]
    ballots += [(fitted.item_votes, evidence.answers, True)] if slot.has[row] else []
    for votes, held, are_items in ballots:
        own = held.indices[held.indptr[row] : held.indptr[row + 1]]
        shares = votes.shares[own, np.full(len(own), column)] if len(own) else np.zeros(0)
        least = max(_LEAST_SHARE, min(_LEAST_LIFT * fitted.shares[column], 0.95))
        for at in np.argsort(-shares, kind="stable")[:_MOST]:
            trait, cited = own[at], tuple[Citation, ...]()
            if shares[at] < least:
                break
            if are_items:
                item = display(slot.value(evidence.classes[trait]))
                condition = f"with the {_noun(slot)} {item}"
            else:
                condition = traits.condition(trait)
                if traits.sorts[trait] == Sort.NEIGHBOUR:
                    link = slot.population.members[row], traits.roles[trait], traits.values[trait]
                    cited = (cite(nodes, *link),)
            size = int(votes.sizes[trait]) - int(slot.has[row])
            count = int(votes.counts[trait, column])
            text = f"Of {counted(size, f'other {noun}')} {condition}, {count:,}"
            text += f" {'has' if count == 1 else 'have'} this {_noun(slot)}."
            yield Reason(float(shares[at]), text, cited)


def for_amount(predictor: AmountPredictor, row: int, best: int) -> list[Reason]:
    """The most exact witnesses among those that agree with the best value."""
    witnesses, slot = predictor.witnesses, predictor.slot
    nodes, found = slot.population.nodes, []
    amounts, traits = witnesses.of(np.array([row]), None)
    channels, estimate = list(witnesses.lines), predictor.estimate_at(best)
    amounts, traits = (
        x._replace(errors=x.errors + abs(x.estimates - estimate)) for x in (amounts, traits)
    )
    for at in np.argsort(amounts.errors, kind="stable")[:_MOST]:
        role, key = witnesses.parts(channels[amounts.channels[at]])
        path = () if role == NONE else (role,)
        who, cited = _holder(nodes, slot.population.members[row], path, amounts.sources[at])
        cases = counted(witnesses.lines[channels[amounts.channels[at]]].examples, "case")
        held = f"{nodes.graph.keys[key]}: {nodes.values.shown(amounts.values[at])}"
        near = predictor.shown(amounts.estimates[at])
        text = f"{who} has {held}. Going by {cases}, that points to {near}."
        found.append(Reason(-amounts.errors[at], text, cited))
    for at in np.argsort(traits.errors, kind="stable")[:_MOST]:
        others = counted(int(traits.values[at]), f"other {slot.population.noun}")
        condition, near = witnesses.traits.condition(traits.sources[at]), traits.estimates[at]
        text = f"For {others} {condition}, {slot.name} is around {predictor.shown(near)}."
        found.append(Reason(-traits.errors[at], text))
    tested = (
        f"Such ranges held {predictor.coverage:.0%} of the values that were hidden to test them."
    )
    return [*strongest(iter(found)), Reason(0, tested)]
