"""Finds property values, labels and `SAME_AS` links that look wrong, each while it is hidden."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import stats

from kgcomplete.config.settings import Settings
from kgcomplete.data import terms
from kgcomplete.data.arrays import Floats, Ints, among, find
from kgcomplete.data.same_as import SAME_AS
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.learn.runtime import Runtime
from kgcomplete.suggesting.audit import WRONG_SHARE
from kgcomplete.suggesting.duplicates import suggest as duplicates
from kgcomplete.suggesting.duplicates.finder import Finder
from kgcomplete.suggesting.kinds import Duplicate
from kgcomplete.suggesting.nodes.index import NONE, Nodes
from kgcomplete.suggesting.nodes.slots import slots_of
from kgcomplete.suggesting.values.amounts import COVERAGE, AmountPredictor
from kgcomplete.suggesting.values.completion import Completion
from kgcomplete.suggesting.values.exact import ExactPredictor

_MOST_TESTED = 100_000  # Nodes in one slot.
_TAILS = 2  # The degrees of freedom of an estimate's errors, which have long tails.
_UNFORESEEN_ITEM = 0.1  # How much rarer than usual an item is where nothing speaks for it.
_FAR_OUT = 0.1  # The share of wrong amounts that lie beyond all the others.
_UNLIKE_YET_SAME = 0.01  # Some names of one thing have nothing in common.


class Doubt(NamedTuple):
    kind: str
    head: terms.Value
    relation: str
    tail: terms.Value
    text: str
    doubt: float


def doubts(snapshot: Snapshot, settings: Settings, runtime: Runtime, limit: int) -> list[Doubt]:
    """At most `limit` for each slot."""
    if not len(snapshot.nodes):
        return []
    found: list[Doubt] = []
    for slot in slots_of(Nodes(snapshot.nodes), settings):
        if not slot.refusal:
            found += _of_slot(Completion(slot, runtime.rng(slot.title), _MOST_TESTED), limit)
    return [*found, *_of_doubles(Nodes(snapshot.nodes, apart=True), settings)]


def _doubt(if_right: Floats, if_wrong: Floats | float = 1) -> Floats:
    """From how likely what is seen would be, either way."""
    return np.asarray(
        WRONG_SHARE * if_wrong / (WRONG_SHARE * if_wrong + (1 - WRONG_SHARE) * if_right)
    )


def _of_slot(completion: Completion, limit: int) -> Iterator[Doubt]:
    slot, vocabulary = completion.slot, completion.nodes.vocabulary
    doubt: Floats = np.zeros(len(slot.rows))
    expected = np.full(len(slot.has), NONE)
    is_copied = completion.exact and (completion.exact.test.mrr or 0) > 0.5
    if completion.amounts and not is_copied:
        at = slot.rows.searchsorted(completion.amounts.examples)
        doubt[at] = _of_amounts(completion.amounts)
        expected[completion.amounts.examples] = completion.amounts.tested.best
    elif completion.exact:
        doubt, (answers, ranks) = _of_exact(completion.exact), completion.exact.tested.ranked()
        expected[answers.rows[ranks == 0]] = answers.values[ranks == 0]
    for at in np.argsort(-doubt, kind="stable")[: min(limit, np.count_nonzero(doubt))]:
        node, value = slot.population.members[slot.rows[at]], slot.value(slot.values[at])
        held = f"the label {value}" if slot.is_labels else f"{slot.name}: {terms.display(value)}"
        text = f"{vocabulary.distinct_names[node]} has {held}"
        if (other := expected[slot.rows[at]]) not in (
            NONE,
            slot.values[at],
        ) and not slot.own.is_list:
            text += f", where {terms.display(completion.value(other))} was expected"
        key = terms.plain(vocabulary.terms[node])
        yield Doubt(completion.kind.kind, key, slot.name, value, text, float(doubt[at]))


def _of_exact(predictor: ExactPredictor) -> Floats:
    """A wrong value is taken to be that of another node. What is no candidate shares the rest."""
    slot, tested = predictor.slot, predictor.tested
    _, each, times = np.unique(slot.values, return_inverse=True, return_counts=True)
    usual, keys = times[each] / slot.has.sum(), tested.rows << 32 | tested.values
    order = np.argsort(keys)
    chances = np.append(tested.chances[order], 0)[find(keys[order], slot.rows << 32 | slot.values)]
    rest = 1 - np.bincount(tested.rows, tested.chances, len(slot.has))[slot.rows]
    rest = np.where(slot.own.is_list, _UNFORESEEN_ITEM, rest.clip(1 / (predictor.test.hidden + 2)))
    is_tested = among(slot.rows, tested.rows) & among(slot.values, predictor.evidence.classes)
    return _doubt(np.maximum(chances, rest * usual), usual) * is_tested


def _of_amounts(predictor: AmountPredictor) -> Floats:
    misses, by_chance = predictor.misses()
    scaled = misses * stats.t.ppf(0.5 + COVERAGE / 2, _TAILS)
    return _doubt(2 * stats.t.sf(scaled, _TAILS), by_chance.clip(_FAR_OUT))


def _of_doubles(nodes: Nodes, settings: Settings) -> Iterator[Doubt]:
    same, vocabulary = nodes.graph.representatives, nodes.vocabulary
    for records in duplicates.searched(nodes, settings):
        members = records.population.members
        others: Ints = find(members, same[members])
        rows = np.flatnonzero((others != NONE) & (others != np.arange(len(members))))
        if len(rows):
            firsts, seconds = np.sort([rows, others[rows]], axis=0)
            chances = Finder(records, None).chances(firsts, seconds).clip(_UNLIKE_YET_SAME)
            doubt = _doubt(chances, 1 - chances).tolist()
            for *ends, own in zip(members[firsts], members[seconds], doubt, strict=True):
                head, tail = (terms.plain(vocabulary.terms[end]) for end in ends)
                text = " — same as → ".join(vocabulary.distinct_names[end] for end in ends)
                yield Doubt(Duplicate.kind, head, SAME_AS, tail, text, own)
