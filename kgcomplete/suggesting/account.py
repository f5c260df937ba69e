"""What a run can tell a data owner about itself. It is saved with the suggestions."""

from collections import Counter
from typing import Any

import numpy as np

from kgcomplete.data.arrays import distinct
from kgcomplete.data.feedback import tallied
from kgcomplete.data.roles import predicate_of
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.models.base import Pattern
from kgcomplete.suggesting.confidence.open_ended import reliability
from kgcomplete.suggesting.queue import Queue
from kgcomplete.suggesting.trained import Trained

_PATTERNS = 12  # As many as fit a section of the report.
_MEASURES = ("examples", "hidden", "mrr", "popularity_mrr")
_MOVED = 0.05  # A smaller change in MRR is within the noise between runs.


def quality(trained: Trained) -> list[dict[str, Any]]:
    """What the backtest found for each relation and qualifier key."""
    rows, estimate = [], trained.scorer.estimate
    for each in trained.quality:
        stated, estimated = estimate.stated_share(each.target), estimate.share(each.target)
        rows.append({
            "kind": each.kind,
            "name": trained.vocabulary.predicates[predicate_of(each.target)],
            **{name: getattr(each, name) for name in _MEASURES},
            "missing_share": None if each.refusal else stated or estimated,
            "estimated_share": None if each.refusal else estimated,
            "refusal": each.refusal or None,
        })  # fmt: skip
    return rows


def account(trained: Trained, patterns: Counter[Pattern]) -> dict[str, Any]:
    strongest = sorted(patterns, key=lambda p: -p.hits / (p.trials + 5) * np.log1p(patterns[p]))
    figures = snapshot_account(trained.model_input.exact)
    for fit in trained.fits.values():
        figures["reliability"]["backtest"] += reliability(fit.chances, fit.hits)
    shown = [p._asdict() | {"suggestions": patterns[p]} for p in strongest[:_PATTERNS]]
    return figures | {"quality": quality(trained), "patterns": shown}


def snapshot_account(exact: Snapshot) -> dict[str, Any]:
    """The part that needs no model."""
    vocab, verdicts = exact.vocabulary, [each for each in exact.feedback if not each.is_outcome]
    firsts = np.array([each.confidence for each in verdicts])
    accepted = np.array([each.accepted for each in verdicts], bool)
    properties = {vocab.predicate_names[at] for at in distinct(exact.attributes.relations)}
    return {
        "statements": len(exact.facts),
        "relations": exact.relation_sizes,
        "nodes": exact.n_nodes,
        "traits": sorted(properties),
        "omitted": exact.omitted,
        "quality": [],
        "reliability": {"backtest": [], "verdicts": reliability(firsts, accepted)},
        "patterns": [],
        "track_record": tallied(exact.feedback),
        "changes": None,
    }


def changes(earlier: Queue, later: Queue) -> dict[str, Any] | None:
    if not earlier.account or earlier.source != later.source:
        return None
    before, after = ({each.id for each in queue.suggestions} for queue in (earlier, later))
    then, now = (
        {(row["kind"], row["name"]): row["mrr"] for row in queue.account["quality"] if row["mrr"]}
        for queue in (earlier, later)
    )
    shared = ((key, then[key], mrr) for key, mrr in now.items() if key in then)
    moved = [(name, old, new) for (_, name), old, new in shared if abs(new - old) >= _MOVED]
    return {
        "run": earlier.run,
        "statements": earlier.account["statements"],
        **{"new": len(after - before), "kept": len(after & before), "gone": len(before - after)},
        "quality": sorted(moved, key=lambda row: -abs(row[2] - row[1]))[:_PATTERNS],
    }
