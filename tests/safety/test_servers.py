"""Clusters, aliases and old servers, as a proxy makes the real server seem."""

import pytest

import kgcomplete
from kgcomplete import Settings
from kgcomplete.errors import ConnectError, GraphError
from kgcomplete.graph.database import Database, connect
from kgcomplete.pipeline import steps


def packed(text):
    """A short string in Bolt."""
    return (
        bytes([0x80 + len(text)]) if len(text) < 16 else bytes([0xD0, len(text)])
    ) + text.encode()


@pytest.fixture
def failing_constraints(database, cypher, editing_proxy):
    """Reads the key of `N` while listing constraints fails so many times, with an error's code."""
    cypher("CREATE CONSTRAINT FOR (n:N) REQUIRE n.serial IS UNIQUE")
    cypher("CREATE (:N {id: 1, serial: 'a'})-[:R]->(:N {id: 2, serial: 'b'})")

    def survey(code, times):
        left = list(range(times))

        def asked(message):
            is_spoilt = b"SHOW CONSTRAINTS" in message and left and left.pop() is not None
            return message.replace(b"SHOW", b"SHOO") if is_spoilt else message

        def answered(message):
            return message.replace(packed("Neo.ClientError.Statement.SyntaxError"), packed(code))

        with editing_proxy(asked, answered) as login, connect(login) as driver:
            return steps.read(Database(driver), Settings())[1]

    return survey


def test_a_change_of_leader_does_not_change_a_key(failing_constraints):
    assert failing_constraints("Neo.ClientError.Cluster.NotALeader", 2).labels["N"].key == [
        "serial"
    ]
    with pytest.raises(GraphError):
        failing_constraints("Neo.DatabaseError.General.UnknownError", 1)
    forbidden = failing_constraints("Neo.ClientError.Security.Forbidden", 1)
    assert forbidden.labels["N"].key == ["id"]
    assert "may not list constraints" in forbidden.remarks[0]


@pytest.mark.parametrize("name", ["neo4j", None])
def test_the_name_that_an_alias_reports_is_not_used(database, cypher, editing_proxy, name):
    cypher("CREATE (:N {id: 1})-[:R]->(:N {id: 2})")

    def answered(message):
        is_record = message.startswith(b"\xb1\x71")
        return message.replace(packed("neo4j"), packed("remote")) if is_record else message

    with editing_proxy(answered=answered) as login, connect(login) as driver:
        graph = Database(driver, name)
        assert graph.name == (name or "remote")
        assert len(steps.read(graph, Settings())[0].facts) == 1


@pytest.mark.parametrize("version", ["5.20.0", "4.4.40", "5.27-aura", "2025.10.1"])
def test_an_old_server_is_named(database, driver, editing_proxy, version):
    agent = driver.get_server_info().agent

    def answered(message):
        return message.replace(packed(agent), packed(f"Neo4j/{version}"))

    with editing_proxy(answered=answered) as login:
        if version in ("5.20.0", "4.4.40"):
            with pytest.raises(ConnectError, match=f"Neo4j {version}.*5.26 or later"):
                kgcomplete.status(login)
        else:
            assert kgcomplete.status(login).problem is None


def test_the_protocol_of_neo4j_4_is_too_old(editing_proxy):
    with editing_proxy(bolt=(4, 4)) as login, pytest.raises(ConnectError, match=r"5\.26 or later"):
        kgcomplete.status(login)
