import json
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import kgcomplete
from kgcomplete import Label, Settings
from kgcomplete.curation.decide import Decider
from kgcomplete.curation.write import write
from kgcomplete.data.schema import Reification
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.terms import between, node_term, print_term
from kgcomplete.errors import InputError
from kgcomplete.pipeline import steps
from kgcomplete.suggesting.queue import Queue

HUB = Reification(**{"head": "<-BY", "tail": "OF", "roles": ["VIA"], "key": ["no"]})


@pytest.fixture(autouse=True)
def graph(database, cypher):
    cypher("UNWIND range(0, 9) AS id CREATE (:N {id: id, code: 'c' + id})")
    cypher(
        """MATCH (a:N {id: 0}), (b:N {id: 1})
        CREATE (a)-[:R {k: 1}]->(b), (a)-[:R {k: 2, tags: ['x']}]->(b),
          (a)-[:BY]->(:Order {no: 1})-[:OF]->(b)"""
    )
    return database


@pytest.fixture
def said(driver):
    def call(verb, ids=None, **options):
        return list(getattr(kgcomplete, verb)(driver, ids, **options)["outcome"])

    return call


@pytest.fixture
def parallel(cypher):
    query = "MATCH ({id: 0})-[r:R]->() RETURN r {.k, .j, .tags} ORDER BY r.k"
    return lambda: [{k: v for k, v in row.items() if v is not None} for (row,) in cypher(query)]


def test_accepting_a_fact_makes_it_once_and_undo_restores_all(
    queued, suggested, said, cypher, user_data, driver
):
    day = {"type": "DATE", "value": "2020-01-02"}
    ids = queued(suggested(2, 3, has=[("on", day), ("tags", "y"), ("cost", between(1, 5))]))
    edge = "MATCH ()-[s:SUGGESTED]->() RETURN properties(s)"
    before = user_data(), cypher(edge)
    assert said("accept", ids, by="Ann") + said("accept", ids) == ["accepted", "unchanged"]
    assert cypher(
        """MATCH ({id: 2})-[r]->({id: 3})
        RETURN type(r), r.on = date('2020-01-02'), r.tags, r.cost,
          r.kgc_id, r.kgc_accepted_by, r.kgc_accepted_at <= datetime()"""
    ) == [["R", True, ["y"], None, ids[0], "Ann", True]]
    assert kgcomplete.decisions(driver)[["status", "decided_by"]].to_numpy().tolist() == [
        ["accepted", "Ann"]
    ]
    assert said("reject", ids) + said("reject", "absent") == ["conflict", "unknown"]
    assert said("undo", ids) + said("undo", ids) == ["undone", "unchanged"]
    assert (user_data(), cypher(edge)) == before


def test_qualifiers_land_on_exactly_their_statement(queued, suggested, said, parallel, user_data):
    has, before = [("k", 2), ("tags", "x")], user_data()
    ids = queued(
        suggested(0, 1, ("j", 7), [("k", 1)]),
        suggested(0, 1, ("tags", "y"), [("k", 1)], is_one_of_many=True),
        suggested(0, 1, ("tags", "z"), has, is_one_of_many=True),
        suggested(0, 1, ("j", between(10, 20)), has),
    )
    assert said("accept", ids) == ["accepted"] * 3 + ["incomplete"]
    assert said("accept", ids[3], value=21) + said("accept", ids[3], value="12") == [
        "incomplete",
        "accepted",
    ]
    assert parallel() == [{"k": 1, "j": 7, "tags": ["y"]}, {"k": 2, "j": 12, "tags": ["x", "z"]}]
    assert said("undo", ids) == ["undone"] * 4
    assert user_data() == before


@pytest.mark.parametrize(
    "edit", ["SET r.j = 8", "DELETE r", "SET r.k = 3", "CREATE (a)-[:R {k: 1}]->(b)"]
)
def test_a_changed_statement_is_a_conflict(queued, suggested, said, cypher, user_data, edit):
    ids = queued(suggested(0, 1, ("j", 7), [("k", 1)]))
    cypher(f"MATCH (a)-[r:R {{k: 1}}]->(b) {edit}")
    before = user_data()
    assert said("accept", ids) == ["conflict"]
    assert user_data() == before


def test_a_value_set_during_the_accept_is_not_overwritten(
    queued, suggested, said, driver, parallel
):
    ids = queued(suggested(0, 1, ("j", 7), [("k", 1)]))
    with (
        driver.session() as session,
        session.begin_transaction() as other,
        ThreadPoolExecutor() as pool,
    ):
        other.run("MATCH ()-[r:R {k: 1}]->() SET r.j = 8").consume()
        accepting = pool.submit(said, "accept", ids)
        time.sleep(1)
        other.commit()
        assert accepting.result() == ["conflict"]
    assert parallel()[0]["j"] == 8


def test_two_accepts_at_once_make_one_fact(queued, suggested, said, cypher):
    ids = queued(*(suggested(2, tail) for tail in range(3, 9)))
    with ThreadPoolExecutor() as pool:
        outcomes = [
            each for part in pool.map(lambda _: said("accept", ids), range(2)) for each in part
        ]
    assert sorted(outcomes) == ["accepted"] * 6 + ["unchanged"] * 6
    assert cypher("MATCH ({id: 2})-[r]->() RETURN count(r)") == [[6]]


def test_undo_refuses_what_was_edited(queued, suggested, said, cypher, user_data):
    ids = queued(suggested(2, 3), suggested(0, 1, ("j", 7), [("k", 1)]))
    said("accept", ids)
    cypher("MATCH ()-[r:R]->() SET r.j = 9")
    before = user_data()
    assert said("undo", ids) == ["conflict"] * 2
    assert user_data() == before


def test_a_fact_that_someone_added_meanwhile_is_not_made_twice_or_undone(
    queued, suggested, said, cypher, user_data
):
    ids = queued(suggested(2, 3))
    cypher("MATCH (a:N {id: 2}), (b:N {id: 3}) CREATE (a)-[:R]->(b)")
    before = user_data()
    assert said("accept", ids) + said("undo", ids) == ["accepted", "undone"]
    assert user_data() == before


def test_an_intermediate_node_needs_its_key(queued, suggested, said, cypher, user_data):
    before, node = user_data(), node_term("Order", {"no": 1})
    ids = queued(
        suggested(2, 3, has=[("VIA", (4,)), ("size", 5)], relation="Order", reification=HUB),
        suggested(0, 1, ("VIA", (5,)), relation="Order", reification=HUB, node=node),
    )
    tries = [said("accept", ids[0], key=key)[0] for key in (None, "x", 1, ["no=2"])]
    assert [*tries, *said("accept", ids[1])] == [*["incomplete"] * 2, "conflict", *["accepted"] * 2]
    assert cypher(
        "MATCH (a)-[:BY]->(o:Order)-[:OF]->(b), (o)-[:VIA]->(c) "
        "RETURN o.no, o.size, a.id, b.id, c.id ORDER BY o.no"
    ) == [[1, None, 0, 1, 5], [2, 5, 2, 3, 4]]
    assert said("undo", ids) == ["undone"] * 2
    assert user_data() == before


def test_odd_names_survive_accept_undo_and_purge(
    queued, suggested, said, cypher, driver, user_data
):
    odd, before = "a`b\\u0060]->() DETACH DELETE a //", user_data()
    hub = Reification(**{"head": f"<-{odd}", "tail": odd, "roles": [], "key": []})
    ids = queued(
        suggested(2, 3, has=[(odd, odd)], relation=odd),
        suggested(4, 5, relation=f"{odd}L", reification=hub),
    )
    assert said("accept", ids) == ["accepted"] * 2
    assert cypher("MATCH ({id: 2})-[r]->() RETURN type(r), r[$odd]", odd=odd) == [[odd, odd]]
    assert said("undo", ids) == ["undone"] * 2
    kgcomplete.purge(driver)
    assert user_data() == before


def test_bulk_decisions_are_shown_first(queued, suggested, said, driver):
    queued(
        *(suggested(2, t, confidence=t / 10) for t in range(3, 9)), suggested(3, 4, relation="BY")
    )
    shown = []
    assert (
        said(
            "accept", relation="R", min_confidence=0.7, confirm=lambda rows: shown.append(len(rows))
        )
        == []
    )
    assert shown == [2]
    assert said("reject", max_confidence=0.4) + said("undo", node="n3") == ["rejected"] * 2 + [
        "undone"
    ]
    assert list(kgcomplete.decisions(driver)["bulk"]) == [True]
    with pytest.raises(InputError, match="either ids"):
        said("accept")
    with pytest.raises(InputError, match="Did you mean 'Order'"):
        said("accept", relation="Ordr")


def test_a_status_set_in_cypher_is_carried_out(queued, suggested, cypher, graph):
    ids = queued(
        suggested(2, 3), suggested(2, 4), suggested(0, 1, ("j", 7), [("k", 1)]), suggested(2, 5)
    )
    for id, status in zip(ids, ("accepted", "rejected", "accepted", "maybe"), strict=True):
        cypher(
            "MATCH ()-[s {id: $id}]->() SET s.status = $status, s.decided_by = 'Bo'",
            id=id,
            status=status,
        )
    cypher("MATCH ()-[r:R {k: 1}]->() DELETE r")
    done = {each.id: each.outcome for each in Decider(graph).carry_out_marked()}
    assert done == dict(zip(ids, ("accepted", "rejected", "conflict"), strict=False))
    assert cypher("MATCH ({id: 2})-[r:R]->(b) RETURN b.id, r.kgc_accepted_by") == [[3, "Bo"]]
    assert sorted(cypher("MATCH ()-[s:SUGGESTED]->() RETURN s.status")) == [["conflict"], ["maybe"]]


def test_edges_of_format_1_are_read_and_carried_out(cypher, graph, parallel, said):
    cypher(
        """CREATE (:KgcRun {id: 'old', format: 1, type: 'SUGGESTED', turn: 1})
        WITH 1 AS _ UNWIND $rows AS row MATCH (a:N {id: row.a}), (b:N {id: row.b})
        CREATE (a)-[s:SUGGESTED {relation: 'R', text: 't', confidence: 0.9, reasons: [],
          model: 'm', run: 'old', kgc_suggestion: 'SUGGESTED', kgc_format: 1, kgc_turn: 1,
          suggested_at: datetime()}]->(b)
        SET s += row.own""",
        rows=[
            {"a": 2, "b": 3, "own": {"id": "f", "kind": "fact", "status": "rejected"}},
            {"a": 0, "b": 1, "own": {
                "id": "q", "kind": "qualifier", "status": "accepted", "key": "j", "value": 7,
                "kgc_value": '["value",7]', "kgc_qualifiers": json.dumps([["k", '["value",1]']]),
            }},
        ],
    )  # fmt: skip
    assert len(steps.read(graph, Settings())[0].decided_facts) == 1
    assert [each.outcome for each in Decider(graph).carry_out_marked()] == ["rejected", "accepted"]
    assert parallel()[0] == {"k": 1, "j": 7}
    assert len(steps.read(graph, Settings())[0].decided_facts) == 1
    assert said("undo", ["f", "q"]) == ["undone"] * 2


def test_a_rejection_covers_its_mirror_and_outlasts_other_keys(queued, suggested, said, graph):
    said("reject", queued(suggested(2, 3, inverse="R")))
    mirror = suggested(3, 2, inverse="R", id="mirror")
    assert write(graph, Queue([mirror], [], "m", "r", ""), "SUGGESTED").skipped == {"decided": 1}
    snapshot, _ = steps.read(graph, Settings(labels={"N": Label(key=["code"])}))
    assert snapshot.vocabulary.terms[snapshot.decided_facts.tails[0]] == node_term(
        "N", {"code": "c3"}
    )
    assert [each.accepted for each in snapshot.feedback] == [False]


def test_a_rejection_outlasts_an_edit_of_a_keyless_node(queued, suggested, said, graph, cypher):
    cypher("MATCH (n:N {id: 1}) CREATE (:K {age: 1})-[:R]->(n)")
    made = suggested(2, 3)
    said("reject", queued(replace(made, head=print_term(["K"], {"age": 1}))))
    cypher("MATCH (n:K) SET n.age = 2")
    assert len(steps.read(graph, Settings())[0].decided_facts) == 1


def test_decisions_move_to_a_rebuilt_graph(
    queued, suggested, said, driver, cypher, tmp_path, parallel
):
    ids = queued(
        suggested(2, 3), suggested(2, 4), suggested(0, 1, ("j", between(1, 9)), [("k", 1)])
    )
    assert (
        said("accept", ids[0], by="Ann") + said("reject", ids[1]) + said("accept", ids[2], value=4)
    )
    saved = kgcomplete.decisions(driver, out=tmp_path / "d.jsonl")
    with pytest.raises(InputError, match="decisions on 3"):
        kgcomplete.purge(driver)
    kgcomplete.purge(driver, drop_decisions=True)
    cypher("MATCH ({id: 2})-[r:R]->() DELETE r")
    cypher("MATCH ()-[r:R {k: 1}]->() SET r = {k: 1}")
    outcomes = [
        list(kgcomplete.import_decisions(driver, tmp_path / "d.jsonl")["outcome"]) for _ in range(2)
    ]
    assert outcomes == [["accepted", "rejected", "accepted"], ["unchanged"] * 3]
    assert kgcomplete.decisions(driver).equals(saved)
    assert (parallel()[0]["j"], cypher("MATCH ({id: 2})-[r:R]->(b) RETURN b.id")) == (4, [[3]])
    assert said("undo", ids) == ["undone"] * 3
    assert len(kgcomplete.pending(driver)) == 3
    (tmp_path / "bad.jsonl").write_text((tmp_path / "d.jsonl").read_text() + '{"id": "x"}\n')
    with pytest.raises(InputError, match="line 4"):
        kgcomplete.import_decisions(driver, tmp_path / "bad.jsonl")


def test_a_verdict_in_cypher_is_not_overruled_unseen(queued, suggested, said, cypher):
    ids = queued(suggested(2, 3))
    cypher("MATCH ()-[s:SUGGESTED]->() SET s.status = 'rejected'")
    outcomes = said("accept", ids) + said("undo", ids) + said("accept", ids)
    assert outcomes == ["conflict", "undone", "accepted"]


def test_the_mirror_of_an_accepted_fact_may_be_suggested(queued, suggested, said):
    said("accept", queued(suggested(2, 3, inverse="R")))
    assert said("accept", queued(suggested(3, 2, inverse="R"))) == ["accepted"]


def test_keys_that_look_like_something_else_stay_apart(
    queued, suggested, said, cypher, graph, tmp_path
):
    keys = ["nan", "NA", "null", "None", "007", "7", "1e5", "a\tb", "a\nb"]
    cypher("MATCH (a:N {id: 9}) UNWIND $keys AS id CREATE (a)-[:S]->(:N {id: id})", keys=keys)
    steps.read(graph, Settings())[0].save(tmp_path / "s.npz")
    known = Snapshot.load(tmp_path / "s.npz").vocabulary.terms
    assert {node_term("N", {"id": key}) for key in [*keys, 7]} <= set(known)
    said("accept", queued(*(suggested(key, 8, has=[("was", key)]) for key in [*keys, 7])))
    found = cypher("MATCH (a)-[r:R]->({id: 8}) RETURN a.id, r.was")
    assert sorted(found, key=repr) == sorted(([key, key] for key in [*keys, 7]), key=repr)


def test_a_negated_edge_is_not_learned_and_its_positive_is_not_written(suggested, cypher, graph):
    cypher(
        """MATCH (a:N), (b:N) WHERE a.id >= 5
        CREATE (a)-[r:S]->(b) SET r.negated = CASE WHEN a.id = 5 AND b.id = 2 THEN true END"""
    )
    snapshot, _ = steps.read(graph, Settings(include_types=["S"]))
    assert (len(snapshot.facts), len(snapshot.negated)) == (49, 1)
    queue = Queue([suggested(5, 2, relation="S", id="x")], [], "m", "r", "")
    assert write(graph, queue, "SUGGESTED").skipped == {"negated": 1}
