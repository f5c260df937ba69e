import csv
import re

import pytest

import kgcomplete
from kgcomplete import library
from kgcomplete.curation.decide import Decider
from kgcomplete.data.terms import between, node_term
from kgcomplete.suggesting.kinds.base import Citation


@pytest.fixture
def ids(database, cypher, queued, suggested):
    cypher("UNWIND range(0, 499) AS id CREATE (:N {id: id})")
    cypher("MATCH (a:N {id: 0}), (b:N {id: 1}), (c:N {id: 2}) CREATE (a)-[:R]->(b), (b)-[:S]->(c)")
    a, b, c = (node_term("N", {"id": id}) for id in range(3))
    evidence = [Citation(a, "R", b), Citation(b, "S", c)]
    return queued(
        suggested(0, 2, evidence=evidence),
        suggested(0, 1, ("k", between(1, 9)), confidence=0.7),
        suggested(3, 4, relation="S", confidence=0.55),
    )


def test_every_query_answers_its_question(ids, cypher, database):
    asked = set()

    def ask(name, **parameters):
        asked.add(name)
        return cypher(kgcomplete.query(name), **parameters)

    def found(name, **parameters):
        return [row[0] for row in ask(name, **parameters)]

    ((node,),) = cypher("MATCH (n:N {id: 0}) RETURN elementId(n)")
    assert found("best", min_confidence=0.6, limit=5.0) == found("for_node", node="n0") == ids[:2]
    assert found("for_node", node=node) == found("for_relation", relation="R", limit=5) == ids[:2]
    assert ask("by_id", id=ids[2])[0][0]["id"] == 3
    assert ask("missing_qualifiers", head="n0", tail="n1", relation="R") == [
        [ids[1], [], "k", [1, 9], 0.7]
    ]
    assert [path.relationships[0].type for path in ask("evidence", id=ids[0])[0][2]] == ["R", "S"]
    both = ask("facts_and_suggestions", node=node, min_confidence=0.5)
    assert [row[3:] for row in both] == [[False, "R", None], [True, "R", 0.9]]

    assert found("accept", id=ids[0], by="Ann") + found("accept", id=ids[1], by="Ann") == ids[:2]
    assert found("reject", id=ids[2], by="Bo") + found("accept", id=ids[2], by="Ann") == ids[2:]
    Decider(database).carry_out_marked()
    assert "exact value" in ask("conflicts")[0][2]
    ask("accept_with", id=ids[1], by="Ann", key=None, value=4)
    Decider(database).carry_out_marked()
    assert cypher("MATCH ({id: 0})-[r:R]->(b) RETURN b.id, r.k ORDER BY b.id") == [
        [1, 4],
        [2, None],
    ]
    rates = [(row[0], row[2], row[5]) for row in ask("acceptance_rate")]
    assert rates == [("R", 0.9, 1), ("R", 0.7, 1), ("S", 0.5, 0)]
    assert [row[1:3] + row[5:8] for row in ask("runs", limit=1)] == [["complete", "m", 3, 0, 0]]
    assert not ask("missing_properties", label="N", limit=5) + ask(
        "duplicates", min_confidence=0, limit=5
    )
    assert asked == set(library.queries())


def test_look_ups_among_200_000_suggestions_use_an_index(ids, cypher, driver):
    cypher(
        """MATCH (a:N), (b:N) WHERE b.id < 400
        CALL (a, b) { CREATE (a)-[:SUGGESTED {id: a.id + '-' + b.id, confidence: rand(),
          status: 'pending', head_name: 'n' + a.id, tail_name: 'n' + b.id}]->(b)
        } IN TRANSACTIONS OF 2000 ROWS"""
    )
    cypher("CALL db.awaitIndexes()")
    cypher("CALL db.prepareForReplanning()")
    given = {"id": "7-7", "node": "n7", "head": "n7", "tail": "n8", "relation": "R", "by": "Ann"}
    given |= {"min_confidence": 0.5, "limit": 10, "key": None, "value": None, "label": "N"}

    def operators(plan):
        return " ".join([plan["operatorType"], *map(operators, plan.get("children", []))])

    for name in set(library.queries()) - {"acceptance_rate", "conflicts", "runs"}:
        plan = operators(
            driver.execute_query(f"EXPLAIN {kgcomplete.query(name)}", given).summary.plan
        )
        assert "Seek" in plan, name
        assert not re.search(r"(Type|Label|All\w+)Scan", plan), name
        assert name != "best" or not re.search("Sort|Top", plan)


def test_saved_queries_follow_the_suggestion_type(tmp_path, cypher):
    library.export(tmp_path, "may`be")
    with (tmp_path / "kgcomplete-queries.csv").open(newline="") as file:
        folder, *rows = csv.DictReader(file)
    assert {row["parentId"] for row in rows} == {folder["id"]}
    assert [row["query"] for row in rows] == [
        (tmp_path / f"{name}.cypher").read_text() for name in library.queries()
    ]
    assert not any("SUGGESTED" in row["query"] for row in rows)
    assert cypher((tmp_path / "conflicts.cypher").read_text()) == []
    assert "relationship.may`be" in (tmp_path / "kgcomplete.grass").read_text()
