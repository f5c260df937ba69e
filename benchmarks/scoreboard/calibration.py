"""Whether the default queue's confidence is true, on graphs that lack a known share."""

from itertools import product
from pathlib import Path

import click
import numpy as np
import pandas as pd
from graphs import Graph

from kgcomplete.config.settings import DEFAULTS, Settings
from kgcomplete.data.arrays import coin
from kgcomplete.data.example import supply_chain
from kgcomplete.evaluation.dataset import Dataset
from kgcomplete.evaluation.discover import calibration_error, without_unmentioned
from kgcomplete.learn.runtime import Runtime
from kgcomplete.learn.split import Splitter
from kgcomplete.schema.shape import shape
from kgcomplete.suggesting import backtest
from kgcomplete.suggesting.holdout import Holdout
from kgcomplete.suggesting.kinds import Fact
from kgcomplete.suggesting.selection import rank

GRAPHS = ("attack", "codex-s", "wd50k", "generated")
TOLD_FROM = 0.3  # Where this much is withheld, the estimate is compared with being told.
GENERATED_STATEMENTS = 20_000


def withheld(folder, name, share, split):
    """A graph less a share of its facts and qualifiers. With no share, less its valid and test."""
    purpose = f"split {split}"
    if name == "generated":
        world = supply_chain(GENERATED_STATEMENTS, seed=split)
        return Holdout.drawn(world, share, Splitter(), purpose)
    if (path := folder / "graphs" / name / "graph.jsonl.gz").exists():
        whole, _ = shape(Graph.read(path).as_exported()[0], DEFAULTS)
    else:
        data = Dataset.read(folder / name)
        whole = data.snapshot("train", "valid", "test")
        if share is None:
            rest = {Fact: data.facts("valid", "test")}
            return without_unmentioned(
                Holdout.drawn(data.snapshot("train"), 0, Splitter(), "", rest)
            )
    is_gone = coin(whole.vocabulary.triple_hashes(whole.facts), purpose) < share
    visible, gone = whole.with_facts(whole.facts.take(~is_gone)), {Fact: whole.facts.take(is_gone)}
    holdout = Holdout.drawn(visible, share, Splitter(), purpose, gone)
    return holdout if path.exists() else without_unmentioned(holdout)


def measured(folder, name, share, split, seed=0):
    """A row for each kind's queue, and what the same model finds when it is told the share."""
    holdout = withheld(folder, name, share, split)
    trained = backtest.train(holdout.visible, Settings(seed=seed), Runtime(seed))
    generator = trained.generator(DEFAULTS.limit)

    def queues(model):
        for ranked in rank(model, generator):
            queue = ranked.take(ranked.top(DEFAULTS.limit, DEFAULTS.min_confidence))
            right = holdout.confirms(queue.candidates.statements, ranked.kind)
            yield {"kind": ranked.kind.kind, "confidence": queue.confidence, "right": right}

    is_told = bool(share and share >= TOLD_FROM)
    told = trained.told(Settings(missing_share=share or None))
    if_told = {row["kind"]: row["right"].sum() for row in queues(told)} if is_told else {}
    run = {"graph": name, "withheld": "valid, test" if share is None else f"{share:.0%}"}
    return [run | row | {"told": if_told.get(row["kind"])} for row in queues(trained)]


def summary(rows):
    """Counts are means over the runs. `error` is of their queues together, and `each` of each."""

    def together(runs):
        confidence, right = (np.concatenate(list(runs[name])) for name in ("confidence", "right"))
        errors = map(calibration_error, runs["confidence"], runs["right"], strict=True)
        return pd.Series({
            "written": round(len(right) / len(runs)),
            "right": round(right.sum() / len(runs)),
            "promised": round(confidence.sum() / len(runs)),
            "right if told": f"{runs['told'].astype(float).mean():.0f}",
            "error": f"{calibration_error(confidence, right):.3f}",
            "each": " ".join(f"{error:.3f}" for error in errors),
        })  # fmt: skip

    groups = pd.DataFrame(rows).groupby(["graph", "kind", "withheld"], sort=False)
    return groups.apply(together).to_string()


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.argument("names", nargs=-1)
@click.option("--share", "shares", type=float, multiple=True, default=[0, 0.03, 0.1, 0.3])
@click.option("--split", "splits", type=int, multiple=True, default=[1, 2, 3])
@click.option("--seeds", type=int, help="Instead, learn from train alone with this many seeds.")
def main(folder, names, shares, splits, seeds):
    runs = list(product([None], [0], range(seeds)) if seeds else product(shares, splits))
    for name in names or GRAPHS:
        print(summary([row for run in runs for row in measured(folder, name, *run)]), flush=True)


if __name__ == "__main__":
    main()
