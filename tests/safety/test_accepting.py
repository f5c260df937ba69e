"""Accepting finds every conflict, and no single suggestion fails a run."""

from dataclasses import replace

import pytest

import kgcomplete
from kgcomplete import Settings
from kgcomplete.curation import runs
from kgcomplete.curation.decide import Decider
from kgcomplete.curation.write import write
from kgcomplete.data.schema import Reification
from kgcomplete.errors import InputError, RefusedError
from kgcomplete.graph.load import load
from kgcomplete.pipeline import steps
from kgcomplete.suggesting.kinds.base import Citation
from kgcomplete.suggesting.queue import Queue

HUB = Reification(**{"head": "<-BY", "tail": "OF", "roles": [], "key": []})


@pytest.fixture(autouse=True)
def graph(database, cypher):
    cypher("UNWIND range(0, 39) AS id CREATE (:N {id: id, name: 'n' + id})")
    cypher("MATCH (a:N {id: 0}), (b:N {id: 1}) CREATE (a)-[:R {k: 1}]->(b)")
    return database


@pytest.fixture
def link(cypher):
    def make(head, tail, shape="-[:R]->"):
        cypher(f"MATCH (a:N {{id: {head}}}), (b:N {{id: {tail}}}) CREATE (a){shape}(b)")

    return make


def queue_of(*suggestions, run="r"):
    made = [replace(s, id=s.id_as(s.head, s.relation, s.tail)) for s in suggestions]
    return Queue(made, ["R"], "m", run, "")


def test_a_refusal_by_the_server_is_one_conflict(queued, suggested, cypher, graph):
    cypher("CREATE CONSTRAINT FOR ()-[r:R]-() REQUIRE r.k IS UNIQUE")
    bad, *_ = queued(suggested(2, 3, has=[("k", 1)]), suggested(4, 5), suggested(6, 7))
    cypher("MATCH ()-[s:SUGGESTED]->() SET s.status = 'accepted'")
    cypher("MATCH ({id: 6})-[s:SUGGESTED]->() SET s.kgc_spec = '{', s.reasons = null")
    done = {each.id: each.outcome for each in Decider(graph).carry_out_marked()}
    assert (done.pop(bad), *done.values()) == ("conflict", "accepted")
    ((why,),) = cypher("MATCH ()-[s {status: 'conflict'}]->() RETURN s.conflict")
    assert "already exists" in why
    assert Decider(graph).carry_out_marked() == []
    assert "Passed over 1 decision" in steps.read(graph, Settings())[1].remarks[0]


@pytest.mark.parametrize(
    "single, hub, given, outcome",
    [
        ("tail", None, (2, 4, "-[:R]->"), "conflict"),
        ("head", None, (4, 3, "-[:R]->"), "conflict"),
        ("tail", None, (4, 3, "-[:R]->"), "accepted"),
        ("tail", None, (4, 2, "-[:R]->"), "accepted"),
        ("tail", None, (2, 4, "-[:R {negated: true}]->"), "accepted"),
        ("tail", HUB, (2, 4, "-[:BY]->(:R)-[:OF]->"), "conflict"),
        ("head", HUB, (4, 3, "-[:BY]->(:R)-[:OF]->"), "conflict"),
        ("tail", HUB, (4, 3, "-[:BY]->(:R)-[:OF]->"), "accepted"),
    ],
)
def test_a_single_valued_relation_gets_no_second_value(
    queued, suggested, decide, link, single, hub, given, outcome
):
    ids = queued(suggested(2, 3, single=[single], reification=hub))
    link(*given)
    assert decide("accept", ids)[0]["outcome"] == outcome


@pytest.mark.parametrize("properties", ["{k: 1}", "{k: 2}", "{}"])
def test_a_replaced_statement_is_a_conflict_until_the_next_write(
    suggested, decide, cypher, graph, properties
):
    queue = queue_of(suggested(0, 1, ("j", 7), [("k", 1)], is_alone=True, keys=["k", "j"]))
    write(graph, queue, "SUGGESTED")
    assert runs.is_in_place(graph, queue, Settings())
    cypher(f"MATCH (a)-[r:R]->(b) CREATE (a)-[:R {properties}]->(b) DELETE r")
    assert decide("accept", queue.suggestions[0].id)[0]["outcome"] == "conflict"
    assert not runs.is_in_place(graph, queue, Settings())
    write(graph, queue, "SUGGESTED")
    expected = "accepted" if properties == "{k: 1}" else "unknown"
    assert decide("accept", queue.suggestions[0].id)[0]["outcome"] == expected


def test_a_value_corrects_the_suggestion(
    queued, suggested, decide, cypher, driver, graph, user_data, tmp_path
):
    before = user_data()
    day = {"type": "DATE", "value": "2020-01-02"}
    number, date, fact = ids = queued(
        suggested(0, 1, ("j", 7), [("k", 1)]),
        suggested(0, 1, ("on", day), [("k", 1)]),
        suggested(2, 3),
    )
    for id, wrong in zip(ids, ("eight", "2020-13-01", "nobody"), strict=True):
        assert decide("accept", id, value=wrong)[0]["needs"] == "value"
    for id, right in zip(ids, ("8", "2021-03-04", "n5"), strict=True):
        assert decide("accept", id, value=right)[0]["detail"] == f"corrected to {right}"
    assert [decide("accept", number, value=v)[0]["outcome"] for v in (8, 9)] == [
        "unchanged",
        "conflict",
    ]
    made = "MATCH (a)-[r:R]->(b) RETURN a.id, b.id, r.j, r.on = date('2021-03-04') ORDER BY a.id"
    assert cypher(made) == [[0, 1, 8, True], [2, 5, None, None]]
    saved = kgcomplete.decisions(driver, out=tmp_path / "d.jsonl")
    assert list(saved["correction"]) == ["8", "2021-03-04", "n5"]
    assert [each.accepted for each in steps.read(graph, Settings())[0].feedback] == [False] * 3
    decide("undo", [fact, date, number])
    assert user_data() == before
    kgcomplete.import_decisions(driver, tmp_path / "d.jsonl")
    assert cypher(made) == [[0, 1, 8, True], [2, 5, None, None]]


def test_a_new_fact_says_what_it_lacks_and_takes_it(
    queued, suggested, connected, cypher, decide, user_data, graph
):
    cypher("MATCH (a:N {id: 9}), (b:N) CREATE (a)-[:S {uuid: randomUUID(), rank: b.id}]->(b)")
    before = user_data()
    ids = queued(*(suggested(2, tail, relation="S") for tail in (3, 4, 5)))
    assert "it lacks rank, uuid, which every other S has" in connected("accept", ids[0]).stdout
    assert "lacks rank," in connected("accept", ids[0], "--set", "uuid=first").stdout
    assert decide("accept", ids[1], properties={"rank": "top"})[0]["outcome"] == "incomplete"
    assert decide("accept", ids[1], properties={"rank": "2", "uuid": 2})[0]["detail"] == ""
    cypher(
        "MATCH ()-[s {id: $id}]->() SET s.status = 'accepted', s.supplied_properties = ['rank=3']",
        id=ids[2],
    )
    assert "lacks uuid" in Decider(graph).carry_out_marked()[0].detail
    assert cypher("MATCH ({id: 2})-[r:S]->(b) RETURN r.uuid, r.rank ORDER BY b.id") == [
        ["first", None],
        ["2", 2],
        [None, 3],
    ]
    decide("undo", ids)
    assert user_data() == before


def test_ten_thousand_parallel_statements_are_no_burden(suggested, cypher, graph):
    cypher(
        """MATCH (a:N {id: 2}), (b:N {id: 3}) UNWIND range(0, 9999) AS n
        CALL (a, b, n) { CREATE (a)-[r:R {n: n}]->(b) SET r.j = CASE WHEN n % 10 > 0 THEN 7 END }
        IN TRANSACTIONS"""
    )
    chosen = {"identity": ["n"], "keys": ["n", "j"]}
    lacking = [suggested(2, 3, ("j", 7), [("n", n)], **chosen) for n in range(0, 10_000, 10)]
    assert write(graph, queue_of(*lacking), "SUGGESTED").written == 1000


def test_a_key_of_9000_characters_is_written_and_accepted(
    queued, suggested, decide, cypher, graph, snapshot_of
):
    key = "é" * 9000
    cypher("MATCH (n:N {id: 0}) CREATE (:N {id: $key})-[:R]->(n)", key=key)
    assert suggested(key, 3).head in steps.read(graph, Settings())[0].vocabulary.terms
    assert decide("accept", queued(suggested(key, 3)))[0]["outcome"] == "accepted"
    with pytest.raises(InputError, match="over 8,000 bytes"):
        load(graph, snapshot_of([key, "r", "b"]))


def test_a_suggestion_that_the_server_refuses_is_skipped(suggested, cypher, graph):
    cypher("CREATE CONSTRAINT FOR ()-[s:SUGGESTED]-() REQUIRE s.text IS UNIQUE")
    every = [suggested(2, tail, text=f"text {min(tail, 38)}") for tail in range(3, 40)]
    done = write(graph, queue_of(*every), "SUGGESTED")
    assert (done.written, done.skipped) == (36, {"refused": 1})
    assert "already exists" in done.refusal
    with pytest.raises(RefusedError):
        write(graph, queue_of(*(suggested(5, t, text="text 3") for t in (6, 7))), "SUGGESTED")
    assert cypher("MATCH ()-[s:SUGGESTED]->() RETURN count(s)") == [[36]]


@pytest.mark.parametrize("own", ["true", "'yes'", "['by me']", "[1]"])
def test_reserved_names_of_the_user_get_a_line(queued, suggested, decide, cypher, graph, own):
    ids = queued(suggested(0, 1, ("j", 7), [("k", 1)]))
    cypher(f"MATCH ()-[r:R]->() SET r.kgc_accepted = {own}, r.kgc_note = 1 CREATE (:KgcMember)")
    assert "kgc_accepted property that is not ours" in decide("accept", ids)[0]["detail"]
    queue = queue_of(suggested(0, 1, ("j", 8), [("k", 1)]), suggested(0, 1))
    assert write(graph, queue, "SUGGESTED").skipped == {"reserved": 1, "exists": 1}
    (said,) = steps.read(graph, Settings())[1].remarks
    assert all(name in said for name in ("KgcMember", "kgc_accepted", "kgc_note"))


def test_a_type_that_cannot_be_written_never_becomes_null(
    queued, suggested, decide, user_data, cypher
):
    uuid = {"type": "UUID", "value": "01a2e242-2146-7e13-8186-627c78e80e0d"}
    before = user_data()
    ids = queued(suggested(0, 1, ("j", uuid), [("k", 1)]), suggested(2, 3, has=[("j", uuid)]))
    assert [row["outcome"] for row in decide("accept", ids)] == ["conflict"] * 2
    assert user_data() == before


def test_one_set_in_cypher_is_a_bulk_decision(queued, suggested, cypher, graph, driver):
    queued(*(suggested(head, tail, relation=kind, confidence=tail / 40)
             for head, kind in ((2, "R"), (3, "S")) for tail in range(10, 40)))  # fmt: skip
    cypher("MATCH ()-[s:SUGGESTED {relation: 'R'}]->() SET s.status = 'rejected'")
    cypher(
        "MATCH ()-[s:SUGGESTED {relation: 'S'}]->(b) "
        "SET s.status = ['accepted', 'rejected'][b.id % 2]"
    )
    assert {each.name for each in steps.read(graph, Settings())[0].feedback} == {"S"}
    Decider(graph).carry_out_marked()
    bulk = kgcomplete.decisions(driver).groupby("relation")["bulk"].sum()
    assert bulk.to_dict() == {"R": 30, "S": 0}


def test_changed_element_ids_draw_no_evidence_and_are_rewritten(suggested, cypher, graph):
    fact = suggested(0, 2)
    queue = queue_of(replace(fact, evidence=[Citation(fact.head, "R", suggested(0, 1).tail)]))

    def drawn():
        return len(cypher(kgcomplete.query("evidence"), id=queue.suggestions[0].id)[0][2])

    write(graph, queue, "SUGGESTED")
    cypher("MATCH ()-[s:SUGGESTED]->() SET s.kgc_written_on = '4:before-the-pause:0'")
    assert (drawn(), runs.is_in_place(graph, queue, Settings())) == (0, False)
    write(graph, queue, "SUGGESTED")
    assert (drawn(), runs.is_in_place(graph, queue, Settings())) == (1, True)
    cypher("MATCH (n:N {id: 1}) CREATE (:N {id: 1}) DETACH DELETE n")
    assert not runs.is_in_place(graph, queue, Settings())
