"""Open slots: the roles that an entity should play and the qualifiers that a statement lacks.

Both models learn by hiding part of the graph and predicting, from the rest, how much was hidden.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from kgcomplete.data.arrays import Mask, among, distinct, hash_texts, mix, offsets_of, spread
from kgcomplete.data.roles import predicate_of
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.data.vocabulary import ABSENT, Vocabulary
from kgcomplete.learn.rates import Bags, Matrix, RateNet, Tokens, TrainingFold, tally, tokens
from kgcomplete.learn.runtime import Runtime
from kgcomplete.learn.split import Splitter, folds_of

_FOLDS = 8  # Each is hidden in turn.
_EXAMPLES = 30_000  # From each fold: trades time for quality.
_SLOTS_A_SECOND = 2_000_000  # A rough speed, to plan a time budget by.


def role_counts(vocabulary: Vocabulary, facts: Statements) -> Matrix:
    """How often each entity plays each role."""
    return tally(facts.entities, facts.roles, (vocabulary.n_entities, vocabulary.n_roles))


def role_tokens(kind: str, counts: Matrix) -> Tokens:
    played = counts.tocoo()
    return tokens(kind, played.row, played.col, weights=1 + 0.5 * np.log(played.data))


def entity_bags(vocabulary: Vocabulary, facts: Statements) -> Bags:
    """An entity is its labels, the roles it plays and its neighbours."""
    counts = role_counts(vocabulary, facts)
    present = np.flatnonzero(vocabulary.label_set_of != ABSENT)
    sizes = np.array([len(labels) for labels in vocabulary.label_sets], np.int64)
    sets = vocabulary.label_set_of[present]
    owners, at = spread(offsets_of(sizes)[sets], sizes[sets])
    labels = hash_texts(label for labels in vocabulary.label_sets for label in labels)
    degrees = np.log2(1 + counts.sum(axis=1))

    def bag() -> Iterator[Tokens]:
        yield role_tokens("role", counts)
        yield tokens("label", present[owners], labels[at])
        yield tokens("degree", np.arange(len(degrees)), (2 * degrees).astype(np.int64))
        yield tokens("tail", facts.heads, facts.relations, facts.tails, weights=0.3)
        yield tokens("head", facts.tails, facts.relations, facts.heads, weights=0.3)

    return Bags(bag(), counts)


def fit_roles(snapshot: Snapshot, splitter: Splitter, runtime: Runtime) -> RateNet:
    vocabulary, facts = snapshot.vocabulary, snapshot.facts
    rng = runtime.rng("open roles")
    folds = folds_of(splitter.draw_facts(snapshot, f"open roles {runtime.seed}"), _FOLDS)

    def training() -> Iterator[TrainingFold]:
        for fold in range(runtime.budget.affordable(_FOLDS, _SLOTS_A_SECOND / len(facts.roles), 2)):
            items = rng.permutation(vocabulary.n_entities)[:_EXAMPLES]
            near = facts.mention(among(facts.entities, items))
            yield TrainingFold(
                entity_bags(vocabulary, facts.take(near & (folds != fold))),
                items,
                role_counts(vocabulary, facts.take(near & (folds == fold))),
            )

    whole, played = entity_bags(vocabulary, facts).tokens, distinct(facts.roles)
    return RateNet.fit("Learning open slots", whole, played, training(), runtime)


def key_counts(vocabulary: Vocabulary, facts: Statements, marked: Mask) -> Matrix:
    """How many of the marked qualifiers each statement has under each key."""
    shape = len(facts), vocabulary.n_predicates
    return tally(facts.owners[marked], predicate_of(facts.roles[marked]), shape)


def statement_bags(vocabulary: Vocabulary, facts: Statements) -> Bags:
    """A statement is its relation, ends and qualifiers, and the keys of its siblings."""
    counts = key_counts(vocabulary, facts, facts.is_qualifier)
    rows = np.arange(len(facts))
    owners, keys, values = facts.qualifiers.T
    has = counts.sign()

    def bag() -> Iterator[Tokens]:
        yield tokens("relation", rows, facts.relations)
        yield tokens("key", owners, keys)
        yield tokens("relation's key", owners, facts.relations[owners], keys)
        yield tokens("value", owners, keys, values, weights=0.3)
        for side, ends in (("head", facts.heads), ("tail", facts.tails)):
            pairs = mix(facts.relations, ends)
            groups, group, sizes = np.unique(pairs, return_inverse=True, return_counts=True)
            keys_of_group = tally(group, rows, (len(groups), len(rows))) @ has
            others, size = sparse.coo_array(keys_of_group[group] - has), sizes[group]
            yield tokens(side, rows, facts.relations, ends, weights=0.3)
            yield tokens(f"{side}'s siblings", rows, np.log2(size).astype(np.int64))
            weights = 2 * others.data / size[others.row]
            yield tokens(f"{side}'s key", others.row, others.col, weights=weights)

    return Bags(bag(), counts)


def qualified_relations(facts: Statements) -> Mask:
    """The facts of every relation that has qualifiers somewhere."""
    return among(facts.relations, facts.relations[facts.sizes > 2])


def fit_keys(snapshot: Snapshot, splitter: Splitter, runtime: Runtime) -> RateNet:
    vocabulary = snapshot.vocabulary
    facts = snapshot.facts.take(qualified_relations(snapshot.facts))
    rng = runtime.rng("open keys")
    draws = splitter.draw_slots(snapshot.with_facts(facts), f"open keys {runtime.seed}")
    folds = folds_of(draws, _FOLDS // 2)

    def training() -> Iterator[TrainingFold]:
        speed = _SLOTS_A_SECOND / 2 / len(facts.roles)
        for fold in range(runtime.budget.affordable(_FOLDS // 2, speed, 1)):
            hidden = facts.is_qualifier & (folds == fold)
            yield TrainingFold(
                statement_bags(vocabulary, facts.without_qualifiers(hidden)),
                rng.permutation(len(facts))[: 4 * _EXAMPLES],
                key_counts(vocabulary, facts, hidden),
            )

    whole, (_, keys, _) = statement_bags(vocabulary, facts).tokens, facts.qualifiers.T
    return RateNet.fit("Learning open qualifiers", whole, distinct(keys), training(), runtime)
