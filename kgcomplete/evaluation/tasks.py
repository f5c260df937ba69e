"""The ranking and classification tasks of `evaluate`. Test facts touch only the final score."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from kgcomplete.config.settings import Settings
from kgcomplete.data.arrays import Floats, Ints, Mask, among, distinct, rank_within
from kgcomplete.data.queries import Blank, KnownAnswers, Queries
from kgcomplete.data.roles import is_key, position_of
from kgcomplete.data.statements import Statements
from kgcomplete.errors import InputError
from kgcomplete.evaluation.dataset import Dataset
from kgcomplete.learn.classifier import Classifier
from kgcomplete.learn.ranking import filtered_ranks, metrics
from kgcomplete.learn.runtime import Runtime
from kgcomplete.learn.split import Splitter
from kgcomplete.learn.thresholds import thresholds
from kgcomplete.models.base import Model, TrainingSetup
from kgcomplete.models.registry import REGISTRY

Report = dict[str, Any]

MAX_FLEXIBLE_QUALIFIERS = 12  # 4,096 subsets of one statement.


def rank(
    data: Dataset, task: str, settings: Settings, runtime: Runtime, join_valid: bool
) -> Report:
    tested, started = tested_in(data, task), time.perf_counter()
    model = fitted(data, settings, runtime, join_valid)
    model.prepare(blank_of(task))
    trained = time.perf_counter()
    return ranked(model, data, tested, blank_of(task)) | {
        "valid_joined_graph": join_valid and "valid" in data.splits,
        "train_seconds": trained - started,
        "test_seconds": time.perf_counter() - trained,
    }


def blank_of(task: str) -> Blank:
    return "entity" if task.endswith("entity") else "predicate"


def tested_in(data: Dataset, task: str) -> Statements:
    return flexible_facts(data) if task.startswith("flexible") else data.facts("test")


def fitted(data: Dataset, settings: Settings, runtime: Runtime, join_valid: bool) -> Model:
    splitter = Splitter(data.share("valid") or settings.assumed_share)
    setup = TrainingSetup(settings, splitter, data.facts("valid"))
    model = REGISTRY[settings.model].fit(data.snapshot("train"), setup, runtime)
    if join_valid and len(setup.valid):
        model.absorb(data.snapshot("train", "valid"))
    return model


def ranked(model: Model, data: Dataset, tested: Statements, blank: Blank) -> Report:
    queries = Queries.every(tested, blank)
    shapes = queries.roles, tested.sizes[queries.rows], position_of(queries.roles)
    queries = queries[np.lexsort(shapes)]
    known = KnownAnswers(Statements.concat([data.facts("train", "valid", "test"), tested]), blank)
    size = model.size(queries)
    ranks = filtered_ranks(model.score, queries, known, size, "Ranking", model.runtime.progress)
    main = ~is_key(queries.roles)
    names = ("head_tail", "values") if blank == "entity" else ("relations", "keys")
    binary = tested.sizes[queries.rows] == 2
    parts = dict(zip((*names, "binary", "n_ary"), (main, ~main, binary, ~binary), strict=True))
    split = {name: metrics(ranks[part]) for name, part in parts.items() if part.any()}
    ignores = not (model.reads_qualifiers or binary.all())
    return {
        **metrics(ranks),
        **{f"{m}_{name}": value for name, each in split.items() for m, value in each.items()},
        **({"note": f"{model.name} ignores qualifiers: their candidates tie."} if ignores else {}),
        "test_statements": len(tested),
        "queries": len(queries),
    }


def flexible_facts(data: Dataset) -> Statements:
    """Each qualified test fact with every subset of its qualifiers, unless known or repeated."""
    test = data.facts("test")
    test = test.take(test.sizes > 2)
    if not len(test):
        raise InputError("The flexible tasks need test statements with qualifiers.")
    if test.sizes.max() - 2 > MAX_FLEXIBLE_QUALIFIERS:
        raise InputError(
            f"The flexible tasks try every subset of the qualifiers, so they take at most "
            f"{MAX_FLEXIBLE_QUALIFIERS}; a test statement has {test.sizes.max() - 2}."
        )
    rows = np.repeat(np.arange(len(test)), 2 ** (test.sizes - 2))
    copies = test.take(rows)
    positions = np.maximum(rank_within(copies.owners) - 2, 0)
    subsets = copies.without_qualifiers((rank_within(rows)[copies.owners] >> positions) & 1 == 1)
    keys, first = np.unique(subsets.content_keys(), return_index=True)
    return subsets.take(np.sort(first[~among(keys, data.facts("train", "valid").content_keys())]))


def classify(data: Dataset, settings: Settings, runtime: Runtime) -> Report:
    """Tell true triples from false ones, by a rule fitted on `valid` and `valid-false`."""
    data.require("valid", "valid-false", "test-false")
    started = time.perf_counter()

    def labelled(split: str) -> tuple[Statements, Mask]:
        both = data.facts(split, f"{split}-false")
        return both, np.arange(len(both)) < len(data.facts(split))

    both, labels = labelled("valid")

    def accuracy(model: Model) -> float:
        return float(np.mean((_decision(model, both, labels)[1] > 0) == labels))

    setup = TrainingSetup(settings, Splitter(data.share("valid")), accuracy=accuracy)
    model = REGISTRY[settings.model].fit(data.snapshot("train"), setup, runtime)
    decide, odds = _decision(model, both, labels)
    valid_accuracy, trained = np.mean((odds > 0) == labels), time.perf_counter()
    both, labels = labelled("test")
    right = (decide(model.describe(both), both.relations) > 0) == labels
    return {
        "accuracy": float(right.mean()),
        "valid_accuracy": float(valid_accuracy),
        **model.chosen,
        "accuracy_by_relation": {
            data.vocabulary.predicates[relation]: float(right[both.relations == relation].mean())
            for relation in distinct(both.relations)
        },
        "test_statements": len(labels),
        "train_seconds": trained - started,
        "test_seconds": time.perf_counter() - trained,
    }


def _decision(
    model: Model, statements: Statements, labels: Mask
) -> tuple[Callable[[Floats, Ints], Floats], Floats]:
    """A rule from features and relations to a number above 0 for true, and its numbers for these.

    A model that has just one score gets a threshold for each relation.
    """
    features, relations = model.describe(statements), statements.relations
    given = relations, model.snapshot.vocabulary.n_predicates, labels
    if features.shape[1] == 1:
        cuts = thresholds(features[:, 0], *given)
        return lambda scores, of: scores[:, 0] - cuts[of], features[:, 0] - cuts[relations]
    classifier, odds = Classifier.fit("Fitting the decision", features, *given, model.runtime)
    return classifier.log_odds, odds
