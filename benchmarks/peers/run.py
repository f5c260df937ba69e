"""Runs kgcomplete and its peers in turn, on this machine, and prints the ratios."""

import gc
import json
import os
import subprocess
import sys
import time
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

os.environ.setdefault("GOMP_SPINCOUNT", "20000")

import click
import database
import numpy as np
import ours
import torch
from platformdirs import user_cache_path
from triples import Triples

import kgcomplete

HERE = Path(__file__).parent
SETTINGS = tomllib.loads((HERE / "settings.toml").read_text())
PEERS = ["pykeen==1.11.1", "torchbiggraph==1.0.0", "setuptools<80"]
ROWS = ("race", "rank", "discover", "products", "database", "ask")
NEARLY = 0.005


class Peers:
    """They get an environment of their own, with our release of torch."""

    def __init__(self, folder, keep):
        self.python, self.keep = folder / "bin/python", keep
        self.results = json.loads(keep.read_text()) if keep and keep.exists() else {}
        if not self.python.exists():
            subprocess.run(["uv", "venv", "--python", sys.executable, folder], check=True)
            same = f"torch=={torch.__version__.partition('+')[0]}"
            subprocess.run(["uv", "pip", "install", "--python", folder, same, *PEERS], check=True)

    def run(self, peer, job, folder, **more):
        settings = json.dumps(SETTINGS[peer] | more)
        if (key := f"{peer} {job} {folder.name} {settings}") not in self.results:
            command = [self.python, HERE / f"run_{peer}.py", job, folder, settings]
            done = subprocess.run(command, capture_output=True, text=True)
            if done.returncode:
                sys.exit(done.stderr[-2000:])
            self.results[key] = json.loads(done.stdout.splitlines()[-1])
            if self.keep:
                self.keep.write_text(json.dumps(self.results, indent=1))
        return self.results[key]


def show(work, own, other, more=""):
    ratio = f"{other / own:.1f} times faster" if other > own else f"{own / other:.2f} times as long"
    print(f"{work}: {own:.4g} s against {other:.4g} s, {ratio}. {more}", flush=True)


def race(peers, folder, seconds):
    theirs = {
        peer: peers.run(peer, "race", folder, seconds=seconds, with_test=True) for peer in SETTINGS
    }
    reached = ours.race(Triples(folder), {peer: each["valid"] for peer, each in theirs.items()})
    for peer, other in theirs.items():
        if (own := reached.get(peer)) is None:
            print(f"{folder.name}: did not reach the {other['valid']:.3f} of {peer}.")
            continue
        near = next(at for at, mrr in other["curve"] if mrr >= other["valid"] - NEARLY)
        mrrs = (
            f"{split} {own[split]:.3f} against {other[split]:.3f}" for split in ("valid", "test")
        )
        more = f"MRR on {', '.join(mrrs)}. It was within {NEARLY} at {near} s."
        show(f"{folder.name}, to the best MRR of {peer}", own["seconds"], other["seconds"], more)


def ask(folder):
    """On WD50K: blank tails of test statements, then the same statements whole."""
    with TemporaryDirectory() as state:
        kgcomplete.train(
            next(folder.glob("train.*")), kgcomplete.Settings(time_budget=40), state=state
        )
        data = Triples(folder)
        rows = np.random.default_rng(0).permutation(data.test)[:200]
        for name, blank in (("a blank", "?"), ("a whole statement", None)):
            times = []
            for head, relation, tail in rows:
                asked = data.entities[head], data.relations[relation], blank or data.entities[tail]
                started = time.perf_counter()
                try:
                    kgcomplete.ask(*map(str, asked), state=state)
                except kgcomplete.KgcompleteError:  # Something that train lacks, or too rare.
                    continue
                times.append(1000 * (time.perf_counter() - started))
            median, most = np.percentile(times[1:], [50, 90])
            print(
                f"A warm ask of {name}: {median:.1f} ms, and {most:.1f} ms at the 90th percentile."
            )


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("rows", nargs=-1, type=click.Choice(ROWS))
@click.option("--minutes", default=10.0, help="For each peer to train on each data set.")
@click.option("--environment", type=Path, default=user_cache_path("kgcomplete") / "peers")
@click.option("--keep", type=Path, help="Save the peers' results here, and reuse those it has.")
def main(data, rows, minutes, environment, keep):
    """DATA has the folders codex-s, codex-m, fb15k-237 and wd50k. By default all ROWS run."""
    gc.set_threshold(100_000)  # As the command line does.
    peers, rows, codex = Peers(environment, keep), rows or ROWS, data / "codex-m"
    if "race" in rows:
        for name in ("codex-m", "fb15k-237"):
            race(peers, data / name, round(60 * minutes))
    if "rank" in rows:
        other = peers.run("pykeen", "rank", codex, width=128)
        show("Filtered ranking", ours.rank(Triples(codex), 128)["seconds"], other["seconds"])
    if "discover" in rows:
        own = ours.discover(Triples(data / "codex-s"))
        other = peers.run("pykeen", "discover", data / "codex-s", seconds=60)
        more = (
            f"Right: {own['right']} against {other['right']}. We trained {own['training']:.0f} s."
        )
        show("The 1,000 best new facts", own["seconds"], other["seconds"], more)
    if "products" in rows:
        found = ours.products(Triples(codex))
        show("A training step, beside its products", *found["step"])
        show("The top 80 for 512 queries, beside the product", *found["top"])
    if "database" in rows:
        found = database.measure()
        show("Export", *found["export"])
        show("Write", *found["write"])
    if "ask" in rows:
        ask(data / "wd50k")


if __name__ == "__main__":
    main()
