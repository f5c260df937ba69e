"""The ranking and classification tasks of `evaluate`. Test facts touch only the final score."""

import time
from typing import Any

import numpy as np

from kgcomplete.data.arrays import Floats, rank_within
from kgcomplete.data.queries import Blank, KnownAnswers, Queries
from kgcomplete.data.statements import KEY, Statements
from kgcomplete.errors import InputError
from kgcomplete.evaluation.dataset import Dataset
from kgcomplete.learn.classifier import Classifier
from kgcomplete.learn.ranking import filtered_ranks, metrics
from kgcomplete.learn.runtime import Runtime
from kgcomplete.models.registry import REGISTRY
from kgcomplete.settings import Settings

Report = dict[str, Any]

MAX_FLEXIBLE_QUALIFIERS = 12


def rank(
    data: Dataset, task: str, settings: Settings, runtime: Runtime, join_valid: bool
) -> Report:
    blank: Blank = "entity" if task.endswith("entity") else "predicate"
    tested = flexible_facts(data) if task.startswith("flexible") else data.facts("test")
    valid, started = data.facts("valid"), time.perf_counter()
    share = data.share("valid") or settings.assumed_share
    model = REGISTRY[settings.model].fit(data.snapshot("train"), valid, share, runtime)
    if joined := join_valid and len(valid) > 0:
        model.absorb(data.snapshot("train", "valid"))
    model.prepare(blank)
    trained = time.perf_counter()

    queries = Queries.every(tested, blank)
    known = KnownAnswers(Statements.concat([data.facts("train", "valid", "test"), tested]), blank)
    size = data.vocabulary.n_entities if blank == "entity" else data.vocabulary.n_predicates
    ranks = filtered_ranks(model.score, queries, known, size, "Ranking", runtime.progress)
    main = queries.roles % 3 != KEY
    names = ("head_tail", "values") if blank == "entity" else ("relations", "keys")
    parts = zip(names, (main, ~main), strict=True)
    return {
        **metrics(ranks),
        **{f"mrr_{name}": metrics(ranks[part])["mrr"] for name, part in parts if part.any()},
        "test_statements": len(tested),
        "queries": len(queries),
        "valid_joined_graph": joined,
        "train_seconds": trained - started,
        "test_seconds": time.perf_counter() - trained,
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
    return subsets.take(np.sort(first[~np.isin(keys, data.facts("train", "valid").content_keys())]))


def classify(data: Dataset, settings: Settings, runtime: Runtime) -> Report:
    """Tell true triples from false ones, by a rule fitted on `valid` and `valid-false`."""
    data.require("valid", "valid-false", "test-false")
    started = time.perf_counter()
    no_valid, share = Statements.build(()), data.share("valid")
    model = REGISTRY[settings.model].fit(data.snapshot("train"), no_valid, share, runtime)

    def labelled(split: str) -> tuple[Floats, Statements, np.ndarray]:
        both = data.facts(split, f"{split}-false")
        return model.describe(both), both, np.arange(len(both)) < len(data.facts(split))

    features, both, labels = labelled("valid")
    groups = data.vocabulary.n_predicates
    classifier, odds = Classifier.fit(
        "Fitting the decision", features, both.relations, groups, labels, runtime
    )
    valid_accuracy, trained = np.mean((odds > 0) == labels), time.perf_counter()
    features, both, labels = labelled("test")
    right = (classifier.log_odds(features, both.relations) > 0) == labels
    return {
        "accuracy": float(right.mean()),
        "valid_accuracy": float(valid_accuracy),
        "test_statements": len(labels),
        "train_seconds": trained - started,
        "test_seconds": time.perf_counter() - trained,
    }
