"""The slice study: the NTN's size, time and accuracy for each number of slices."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

from kgcomplete.config.settings import Settings
from kgcomplete.errors import InputError
from kgcomplete.evaluation.dataset import Dataset
from kgcomplete.evaluation.tasks import Report, classify
from kgcomplete.learn.runtime import Runtime
from kgcomplete.models.ntn.model import count_parameters

PLOT_ENDINGS = (".png", ".svg", ".pdf")
_NAMED = 10  # The colours that matplotlib cycles through.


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


@rc_context({"text.parse_math": False})
def save_plot(frame: pd.DataFrame, path: Path) -> None:
    figure = Figure(figsize=(13, 4), layout="constrained")
    overall, cost, relations = figure.subplots(1, 3)
    counts = frame["slices"]
    overall.plot(counts, frame["valid_accuracy"], "o--", label="valid")
    overall.plot(counts, frame["accuracy"], "o-", label="test")
    overall.axvline(counts[frame["best"]].item(), color="grey", lw=1, label="best on valid")
    overall.legend()
    cost.bar(counts, frame["train_seconds"])
    each = pd.DataFrame(list(frame["accuracy_by_relation"]))
    lines = relations.plot(counts, each, ".-")
    if len(lines) <= 2 * _NAMED:
        for line in lines[_NAMED:]:
            line.set_linestyle("--")
        names = [name.strip("_")[:30] for name in each.columns]
        relations.legend(lines, names, fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))
    titles = ("Accuracy", "Seconds to train", "Test accuracy of each relation")
    for axes, title in zip((overall, cost, relations), titles, strict=True):
        axes.set(title=title, xlabel="slices", xticks=list(counts))
    with InputError.on_os_error(f"Cannot write {path}"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(path, dpi=110)
