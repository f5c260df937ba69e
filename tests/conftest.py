import os

os.environ.setdefault("GOMP_SPINCOUNT", "20000")
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Without cached bytecode, every command that a test starts would compile torch again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

import gc
import json
import secrets
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import docker
import numpy as np
import pytest
from hypothesis import settings
from testcontainers.community.neo4j import Neo4jContainer

from kgcomplete.config.settings import DEFAULTS, NEO4J_VERSIONS
from kgcomplete.curation.write import write
from kgcomplete.data.example import supply_chain
from kgcomplete.data.terms import LOADED_LABEL, node_term, value_term
from kgcomplete.data.wording import Detail
from kgcomplete.graph.database import Database, Login, connect
from kgcomplete.graph.local.server import LocalServer
from kgcomplete.io import files
from kgcomplete.learn.runtime import Runtime
from kgcomplete.learn.split import Splitter
from kgcomplete.suggesting import backtest
from kgcomplete.suggesting.holdout import Holdout
from kgcomplete.suggesting.kinds import Fact, Qualifier
from kgcomplete.suggesting.queue import Queue

gc.set_threshold(100_000)  # As in the command line.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

VERSION = os.environ.get("KGCOMPLETE_TEST_NEO4J", NEO4J_VERSIONS[0])
# Small enough that a full batch of long suggestions does not fit.
TRANSACTION_MEMORY = "24m"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Two workers: one has the Neo4j, and the other all tests that need none.

    A restart goes last, since Neo4j then takes minutes to get back to full speed.
    """
    items.sort(key=lambda item: "restart" in item.name)
    for item in items:
        item.add_marker(
            pytest.mark.xdist_group("neo4j" if "server" in item.fixturenames else "rest")
        )


def docker_answers():
    try:
        return docker.from_env().ping()
    except docker.errors.DockerException:
        return False


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One real Neo4j for the whole suite. If it cannot start, the tests that need it fail.

    `crash` kills it, and `start` brings it back at the same address.
    """
    if docker_answers():
        password = secrets.token_hex(8)
        container = Neo4jContainer(
            f"neo4j:{VERSION}-community", username="neo4j", password=password
        )
        with socket.create_server(("127.0.0.1", 0)) as free:
            container.with_bind_ports(7687, free.getsockname()[1])
        with container.with_env("NEO4J_db_memory_transaction_max", TRANSACTION_MEMORY):
            inner = container.get_wrapped_container()
            login = Login(container.get_connection_url(), "neo4j", password)
            yield SimpleNamespace(login=login, crash=inner.kill, start=inner.restart)
    else:
        local = LocalServer(tmp_path_factory.mktemp("neo4j"), brief=True, version=VERSION)
        start = partial(local.start, config={"db.memory.transaction.max": TRANSACTION_MEMORY})

        def crash():
            process = local.process()
            process.kill()
            process.wait()

        try:
            yield SimpleNamespace(login=start(), crash=crash, start=start)
        finally:
            local.stop()


@pytest.fixture(scope="session")
def login(server):
    return server.login


@pytest.fixture(scope="session")
def dropping_proxy(login):
    """A loopback proxy that cuts the connection once, just after the client's chosen message."""
    address = urlsplit(login.uri)

    @contextmanager
    def proxy(is_chosen):
        dropped = threading.Event()

        def pump(source, sink, is_client):
            with suppress(OSError):
                while data := source.recv(65536):
                    sink.sendall(data)
                    if is_client and not dropped.is_set() and is_chosen(data):
                        dropped.set()
                        source.shutdown(socket.SHUT_RDWR)
                        time.sleep(0.5)
            sink.close()

        def serve():
            with suppress(OSError):
                while True:
                    client = listener.accept()[0]
                    server = socket.create_connection((address.hostname, address.port))
                    for ends in ((client, server, True), (server, client, False)):
                        threading.Thread(target=pump, args=ends, daemon=True).start()

        with socket.create_server(("127.0.0.1", 0)) as listener:
            threading.Thread(target=serve, daemon=True).start()
            yield replace(login, uri=f"bolt://127.0.0.1:{listener.getsockname()[1]}")
        assert dropped.is_set()

    return proxy


@pytest.fixture(scope="session")
def driver(login):
    with connect(login) as driver:
        yield driver


@pytest.fixture(scope="session")
def cypher(driver):
    def run(query, **parameters):
        with driver.session(notifications_min_severity="OFF") as session:
            return session.run(query, parameters).values()

    return run


@pytest.fixture(scope="session")
def wipe(cypher):
    """Our usual indexes stay, since each change of schema makes Neo4j plan every query again."""
    usual = {LOADED_LABEL}.union(*supply_chain(300).vocabulary.label_sets)

    def run():
        for name, (label,) in cypher("SHOW CONSTRAINTS YIELD name, labelsOrTypes"):
            if not (name.startswith("kgc_loaded_") and label in usual):
                cypher(f"DROP CONSTRAINT `{name}`")
        for (name,) in cypher(
            "SHOW INDEXES YIELD name, labelsOrTypes AS on, owningConstraint "
            "WHERE NOT on[0] IN ['SUGGESTED', 'KgcDecision'] AND owningConstraint IS NULL "
            "RETURN name"
        ):
            cypher(f"DROP INDEX `{name}`")
        for which, rows in (("size(r.text) > 1000", 100), ("true", 2000)):
            batches = f"CALL (r) {{ DELETE r }} IN TRANSACTIONS OF {rows} ROWS"
            cypher(f"MATCH ()-[r]->() WHERE {which} {batches}")
        cypher("MATCH (n) CALL (n) { DELETE n } IN TRANSACTIONS OF 500 ROWS")

    return run


@pytest.fixture
def database(driver, wipe):
    """An empty database."""
    wipe()
    return Database(driver)


@pytest.fixture(scope="session")
def user_data(cypher):
    """Reads all that is not ours, in a form that can be compared."""

    def read():
        nodes = cypher(
            "MATCH (n) WHERE NOT (n:KgcRun OR n:KgcDecision) "
            "RETURN elementId(n), labels(n), properties(n)"
        )
        edges = cypher(
            "MATCH (a)-[r]->(b) WHERE r.kgc_suggestion IS NULL "
            "RETURN elementId(r), elementId(a), type(r), elementId(b), properties(r)"
        )
        return {row[0]: row[1:] for row in nodes + edges}

    return read


@pytest.fixture(scope="session")
def snapshot_of():
    """Makes a snapshot from rows, each a list of fields or a text with spaces between them."""

    def make(*rows, **options):
        fields = (("test", row.split() if isinstance(row, str) else row) for row in rows)
        return files.collect({"facts": fields}, **options).snapshot()

    return make


@pytest.fixture(scope="session")
def spelled():
    """Spells out statements as sorted tuples of terms and predicates."""

    def spell(snapshot, table="facts"):
        statements, vocab = getattr(snapshot, table), snapshot.vocabulary
        rows = [
            [vocab.terms[h], vocab.predicates[r], vocab.terms[t]] for h, r, t in statements.triples
        ]
        for row, key, value in statements.qualifiers:
            rows[row].append((vocab.predicates[key], vocab.terms[value]))
        return sorted((*row[:3], *sorted(row[3:])) for row in rows)

    return spell


@pytest.fixture(scope="session")
def withheld():
    return Holdout.drawn(supply_chain(5000), 0.1, Splitter(), "tests")


@pytest.fixture(scope="session")
def trained(withheld):
    return backtest.train(withheld.visible, DEFAULTS, Runtime())


@pytest.fixture(scope="session")
def encoder_folder(tmp_path_factory):
    """A sentence encoder that knows three words."""
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding
    from tokenizers import Tokenizer, models, pre_tokenizers

    tokenizer = Tokenizer(models.WordLevel({"tiger": 0, "lion": 1, "bengal": 2, "?": 3}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    module = StaticEmbedding(tokenizer, np.float32([[1, 0, 0], [1, 0.1, 0], [0, 1, 0], [0, 0, 1]]))
    folder = tmp_path_factory.mktemp("encoder")
    SentenceTransformer(modules=[module]).save(str(folder), create_model_card=False)
    return folder


@pytest.fixture(scope="session")
def write_tsv():
    def write(path: Path, snapshot, statements):
        vocab = snapshot.vocabulary
        rows = [
            [vocab.names[h], vocab.predicates[r], vocab.names[t]] for h, r, t in statements.triples
        ]
        for row, key, value in statements.qualifiers:
            rows[row] += [vocab.predicates[key], vocab.names[value]]
        path.write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")
        return path

    return write


@pytest.fixture(scope="session")
def shop():
    """Cypher for a property graph as a user would model it, with a little of everything missing.

    Each shop's orders follow its own habits. Cities are served by carriers, several to a pair.
    """
    return (Path(__file__).parent / "shop.cypher").read_text().split(";\n")


@pytest.fixture
def queued(database):
    """Puts handmade suggestions in the graph, and returns their ids."""

    def put(*suggestions):
        made = [s.with_id() for s in suggestions]
        written = write(database, Queue(made, [], "m", secrets.token_hex(4), ""), "SUGGESTED")
        assert written.skipped == {}
        return [each.id for each in made]

    return put


@pytest.fixture(scope="session")
def suggested():
    """Makes a suggestion between `N` nodes. A value in a tuple is such a node's id."""

    def term(value):
        return node_term("N", {"id": value[0]}) if isinstance(value, tuple) else value_term(value)

    def make(head, tail, adds=None, has=(), relation="R", confidence=0.9, **rest):
        def detail(key, value):
            return Detail(key, term(value), f"{key}: {value}")

        fields = {
            **{"head": term((head,)), "relation": relation, "tail": term((tail,))},
            **{"head_name": f"n{head}", "tail_name": f"n{tail}", "reasons": ["Because."]},
            **{"confidence": confidence, "first_confidence": confidence},
            "text": f"n{head} {relation} n{tail}",
            "qualifiers": [detail(*pair) for pair in has],
        } | rest
        return Qualifier(addition=detail(*adds), **fields) if adds else Fact(**fields)

    return make


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the installed command in an empty folder."""
    for name in [name for name in os.environ if name.startswith(("NEO4J_", "KGCOMPLETE_S"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0, **variables):
        command = ["kgcomplete", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)
        assert done.returncode == code, done.stderr
        return json.loads(done.stdout) if "--json" in arguments else done

    return run


@pytest.fixture
def connected(run, database, login, monkeypatch):
    for name in ("uri", "username", "password"):
        monkeypatch.setenv(f"NEO4J_{name.upper()}", getattr(login, name))
    return run


@pytest.fixture(scope="session")
def editing_proxy(login):
    """A loopback proxy to the real server. `asked` and `answered` see each Bolt message, and
    return it as it should arrive.
    """
    address = urlsplit(login.uri)

    def pump(source, sink, edit):
        with suppress(OSError), source.makefile("rb") as stream:
            message = b""
            while head := stream.read(2):
                message += (chunk := stream.read(int.from_bytes(head)))
                if message and not chunk:
                    edited, message = edit(message), b""
                    parts = [edited[at : at + 65535] for at in range(0, len(edited), 65535)]
                    sink.sendall(b"".join(len(x).to_bytes(2) + x for x in [*parts, b""]))
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    @contextmanager
    def proxy(asked=bytes, answered=bytes, bolt=(5, 4)):
        def serve():
            with suppress(OSError):
                while True:
                    client = listener.accept()[0]
                    server = socket.create_connection((address.hostname, address.port))
                    for end in (client, server):
                        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    # Offer one version of Bolt, whose handshake has a fixed length.
                    magic = client.recv(20, socket.MSG_WAITALL)[:4]
                    server.sendall(magic + bytes([0, 0, *bolt[::-1]]) + bytes(12))
                    client.sendall(server.recv(4, socket.MSG_WAITALL))
                    for ends in ((client, server, asked), (server, client, answered)):
                        threading.Thread(target=pump, args=ends, daemon=True).start()

        with socket.create_server(("127.0.0.1", 0)) as listener:
            threading.Thread(target=serve, daemon=True).start()
            yield replace(login, uri=f"bolt://127.0.0.1:{listener.getsockname()[1]}")

    return proxy
