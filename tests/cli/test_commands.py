import os
import pty
import random
import socket
import subprocess
from pathlib import Path

import pandas as pd
import psutil
import pytest
from kgcomplete.cli.logs import as_text

import kgcomplete
from kgcomplete.api import frames
from kgcomplete.graph.load import load
from kgcomplete.graph.local.server import LocalServer
from kgcomplete.io.state import State
from kgcomplete.suggesting.queue import Queue

DESIGN_QUERY = """
MATCH (a)-[s:SUGGESTED {status: 'pending'}]->(b) WHERE s.confidence > 0.8
RETURN s.text, s.confidence, s.reasons ORDER BY s.confidence DESC
"""


def test_help_imports_nothing_heavy(run):
    imported = run("sync", "--help", PYTHONPROFILEIMPORTTIME="1").stderr
    assert "click" in imported
    assert not [name for name in ("torch", "numpy", "pandas", "numba", "neo4j") if name in imported]


def test_sync_end_to_end(connected, database, driver, withheld, cypher, user_data, login):
    load(database, withheld.visible)
    before = user_data()
    quick = "--model", "ntn", "--width", 32, "--epochs", 8, "--min-confidence", 0
    dry = connected("sync", "--dry-run", "--limit", 40, *quick, "--json")
    assert (dry["facts"], dry["qualifiers"], dry["written"]) == (40, 0, 0)
    assert cypher("MATCH (n:KgcRun) RETURN n") == cypher(DESIGN_QUERY) == []

    first = connected("sync", "--json")
    assert first["written"] == first["facts"] + first["qualifiers"] > 300
    assert len(cypher(DESIGN_QUERY)) > 100
    (keys,) = cypher("MATCH ()-[s:SUGGESTED {kind: 'qualifier'}]->() RETURN keys(s) LIMIT 1")[0]
    assert set(keys) >= {
        *("id", "text", "kind", "relation", "key", "value", "confidence", "reasons", "status"),
        *("model", "run", "suggested_at"),
    }

    rejected = [
        next(s for s in first["suggestions"] if s["kind"] == k)["id"] for k in ("fact", "qualifier")
    ]
    cypher("MATCH ()-[s:SUGGESTED]->() WHERE s.id IN $ids SET s.status = 'rejected'", ids=rejected)
    second = kgcomplete.sync(
        driver,
        kgcomplete.Settings(seed=1, model="neuinfer", width=32, epochs=10),
        accept_change=True,
    )
    edges = cypher("MATCH ()-[s:SUGGESTED]->() RETURN s.id, s.status")
    assert sorted(edges) == sorted([key, "pending"] for key in second.suggestions["id"])
    assert set(second.decisions["id"]) == set(rejected) == set(kgcomplete.decisions(driver)["id"])
    assert not set(rejected) & set(second.suggestions["id"])
    assert user_data() == before
    assert not any(
        login.password.encode() in path.read_bytes() for path in Path(".kgcomplete").iterdir()
    )

    connected("purge", code=2)
    assert connected("purge", "--yes", "--json")["suggestions"] == len(edges)
    assert user_data() == before


def test_steps_agree_across_processes_and_orders(connected, withheld, write_tsv, tmp_path, cypher):
    path = write_tsv(
        tmp_path / "a.tsv",
        withheld.visible,
        withheld.visible.facts.take(withheld.visible.facts.relations % 2 == 0),
    )
    connected("train", path, "--state", "offline", PYTHONHASHSEED="1")
    connected("suggest", "--state", "offline", "--out", "offline.csv")

    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(random.Random(0).sample(lines, len(lines))))
    assert connected("load", path, "--json")["created"] == len(lines)
    assert connected("export", "--json")["statements"] == len(lines)
    connected("train", PYTHONHASHSEED="2")
    found = connected("suggest", "--out", "online.csv", "--json")["suggestions"]
    assert Path("online.csv").read_text() == Path("offline.csv").read_text()
    assert len(found) > 20

    for answer, count in (("n", 0), ("y", len(found))):
        ours, theirs = pty.openpty()
        os.write(ours, f"{answer}\n".encode())
        subprocess.run(["kgcomplete", "write"], stdin=theirs, stderr=theirs, check=True)
        assert b"first write" in os.read(ours, 10_000)
        assert cypher("MATCH ()-[s:SUGGESTED]->() RETURN count(s)") == [[count]]
    assert {s.id for s in Queue.load(State(".kgcomplete").suggestions).suggestions} == {
        s["id"] for s in found
    }


@pytest.mark.parametrize(
    "arguments, code, words",
    [
        (["sync"], 5, "no relationships"),
        (["sync", "-p", "wrong-secret"], 3, "user name or password"),
        (["sync", "-d", "absent"], 3, "no database named 'absent'"),
        (["sync", "-a", "bolt://127.0.0.1:{closed}"], 3, "Cannot reach Neo4j at"),
        (["sync", "-a", "neo4j://127.0.0.1:{closed}"], 3, "Cannot reach Neo4j at"),
        (["sync", "-a", "bolt://me:wrong-secret@127.0.0.1"], 2, "no user or password"),
        (["sync", "--missing-share", "10"], 2, "below 1"),
        (["sync", "--env-file", "absent.txt"], 2, "Cannot read absent.txt"),
        (["load", "absent.tsv"], 2, "Cannot read absent.tsv"),
        (["write"], 7, "Run `kgcomplete suggest` first"),
    ],
)
def test_each_failure_is_one_clear_line(connected, arguments, code, words):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        done = connected(*(a.format(closed=closed.getsockname()[1]) for a in arguments), code=code)
    (line,) = done.stderr.splitlines()
    assert words in line
    assert "wrong-secret" not in line


def test_a_credentials_file_as_downloaded(run, database, login):
    text = f"# Wait\r\nNEO4J_URI={login.uri}\r\nNEO4J_PASSWORD={login.password}\r\nAURA_ID=1\r\n"
    Path("aura.txt").write_bytes(text.encode("utf-8-sig"))
    assert (
        run("purge", "--env-file", "aura.txt", "--json", NEO4J_DATABASE="other")["suggestions"] == 0
    )


def test_one_run_at_a_time_in_a_state_folder(connected):
    with State(".kgcomplete").locked():
        assert "Another run" in connected("export", code=7).stderr


def test_demo_and_the_local_server(run):
    server = LocalServer.of(Path(".kgcomplete"))
    run("local", "status", code=3)
    try:
        demo = run("demo", "--keep", "--statements", 2500, "--json")
        assert demo["facts"]["right"] > 0.6 * demo["facts"]["suggested"] > 30
        printed = dict(line.split("=", 1) for line in run("local", "start").stdout.splitlines())
        assert printed == demo["connection"]
        sockets = [s for s in server.process().net_connections() if s.status == psutil.CONN_LISTEN]
        assert [s.laddr.ip.removeprefix("::ffff:") for s in sockets] == ["127.0.0.1"]
        assert "dbms.usage_report.enabled=false" in (server.home / "conf/neo4j.conf").read_text()
        assert run("local", "stop", "--json") == {"stopped": True}
        assert run("local", "start", "--json")["NEO4J_PASSWORD"] == printed["NEO4J_PASSWORD"]
        assert run("export", "--json")["statements"] == demo["statements"]
    finally:
        server.stop()


def test_users_text_stays_text(tmp_path):
    assert as_text("a\x1b[2Jb\nü") == "a\\x1b[2Jb\\nü"
    frames.save(pd.DataFrame({"name": ["=1+1", "Ann"], "value": [-1, 2]}), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().split() == ["name,value", "'=1+1,-1", "Ann,2"]
