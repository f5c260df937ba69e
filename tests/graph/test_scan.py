import time

import neo4j
import pytest

from kgcomplete.errors import GateError
from kgcomplete.graph import database as databases
from kgcomplete.graph.read import export as exporting
from kgcomplete.graph.read.export import export


@pytest.fixture
def graph(database, cypher, monkeypatch):
    monkeypatch.setattr(exporting, "_IDS_A_RUN", 100)
    monkeypatch.setattr(databases, "_FETCHED", 1)  # Or the server is done before a test can act.
    cypher("UNWIND range(1, 1000) AS id CREATE (:N {id: id})-[:R {k: id % 3}]->(:N {id: -id})")
    return database


def during(graph, act):
    """Act once, while the relationships are being read."""
    graph.progress = lambda task, done, _: "relationships" in task and done == 1 and act()


def test_a_busy_graph_passes(graph, cypher):
    change = "MATCH (n:N) WHERE n.id % 5 = 0 DETACH DELETE n CREATE (:New)"
    during(graph, lambda: cypher(change))
    assert 800 <= len(export(graph).snapshot.facts) < 1000


def test_a_graph_that_is_rewritten_under_the_export_fails_it(graph, cypher):
    during(graph, lambda: cypher("MATCH (a)-[r:R]->(b) CREATE (a)-[:R]->(b) DELETE r"))
    with pytest.raises(GateError, match=r"incomplete.*1,000 before and 1,000 after"):
        export(graph)


def test_a_timeout_is_never_taken_for_the_end(graph, cypher, monkeypatch):
    def dawdle():
        while cypher("SHOW TRANSACTIONS YIELD * WHERE metaData.slow AND status = 'Running'"):
            cypher("CREATE (:Other)")
            time.sleep(0.2)

    monkeypatch.setattr(databases, "_as_ours", neo4j.unit_of_work({"slow": True}, timeout=1))
    during(graph, dawdle)
    with pytest.raises(GateError, match="too long"):
        export(graph)


def test_columns_of_mixed_and_awkward_values_keep_their_types(database, cypher, spelled):
    cypher(
        """CREATE (a:N {id: 1}), (b:N {id: 'b'}) WITH a, b
        UNWIND [1, 1.0, true, '1', -0.0, 0.0, [2, 3], $long, 0.0 / 0.0] AS value
        CREATE (a)-[:MIXED {k: value}]->(b)
        WITH DISTINCT a, b UNWIND [-0.0, 0.0, 0.0 / 0.0, 1.0 / 0.0] AS value
        CREATE (a)-[:FLOATS {k: value}]->(b)""",
        long="x" * 1001,
    )
    found = [
        (row[1], *(term[9:-1] for _, term in row[3:])) for row in spelled(export(database).snapshot)
    ]
    unread = '{"type":"UNREAD","value":"free text"}'
    assert sorted(found) == sorted(
        [("FLOATS",), *(("FLOATS", text) for text in ("-0.0", "0.0", "Infinity"))]
        + [("MIXED",), ("MIXED", "2", "3")]
        + [("MIXED", text) for text in ("1", "1.0", "true", '"1"', "-0.0", "0.0", unread)]
    )


def test_a_plan_from_an_emptier_graph_is_not_reused(database, cypher, monkeypatch):
    cypher("CALL db.clearQueryCaches()")
    cypher("CREATE (:N {id: 0})-[:R]->(:N {id: 1})")
    export(database)
    cypher("UNWIND range(2, 2000) AS id CREATE (:N {id: id})-[:R]->(:N {id: -id})")
    plans, run = [], neo4j.ManagedTransaction.run

    def explained(transaction, query, *given, **more):
        if "$blocks" in query:
            plans.append(str(run(transaction, f"EXPLAIN {query}", *given, **more).consume().plan))
        return run(transaction, query, *given, **more)

    monkeypatch.setattr(neo4j.ManagedTransaction, "run", explained)
    export(database)
    assert "NodeByIdSeek" in plans[0]
    assert "RelationshipByIdSeek" in plans[1]
