"""Break a run while users write, delete and decide. The next one must put everything right.

KGCOMPLETE_TEST_FAULTS lists the numbers of the trials to run. Each has its own seed.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from types import SimpleNamespace

import neo4j
import pytest

import kgcomplete
from kgcomplete.errors import BusyError, ConnectError, StateError


def kill(step, world, rng):
    """SIGKILL the command at a random point of a step, or sooner if the run gets to its end."""
    command = [sys.executable, "-m", "kgcomplete", "sync", "--log-format=json", *world.flags]
    seconds = {"export": 0.3, "train": 6, "suggest": 1, "write": 0.3}[step] * rng.random()
    while True:
        with subprocess.Popen(
            command + ["--retrain"] * (step == "train"),
            env=world.env,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        ) as process:
            assert any(json.loads(line).get("step") == step for line in process.stderr)
            time.sleep(seconds)
            process.kill()
        if process.returncode and world.status().runs["status"][0] == "interrupted":
            assert world.status().problem
            return
        world.edit(rng)
        seconds /= 2


def restart(task, world, rng):
    with ThreadPoolExecutor() as pool:
        restarts = []

        def progress(now, *_):
            if task in now and not restarts:
                world.server.crash()
                restarts.append(pool.submit(world.server.start))

        with suppress(ConnectError):
            world.sync(progress=progress)
        restarts[0].result()
    world.driver.execute_query("RETURN 1")


def drop(world, rng):
    messages, chosen = count(), rng.randrange(8, 110)
    with world.proxy(lambda _: next(messages) == chosen) as login:
        assert kgcomplete.sync(login, world.settings, state=world.state).written.written


def fill_disk(world, rng):
    name = rng.choice(["snapshot", "model", "suggestions", "runs"])
    (world.state / f"{name}.npz.partial").symlink_to("/dev/full")
    with pytest.raises(StateError, match="No space left"):
        world.sync()


def damage(world, rng):
    path = rng.choice(sorted(world.state.glob("*.npz")))
    content = path.read_bytes()
    at = rng.randrange(len(content))
    rng.choice([
        lambda: path.write_bytes(content[:at]),
        lambda: path.write_bytes(content[:at] + rng.randbytes(200) + content[at + 200 :]),
        path.unlink,
        lambda: shutil.rmtree(world.state),
    ])()  # fmt: skip


def overlap(world, rng):
    other = shutil.copytree(world.state, world.state.with_name(f"other {rng.random()}"))
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(world.sync, state=state) for state in (world.state, other)]
    assert {type(run.exception()) for run in runs} - {BusyError} == {type(None)}


FAULTS = {
    "kill-write": partial(kill, "write"),
    "drop": drop,
    "restart-export": partial(restart, "Exporting"),
    "full-disk": fill_disk,
    "damage": damage,
    "kill-train": partial(kill, "train"),
    "kill-export": partial(kill, "export"),
    "kill-suggest": partial(kill, "suggest"),
    "restart-write": partial(restart, "Writing"),
    "overlap": overlap,
}
TRIALS = map(int, os.environ.get("KGCOMPLETE_TEST_FAULTS", "0 2 3 4 5 11").split())
TRIALS = [(number, list(FAULTS)[number % len(FAULTS)]) for number in TRIALS]


@pytest.fixture(scope="module")
def world(prepare, server, driver, cypher, dropping_proxy, quick, quick_flags, tmp_path_factory):
    state, login = tmp_path_factory.mktemp("faults") / "state", server.login

    def edit(rng):
        cypher(
            "MATCH (a:Plant), (b:Part) WHERE NOT (a)--(b) WITH a, b ORDER BY a.id, b.id "
            "SKIP $some LIMIT 1 CREATE (a)-[:STOCKS]->(b)",
            some=rng.randrange(100),
        )

    return SimpleNamespace(
        sync=prepare(state),
        status=partial(kgcomplete.status, driver, state=state),
        flags=[*quick_flags, "--state", state],
        env=os.environ | {"NEO4J_URI": login.uri, "NEO4J_PASSWORD": login.password},
        **{"state": state, "server": server, "driver": driver, "settings": quick},
        **{"proxy": dropping_proxy, "edit": edit, "decided": {}},
    )


@contextmanager
def busy_users(cypher):
    """They add suppliers, link them to real parts, and delete them again."""
    stop = threading.Event()

    def work():
        for number in count():
            with suppress(neo4j.exceptions.DriverError, neo4j.exceptions.Neo4jError):
                cypher(
                    "MATCH (p:Part) WITH p SKIP $at LIMIT 1 "
                    "CREATE (:Supplier {id: 'passing ' + $at, passing: true})-[:SUPPLIES]->(p)",
                    at=number % 40,
                )
                cypher(
                    "MATCH (n:Supplier {id: 'passing ' + $at}) DETACH DELETE n",
                    at=(number - 3) % 40,
                )
            if stop.wait(0.05):
                return

    with ThreadPoolExecutor() as pool:
        working = pool.submit(work)
        try:
            yield
        finally:
            stop.set()
            working.result()
            cypher("MATCH (n:Supplier {passing: true}) DETACH DELETE n")


@pytest.mark.parametrize("number, fault", TRIALS)
def test_the_next_run_succeeds(world, cypher, user_data, queue, number, fault):
    rng = random.Random(number)
    world.edit(rng)
    facts = [row["id"] for (row,) in queue() if row["kind"] == "fact"]
    for id, status in zip(rng.sample(facts, 2), ("accepted", "rejected"), strict=True):
        cypher("MATCH ()-[s:SUGGESTED {id: $id}]->() SET s.status = $status", id=id, status=status)
        world.decided[id] = status
    before = user_data()

    with busy_users(cypher):
        FAULTS[fault](world, rng)
    result = world.sync()

    after = user_data()
    assert {element: after[element] for element in before} == before
    added = [after[element] for element in after.keys() - before.keys()]
    assert len([edge for edge in added if edge[-1]]) == 1, "Only the accepted fact has properties."
    assert {edge[1] for edge in added if not edge[-1]} <= {"STOCKS"}
    decisions = cypher("MATCH (d:KgcDecision) RETURN d.id, d.status")
    assert sorted(map(tuple, decisions)) == sorted(world.decided.items())
    assert [row["id"] for (row,) in queue()] == sorted(result.suggestions["id"])
    assert len(result.suggestions) >= 40
    assert cypher("MATCH (l:KgcLease) RETURN l") == []
    assert world.status().problem is None
