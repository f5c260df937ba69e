"""The discovery task: run what `sync` runs on a graph that lacks something known, and mark it."""

import time
from dataclasses import replace

import numpy as np

from kgcomplete.config.settings import Settings
from kgcomplete.data.arrays import Floats, Mask
from kgcomplete.data.vocabulary import ABSENT
from kgcomplete.evaluation.dataset import Dataset
from kgcomplete.evaluation.tasks import Report
from kgcomplete.learn.runtime import Runtime
from kgcomplete.learn.split import Splitter
from kgcomplete.suggesting import backtest
from kgcomplete.suggesting.holdout import Holdout
from kgcomplete.suggesting.kinds import Fact
from kgcomplete.suggesting.selection import rank

DEPTHS = (100, 1000, 10_000)
_CALIBRATED = 1000  # The length of a default queue.
_BINS = 5  # Few, so that each has enough suggestions to measure.


def withhold_test(data: Dataset) -> Holdout:
    """The test facts, and the same share of the other facts' qualifiers."""
    known, test = data.snapshot("train", "valid"), data.facts("test")
    withheld = Holdout.drawn(known, data.share("test"), Splitter(), "discover", {Fact: test})
    return without_unmentioned(withheld)


def without_unmentioned(withheld: Holdout) -> Holdout:
    """An entity that only withheld facts mention would not be in a user's graph at all."""
    whole = withheld.visible.vocabulary
    mentioned = np.bincount(withheld.visible.facts.entities, minlength=whole.n_entities)
    vocabulary = replace(whole, label_set_of=np.where(mentioned > 0, whole.label_set_of, ABSENT))
    return replace(withheld, visible=replace(withheld.visible, vocabulary=vocabulary))


def discover(withheld: Holdout, settings: Settings, runtime: Runtime) -> Report:
    started = time.perf_counter()
    trained = backtest.train(withheld.visible, settings, runtime)
    report: Report = {"stated_share": settings.missing_share}
    seconds = time.perf_counter() - started
    generator = trained.generator(settings.limit)
    rankings = {ranked.kind: ranked for ranked in rank(trained, generator)}
    for kind, missing in withheld.hidden.items():
        if not len(missing) and kind not in rankings:
            continue
        baseline = kind.popular(withheld.visible, DEPTHS[-1])
        popular = withheld.confirms(baseline, kind)[kind.allowed(baseline, generator.constraints)]
        marks: Report = {"withheld": len(missing), "offered": 0}
        report[f"{kind.kind}s"] = marks
        if ranked := rankings.get(kind):
            right = withheld.confirms(ranked.candidates.statements, kind)
            marks |= {f"right_at_{k}": float(right[ranked.top(k)].sum() / k) for k in DEPTHS}
            top = ranked.top(_CALIBRATED)
            offered = ranked.top(settings.limit, settings.min_confidence)
            marks["calibration_error"] = calibration_error(ranked.confidence[top], right[top])
            marks["mean_confidence"] = float(ranked.confidence[top].mean()) if len(top) else None
            marks["offered"], marks["offered_right"] = len(offered), int(right[offered].sum())
        marks |= {f"popularity_right_at_{k}": float(popular[:k].sum() / k) for k in DEPTHS}
    test_seconds = time.perf_counter() - started - seconds
    return report | {"train_seconds": seconds, "test_seconds": test_seconds}


def calibration_error(confidence: Floats, right: Mask) -> float:
    """Expected calibration error: the mean gap between confidence and precision, in equal bins."""
    bins = np.array_split(np.argsort(confidence, kind="stable"), _BINS)
    return float(sum(abs(np.sum(confidence[b] - right[b])) for b in bins) / max(len(right), 1))
