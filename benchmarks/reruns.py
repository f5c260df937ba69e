"""A full `sync` on a real Neo4j, then ten more, each after another 1% of the statements has come.

Usage: DIR, a folder for `evaluate`. The last round's graph is its train file, and is then trained
on from nothing for comparison. MRR is on a sample of test. A suggestion is right if it is in valid,
in test or still to come, and the missing share is set to theirs, as of the middle round.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from kgcomplete.api.demo import withheld_ids
from kgcomplete.config.settings import DEFAULTS
from kgcomplete.data.queries import KnownAnswers, Queries
from kgcomplete.evaluation.dataset import Dataset
from kgcomplete.evaluation.discover import calibration_error
from kgcomplete.graph.database import Database, connect
from kgcomplete.graph.load import load
from kgcomplete.graph.local.server import LocalServer
from kgcomplete.io.state import State
from kgcomplete.learn.ranking import filtered_ranks
from kgcomplete.pipeline import steps
from kgcomplete.progress import silent
from kgcomplete.suggesting.holdout import Holdout
from kgcomplete.suggesting.kinds import Fact
from kgcomplete.suggesting.queue import Queue

ROUNDS, QUERIES = 10, 5000
data = Dataset.read(Path(sys.argv[1]))
whole, train, rng = (
    data.snapshot("train", "valid", "test"),
    data.snapshot("train"),
    np.random.default_rng(0),
)
arrival = (rng.random(len(train.facts)) * 100).astype(int) - (99 - ROUNDS)
share = 1 - 0.95 * len(train.facts) / len(whole.facts)
truth = set(withheld_ids(Holdout(whole, {Fact: whole.facts})))
asked = rng.permutation(len(data.facts("test").roles))[:QUERIES]


def mrr(state):
    """A query with anything that the model has never met counts as a miss."""
    trained, _ = steps.restore(state, DEFAULTS, silent)
    model, vocab = trained.model, trained.model.snapshot.vocabulary
    test = data.snapshot("test").aligned(vocab).facts
    unseen = (test.entities >= vocab.n_entities) | (test.roles >= trained.vocabulary.n_roles)
    queries = Queries(test, asked[~np.isin(test.owners[asked], test.owners[unseen])])
    every = whole.aligned(vocab).facts
    known = KnownAnswers(
        every.take(np.bincount(every.owners, every.entities >= vocab.n_entities) == 0)
    )
    return np.sum(1 / filtered_ranks(model.score, queries, known, vocab.n_entities)) / QUERIES


def sync(name, login, state, *flags):
    command = [sys.executable, "-m", "kgcomplete", "sync", "--state", state.folder, *flags]
    command += ["--missing-share", f"{share:.2f}", "--log-format", "json"]
    variables = {"NEO4J_URI": login.uri, "NEO4J_PASSWORD": login.password}
    started = time.perf_counter()
    done = subprocess.run(
        command, env=os.environ | variables, check=True, capture_output=True, text=True
    )
    seconds, queue = time.perf_counter() - started, Queue.load(state.suggestions)
    facts = [each for each in queue.suggestions if each.kind == "fact"]
    confidence, right = (
        np.array([s.confidence for s in facts]),
        np.array([s.id in truth for s in facts]),
    )
    figures = mrr(state), right.mean(), confidence.mean(), calibration_error(confidence, right)
    print(f"{name:10} {seconds:7.1f}", *(f"{each:.3f}" for each in figures), flush=True)
    print(done.stderr.splitlines()[-1], file=sys.stderr)


with TemporaryDirectory() as folder:
    server, state = LocalServer(Path(folder) / "neo4j"), State(Path(folder) / "state")
    try:
        login = server.start()
        print("round      seconds  MRR  right  confidence  calibration error")
        with connect(login) as driver:
            for number in range(ROUNDS + 1):
                graph = train.with_facts(train.facts.take(arrival.clip(0) == number))
                load(Database(driver), graph.compacted(np.zeros(data.vocabulary.n_entities, bool)))
                sync(str(number), login, state)
        sync("unchanged", login, state)
        sync("retrained", login, state, "--retrain")
    finally:
        server.stop()
