"""The discovery task: run what `sync` runs on a graph that lacks something known, and mark it."""

import time
from dataclasses import replace

import numpy as np

from kgcomplete.config.settings import Settings
from kgcomplete.data.arrays import Floats, Ints, Mask, distinct, mix, rank_within, spread
from kgcomplete.data.roles import HEAD, TAIL, role_of
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.data.suggestions import KINDS
from kgcomplete.data.vocabulary import ABSENT
from kgcomplete.evaluation.dataset import Dataset
from kgcomplete.evaluation.tasks import Report
from kgcomplete.learn.open_slots import role_counts
from kgcomplete.learn.rates import Matrix
from kgcomplete.learn.runtime import Runtime
from kgcomplete.learn.split import Holdout, Splitter
from kgcomplete.suggesting import backtest
from kgcomplete.suggesting.candidates import CandidateGenerator
from kgcomplete.suggesting.constraints import Constraints
from kgcomplete.suggesting.selection import rank

DEPTHS = (100, 1000, 10_000)
_CALIBRATED = 1000
_BINS = 5


def withhold_test(data: Dataset) -> Holdout:
    """The test facts, and the same share of the other facts' qualifiers."""
    whole = data.snapshot("train", "valid", "test")
    is_test = np.arange(len(whole.facts)) >= len(whole.facts) - len(data.facts("test"))
    withheld = Holdout.of(
        whole, is_test, Splitter().draw_slots(whole, "discover") < data.share("test")
    )
    # An entity that only withheld facts mention would not be in a user's graph at all.
    mentioned = np.bincount(withheld.visible.facts.entities, minlength=data.vocabulary.n_entities)
    label_set_of = np.where(mentioned > 0, data.vocabulary.label_set_of, ABSENT)
    vocabulary = replace(data.vocabulary, label_set_of=label_set_of)
    return replace(withheld, visible=replace(withheld.visible, vocabulary=vocabulary))


def discover(withheld: Holdout, settings: Settings, runtime: Runtime) -> Report:
    started = time.perf_counter()
    trained = backtest.train(withheld.visible, settings, runtime)
    report: Report = {"missing_share": settings.assumed_share}
    seconds = time.perf_counter() - started
    generator = CandidateGenerator(trained.model, trained.slots, trained.vouched, settings.limit)
    rankings = {ranked.kind: ranked for ranked in rank(trained, generator)}
    for kind, missing, baseline in zip(
        KINDS,
        (withheld.facts, withheld.qualifiers),
        (popular_facts, popular_qualifiers),
        strict=True,
    ):
        if not len(missing) and kind not in rankings:
            continue
        popular = withheld.confirms(
            baseline(withheld.visible, generator.constraints, DEPTHS[-1]), kind
        )
        marks: Report = {"withheld": len(missing), "offered": 0}
        report[f"{kind}s"] = marks
        if ranked := rankings.get(kind):
            right = withheld.confirms(ranked.candidates.statements, kind)
            marks |= {f"right_at_{k}": float(right[ranked.top(k)].sum() / k) for k in DEPTHS}
            top, offered = (
                ranked.top(_CALIBRATED),
                ranked.top(settings.limit, settings.min_confidence),
            )
            marks["calibration_error"] = calibration_error(ranked.confidence[top], right[top])
            marks["mean_confidence"] = float(ranked.confidence[top].mean()) if len(top) else None
            marks["offered"], marks["offered_right"] = len(offered), int(right[offered].sum())
        marks |= {f"popularity_right_at_{k}": float(popular[:k].sum() / k) for k in DEPTHS}
    return report | {
        "train_seconds": seconds,
        "test_seconds": time.perf_counter() - started - seconds,
    }


def calibration_error(confidence: Floats, right: Mask) -> float:
    """The mean gap between confidence and the share right, over five bins of equal size."""
    bins = np.array_split(np.argsort(confidence, kind="stable"), _BINS)
    return float(sum(abs(np.sum(confidence[b] - right[b])) for b in bins) / max(len(right), 1))


def popular_facts(snapshot: Snapshot, constraints: Constraints, count: int) -> Statements:
    """The new triples whose ends play their roles most often, for the size of their relation."""
    counts = role_counts(snapshot.vocabulary, snapshot.facts).T.tocsr()
    triples, scores = [], []
    for relation in distinct(snapshot.facts.relations):
        (heads, as_head), (tails, as_tail) = (
            _by_count(counts[[role_of(relation, end)]]) for end in (HEAD, TAIL)
        )
        # The best n products all have ranks whose own product is at most n.
        widths = np.minimum(3 * count // np.arange(1, len(heads) + 1), len(tails))
        head, tail = spread(np.zeros(len(heads), np.int64), widths)
        score = as_head[head] * as_tail[tail] / as_head.sum()
        best = np.argsort(-score, kind="stable")[: 3 * count]
        triples.append(
            np.column_stack([heads[head], np.full(len(head), relation), tails[tail]])[best]
        )
        scores.append(score[best])
    best = np.argsort(-np.concatenate(scores), kind="stable")[: 50 * count]
    ranked = Statements.build(np.concatenate(triples)[best])
    return ranked.take(np.flatnonzero(constraints.allow_facts(ranked))[:count])


def _by_count(row: Matrix) -> tuple[Ints, Floats]:
    order = np.argsort(-row.data, kind="stable")
    return row.indices[order], row.data[order]


def popular_qualifiers(snapshot: Snapshot, constraints: Constraints, count: int) -> Statements:
    """Each relation's commonest qualifier under each key, on statements that can take it."""
    facts = snapshot.facts
    owners, keys, values = facts.qualifiers.T
    kinds, times = np.unique(
        np.column_stack([facts.relations[owners], keys, values]), axis=0, return_counts=True
    )
    sizes = np.bincount(facts.relations)
    kinds = kinds[np.argsort(-times / sizes[kinds[:, 0]], kind="stable")]
    kinds = kinds[rank_within(mix(kinds[:, 0], kinds[:, 1])) == 0]
    kinds = kinds[np.cumsum(sizes[kinds[:, 0]]) - sizes[kinds[:, 0]] < 100 * count]
    kind, at = spread(np.cumsum(sizes)[kinds[:, 0]] - sizes[kinds[:, 0]], sizes[kinds[:, 0]])
    targets = facts.take(np.argsort(facts.relations, kind="stable")[at])
    ranked = targets.with_qualifier(kinds[kind, 1], kinds[kind, 2])
    return ranked.take(np.flatnonzero(constraints.allow_qualifiers(ranked))[:count])
