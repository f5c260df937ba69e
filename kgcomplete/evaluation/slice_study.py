"""The slice study: the NTN's size, time and accuracy for each number of slices."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from kgcomplete.config.settings import Settings
from kgcomplete.evaluation.dataset import Dataset
from kgcomplete.evaluation.tasks import Report, classify
from kgcomplete.learn.runtime import Runtime
from kgcomplete.models.ntn.model import count_parameters


def study(data: Dataset, trials: Sequence[Settings], runtime: Runtime) -> pd.DataFrame:
    """The first trial chooses how negatives are drawn, so that the rest differ only in slices."""
    rows: list[Report] = []
    for settings in trials:
        each, total = count_parameters(data.snapshot("train"), settings)
        sizes = {"slices": settings.slices, "parameters": total, "parameters_per_relation": each}
        share = rows[0].get("slot_share") if rows else settings.slot_share
        options = replace(settings.model_options, slot_share=share)
        rows.append(sizes | classify(data, replace(settings, model_options=options), runtime))
    frame = pd.DataFrame(rows).drop(columns=["test_statements", "test_seconds"])
    return frame.assign(best=frame.index == frame["valid_accuracy"].idxmax())
