"""Confidence from the small networks, beside confidence from gradient boosting.

    uv run --with lightgbm python benchmarks/boosting.py [DIR | STATEMENTS]...

One model is trained for each graph, and each classifier ranks the same candidates. A folder's
valid file is withheld, and its test file is not used. A number gives a generated graph.
"""

import sys
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from scipy.special import expit

from kgcomplete import Settings
from kgcomplete.data.example import supply_chain
from kgcomplete.evaluation import discover
from kgcomplete.evaluation.dataset import Dataset
from kgcomplete.learn.classifier import GUESS, Classifier, _stack, _terms
from kgcomplete.learn.runtime import Runtime
from kgcomplete.learn.split import Splitter
from kgcomplete.suggesting import backtest, confidence
from kgcomplete.suggesting.holdout import Holdout
from kgcomplete.suggesting.selection import rank

FOLDS = 4
SHARED = {"objective": "binary", "verbose": -1, "max_bin": 63, "lambda_l2": 10}
SHARED |= {"feature_fraction": 0.3, "bagging_fraction": 0.8, "bagging_freq": 1, "num_threads": 2}


class Boosted:
    """Like `Classifier`, it corrects the guess in each fold, and is then stacked with it."""

    def __init__(self, **options):
        self.options = SHARED | options

    def fit(self, task, features, groups, _, labels, runtime):
        fitted, rows = Boosted(), np.column_stack([features, groups])
        shifts = np.linspace(-10, 10, 81)
        expected = expit(features[:, GUESS] + shifts[:, None]).mean(1)
        fitted.shift, fitted.trees = shifts[np.abs(expected - labels.mean()).argmin()], []
        odds = features[:, GUESS] + fitted.shift
        folds = runtime.rng(task).integers(FOLDS, size=len(labels))
        guess, given = odds.copy(), {"categorical_feature": [features.shape[1]]}
        for fold in range(FOLDS):
            seen = folds != fold
            train = lightgbm.Dataset(rows[seen], labels[seen], init_score=guess[seen], **given)
            valid = train.create_valid(rows[~seen], labels[~seen], init_score=guess[~seen])
            stop = [lightgbm.early_stopping(20, verbose=False)]
            trees = lightgbm.train(self.options, train, 400, [valid], callbacks=stop)
            odds[~seen] += trees.predict(rows[~seen], raw_score=True)
            fitted.trees.append(trees)
        fitted.stacking = _stack(_terms(odds, features), labels)
        return fitted, _terms(odds, features) @ fitted.stacking

    def log_odds(self, features, groups):
        rows = np.column_stack([features, groups])
        mean = np.mean([trees.predict(rows, raw_score=True) for trees in self.trees], 0)
        return _terms(mean + features[:, GUESS] + self.shift, features) @ self.stacking


CLASSIFIERS = {
    "networks": Classifier,
    "8 leaves": Boosted(num_leaves=8, learning_rate=0.08),
    "24 leaves": Boosted(num_leaves=24, learning_rate=0.05),
}
fit_confidences, fitted, seconds = backtest._confidences, {}, {}


def fit_each(generator, *given):
    generator.search = cache(generator.search)
    fit_confidences(generator, *given)  # So that the searches are not timed.
    for name, confidence.Classifier in CLASSIFIERS.items():
        started = time.perf_counter()
        fitted[name] = fit_confidences(generator, *given)
        seconds[name] = seconds.get(name, 0) + time.perf_counter() - started
    confidence.Classifier = Classifier
    return fitted["networks"]


def withheld_of(source):
    if source.isdigit():
        return Holdout.drawn(supply_chain(int(source)), 0.1, Splitter(0.1), "demo"), 0.1
    data = Dataset.read(Path(source))
    data = replace(data, splits={"train": data.splits["train"], "test": data.splits["valid"]})
    return discover.withhold_test(data), data.share("test")


def marks(source):
    withheld, share = withheld_of(source)
    trained = backtest.train(withheld.visible, Settings(missing_share=share), Runtime())
    generator = trained.generator(1000)
    generator.search = cache(generator.search)
    for name in CLASSIFIERS:
        for ranked in rank(replace(trained, confidence=fitted[name]), generator):
            right = withheld.confirms(ranked.candidates.statements, ranked.kind)
            top = ranked.top(1000)
            error = discover.calibration_error(ranked.confidence[top], right[top])
            counts = right[ranked.top(100)].sum(), right[top].sum()
            yield Path(source).name, ranked.kind.kind, name, *counts, error


backtest._confidences = fit_each
columns = ["graph", "kind", "classifier", "top_100", "top_1000", "calibration_error"]
table = pd.DataFrame([row for source in sys.argv[1:] for row in marks(source)], columns=columns)
totals = {"top_100": "sum", "top_1000": "sum", "calibration_error": "mean"}
print(table.to_string(), end="\n\n")
print(table.groupby("classifier").agg(totals).assign(seconds=pd.Series(seconds)).to_string())
