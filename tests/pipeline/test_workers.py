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
from kgcomplete.learn.split import Splitter
from kgcomplete.pipeline import model_file
from kgcomplete.suggesting.holdout import Holdout
from kgcomplete.suggesting.kinds import Fact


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


def test_two_workers_rank_as_one_does(run, tmp_path, write_tsv):
    data = Holdout.drawn(supply_chain(2000), 0.15, Splitter(), "workers")
    write_tsv(tmp_path / "train.tsv", data.visible, data.visible.facts)
    write_tsv(tmp_path / "test.tsv", data.visible, data.hidden[Fact])
    workers = torchrun("-m", "kgcomplete", "evaluate", ".", "--json")
    printed, errors = workers.communicate()
    assert workers.returncode == 0, errors
    assert json.loads(printed)["mrr"] == pytest.approx(
        kgcomplete.evaluate(tmp_path)["mrr"], abs=0.01
    )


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
    assert trained.model.components.retriever.entities.weights.any(1).all()
    alone = kgcomplete.suggest(quick)
    assert len(set(alone["id"]) & {row["id"] for (row,) in queue()}) >= 0.9 * len(alone)
