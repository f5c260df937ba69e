import os

os.environ.setdefault("GOMP_SPINCOUNT", "20000")
# Without cached bytecode, every command that a test starts would compile torch again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

import secrets
from pathlib import Path

import docker
import pytest
from hypothesis import settings
from testcontainers.community.neo4j import Neo4jContainer

from kgcomplete.data import files
from kgcomplete.data.example import supply_chain
from kgcomplete.discovery import backtest
from kgcomplete.graph.database import Database, Login, connect
from kgcomplete.graph.jars import VERSION
from kgcomplete.graph.local import LocalServer
from kgcomplete.learn.runtime import Runtime
from kgcomplete.learn.split import Withheld
from kgcomplete.settings import DEFAULTS

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# Small enough that a full batch of long suggestions does not fit.
TRANSACTION_MEMORY = "24m"


def docker_answers():
    try:
        return docker.from_env().ping()
    except docker.errors.DockerException:
        return False


@pytest.fixture(scope="session")
def login(tmp_path_factory):
    """One real Neo4j for the whole suite. If it cannot start, the tests that need it fail."""
    if docker_answers():
        password = secrets.token_hex(8)
        container = Neo4jContainer(
            f"neo4j:{VERSION}-community", username="neo4j", password=password
        )
        with container.with_env("NEO4J_db_memory_transaction_max", TRANSACTION_MEMORY):
            yield Login(container.get_connection_url(), "neo4j", password)
    else:
        server = LocalServer(tmp_path_factory.mktemp("neo4j"), brief=True)
        try:
            yield server.start(config={"db.memory.transaction.max": TRANSACTION_MEMORY})
        finally:
            server.stop()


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
    def run():
        cypher("MATCH ()-[r]->() CALL (r) { DELETE r } IN TRANSACTIONS OF 100 ROWS")
        cypher("MATCH (n) CALL (n) { DELETE n } IN TRANSACTIONS OF 500 ROWS")
        for (name,) in cypher("SHOW CONSTRAINTS YIELD name"):
            cypher(f"DROP CONSTRAINT `{name}`")
        for (name,) in cypher("SHOW INDEXES YIELD name, type WHERE type <> 'LOOKUP' RETURN name"):
            cypher(f"DROP INDEX `{name}`")

    return run


@pytest.fixture
def database(driver, wipe):
    """An empty database."""
    wipe()
    return Database(driver)


@pytest.fixture
def user_data(cypher):
    """Reads all that is not ours, in a form that can be compared."""

    def read():
        nodes = cypher("MATCH (n) WHERE NOT n:KgcRun RETURN elementId(n), labels(n), properties(n)")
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
        statements, words = getattr(snapshot, table), snapshot.vocabulary
        rows = [
            [words.terms[h], words.predicates[r], words.terms[t]] for h, r, t in statements.triples
        ]
        for row, key, value in statements.qualifiers:
            rows[row].append((words.predicates[key], words.terms[value]))
        return sorted((*row[:3], *sorted(row[3:])) for row in rows)

    return spell


@pytest.fixture(scope="session")
def withheld():
    return Withheld.drawn(supply_chain(5000), 0.1, 0.1, "tests")


@pytest.fixture(scope="session")
def trained(withheld):
    return backtest.train(withheld.visible, DEFAULTS, Runtime())


@pytest.fixture(scope="session")
def write_tsv():
    def write(path: Path, snapshot, statements):
        words = snapshot.vocabulary
        rows = [
            [words.names[h], words.predicates[r], words.names[t]] for h, r, t in statements.triples
        ]
        for row, key, value in statements.qualifiers:
            rows[row] += [words.predicates[key], words.names[value]]
        path.write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")
        return path

    return write
