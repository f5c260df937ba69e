"""Figures, drawn without a display."""

import warnings
from pathlib import Path

import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

from kgcomplete.errors import InputError

ENDINGS = (".png", ".svg", ".pdf")
_NAMED = 10


@rc_context({"text.parse_math": False})
def save_slice_study(frame: pd.DataFrame, path: Path) -> None:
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
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")
            figure.savefig(path, dpi=110)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
