"""The graph as a model sees it.

Numbers and dates become their bins. Node properties, labels and the order of the bins become
further facts, which inform the model and are never hidden, tested or suggested. Nodes that
`SAME_AS` joins become one.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from kgcomplete.data import terms
from kgcomplete.data.arrays import Ints, among, distinct
from kgcomplete.data.binning import Bins
from kgcomplete.data.magnitudes import is_moment, magnitude
from kgcomplete.data.roles import predicate_of
from kgcomplete.data.same_as import representatives
from kgcomplete.data.snapshot import EventTimes, Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.data.vocabulary import GIVEN, Vocabulary

_NEXT = f"{GIVEN}next "


Binning = dict[str, Bins]
"""The bins of each ordered key. A model keeps the ones that it was trained with."""


def _fit_binning(snapshot: Snapshot) -> Binning:
    vocab, both = snapshot.vocabulary, Statements.concat([snapshot.facts, snapshot.attributes])
    found = {}
    for key in snapshot.schema.ordered:
        values, counts = np.unique(both.entities[_slots(both, vocab, key)], return_counts=True)
        if bins := Bins.fit([terms.plain(vocab.terms[value]) for value in values], counts):
            found[key] = bins
    return found


@dataclass(frozen=True)
class ModelInput:
    """
    Attributes:
        binned: What the model works on.
        exact: The snapshot that it was made from.
        origins: For the first facts of `binned`, their rows in `exact`, with qualifiers in step.
    """

    binned: Snapshot
    exact: Snapshot
    origins: Ints
    binning: Binning

    @cached_property
    def stored_once(self) -> set[str]:
        """The symmetric relations that the graph stores one way. The model sees both ways."""
        relations = self.exact.facts.relations[self.origins[len(self.exact.facts) :]]
        return {self.exact.vocabulary.predicates[at] for at in distinct(relations)}

    @classmethod
    def of(cls, exact: Snapshot, binning: Binning | None = None) -> Self:
        binning = _fit_binning(exact) if binning is None else binning
        names = exact.vocabulary.predicate_names
        shown = dict(zip(exact.vocabulary.predicates, names, strict=True))
        vocab = exact.vocabulary.with_values(
            [term for bins in binning.values() for term in bins.terms],
            {_NEXT + key: f"next {shown.get(key, key)}" for key in binning},
        )

        def in_bins(statements: Statements) -> Statements:
            entities = statements.entities.copy()
            for key, bins in binning.items():
                slots = _slots(statements, vocab, key)
                values, at = np.unique(entities[slots], return_inverse=True)
                found = bins.bins_of([vocab.terms[value] for value in values])
                entities[slots] = np.array([vocab.entity_numbers[s] for s in found], np.int32)[at]
            return replace(statements, entities=entities)

        ranged = [key for key, bins in binning.items() if not bins.is_exact]
        schema = replace(exact.schema, ranged=ranged)
        binned = _merged(exact.changed(in_bins, vocabulary=vocab, schema=schema))
        binned = replace(binned, event_times=_event_times(exact, binning))
        rows = _one_way(binned)
        entity, predicate = vocab.entity_numbers, vocab.predicate_numbers
        order = [
            (entity[low], predicate[_NEXT + key], entity[high])
            for key, bins in binning.items()
            for low, high in bins.neighbours()
        ]
        inverses = binned.facts.take(rows).reversed()
        parts = [binned.facts, inverses, binned.attributes, Statements.build(order)]
        binned = replace(binned, facts=Statements.concat(parts), attributes=Statements.build(()))
        origins = np.concatenate([np.arange(len(exact.facts)), rows])
        if binning or len(exact.same_as):
            is_kept = ~vocab.is_value
            is_kept[exact.same_as.entities] = False  # Unless it stands for the others.
            binned = binned.compacted(is_kept)
        return cls(binned, exact, origins, binning)


def _merged(snapshot: Snapshot) -> Snapshot:
    """With one node in place of all that are the same. Every statement keeps its row."""
    if not len(snapshot.same_as):
        return snapshot
    vocab, contents = snapshot.vocabulary, snapshot.contents
    standing = representatives(snapshot.same_as, snapshot.facts, vocab.n_entities)
    moved = np.flatnonzero(standing != np.arange(vocab.n_entities))
    moved = moved[np.argsort(vocab.entity_hashes[moved])]
    if len(moved):
        texts = contents.texts.moved(*vocab.entity_hashes[[moved, standing[moved]]])
        contents = replace(contents, texts=texts)
    facts = snapshot.facts
    loops = np.setdiff1d(
        facts.relations[standing[facts.heads] == standing[facts.tails]],
        facts.relations[facts.heads == facts.tails],
    )
    return snapshot.changed(
        lambda rows: replace(rows, entities=standing[rows.entities]),
        same_as=Statements.build(()),
        contents=contents,
        schema=replace(snapshot.schema, merged_loops=[vocab.predicates[at] for at in loops]),
    )


def _event_times(exact: Snapshot, binning: Binning) -> EventTimes:
    """From one key for each relation of events. Their places must tell their times apart."""
    facts, vocab, schema = exact.facts, exact.vocabulary, exact.schema
    keys, slots = [], [np.zeros(0, np.int64)]
    for name in schema.events:
        has_keys = name in schema.reified and schema.reified[name].key
        telling = schema.qualifiers[name] if has_keys else schema.identity.get(name, [])
        for key in [k for k in telling if k in binning and is_moment(binning[k].family)][:1]:
            own = _slots(facts, vocab, key)
            keys.append(key)
            slots.append(own[facts.relations[facts.owners[own]] == vocab.predicate_numbers[name]])
    found = np.concatenate(slots)
    places, first = np.unique(facts.all_places[facts.owners[found]], return_index=True)
    values, at = np.unique(facts.entities[found[first]], return_inverse=True)
    moments = (magnitude(terms.plain(vocab.terms[value])) for value in values)
    seconds = np.array([each[1][0] if each and is_moment(each[0]) else np.nan for each in moments])
    return EventTimes(keys, places[places != 0], seconds[at][places != 0])


def _one_way(snapshot: Snapshot) -> Ints:
    """The facts without an inverse, in relations declared symmetric that mostly have none."""
    facts, declared = snapshot.facts, [r for r, yes in snapshot.schema.symmetric.items() if yes]
    rows = np.flatnonzero(among(facts.relations, snapshot.vocabulary.numbers_of(declared)))
    own = facts.take(rows)
    alone = ~among(snapshot.identity.keys(own.reversed()), snapshot.identity.keys(own))
    mostly = np.bincount(own.relations, alone) > np.bincount(own.relations) / 2
    return rows[alone & mostly[own.relations]]


def _slots(statements: Statements, vocab: Vocabulary, key: str) -> Ints:
    """The slots that hold a plain value under a qualifier key or a node property."""
    slots = np.flatnonzero(predicate_of(statements.roles) == vocab.predicate_numbers.get(key, -1))
    return slots[vocab.is_value[statements.entities[slots]]]
