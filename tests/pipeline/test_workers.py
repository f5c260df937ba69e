"""Two workers under torchrun, on loopback."""

import json
import os
import socket
import subprocess
import sys

import psutil
import pytest

import kgcomplete
from kgcomplete.data.example import supply_chain
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.io.state import State
from kgcomplete.learn.runtime import Runtime
from kgcomplete.learn.split import Holdout, Splitter
from kgcomplete.pipeline import model_file

WORKER = """
import json, sys
from pathlib import Path
from kgcomplete import pipeline, progress, settings
from kgcomplete.evaluation import dataset, tasks

runtime = pipeline.runtime_of(settings.DEFAULTS, progress.silent, shared=True)
data = dataset.Dataset.read(Path())
model = tasks.fitted(data, settings.DEFAULTS, runtime, True)
report = tasks.ranked(model, data, data.facts("test"), "entity")
geometry = model.gatherer.geometry
tables = model.parts.retriever.entities, geometry.implied, geometry.directions, geometry.regions
report["held"] = [len(table.weights) / data.vocabulary.n_entities for table in tables]
Path(f"{runtime.team.rank}.json").write_text(json.dumps(report))
"""


def torchrun(*arguments):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = ["--master-addr", "127.0.0.1", "--master-port", str(free.getsockname()[1])]
    command = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", *address]
    return subprocess.Popen(
        [*command, *arguments],
        env=os.environ | {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1)},
        **dict.fromkeys(("stdout", "stderr"), subprocess.PIPE),
        text=True,
    )


def test_each_worker_holds_half_and_the_mrr_is_that_of_one(run, tmp_path, write_tsv):
    data = Holdout.drawn(supply_chain(2000), 0.15, Splitter(), "crew")
    write_tsv(tmp_path / "train.tsv", data.visible, data.visible.facts)
    write_tsv(tmp_path / "test.tsv", data.visible, data.facts)
    (tmp_path / "worker.py").write_text(WORKER)
    workers = torchrun("worker.py")
    _, errors = workers.communicate()
    assert workers.returncode == 0, errors
    alone = kgcomplete.evaluate(tmp_path)["mrr"]
    for rank in (0, 1):
        report = json.loads((tmp_path / f"{rank}.json").read_text())
        assert report["mrr"] == pytest.approx(alone, abs=0.01)
        assert report["held"] == pytest.approx([0.5] * 4, abs=0.01)


def test_one_worker_writes_and_a_killed_one_fails_the_run(
    sync, driver, quick, quick_flags, queue, cypher
):
    command = "-m", "kgcomplete", "sync", "--retrain", "--json", "--log-format=json", *quick_flags
    before, workers = queue(), torchrun(*command)
    assert any('"step": "train"' in line for line in workers.stderr)
    children = psutil.Process(workers.pid).children()
    next(child for child in children if child.environ().get("RANK") == "1").kill()
    workers.communicate()
    assert workers.returncode
    assert queue() == before
    assert kgcomplete.status(driver).problem

    workers = torchrun(*command)
    printed, errors = workers.communicate()
    assert workers.returncode == 0, errors
    assert json.loads(printed)["written"] == len(queue()) >= 40
    assert cypher("MATCH (r:KgcRun {status: 'complete'}) RETURN count(r)") == [[2]]
    state = State(".kgcomplete")
    trained = model_file.load(state.model, Snapshot.load(state.snapshot), Runtime())
    assert trained.model.parts.retriever.entities.weights.any(1).all()
    alone = kgcomplete.suggest(quick)
    assert len(set(alone["id"]) & {row["id"] for (row,) in queue()}) >= 0.9 * len(alone)
