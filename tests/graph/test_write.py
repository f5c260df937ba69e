import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import count

import pytest

import kgcomplete
from kgcomplete.config.settings import DEFAULTS
from kgcomplete.curation import tracking
from kgcomplete.curation.write import write
from kgcomplete.data.terms import is_value, node_term, value_term
from kgcomplete.data.wording import Detail
from kgcomplete.errors import BusyError, GraphError, InputError
from kgcomplete.graph import database as databases
from kgcomplete.graph.database import Database, connect
from kgcomplete.graph.read.export import export
from kgcomplete.suggesting.kinds import Fact, Qualifier
from kgcomplete.suggesting.queue import Queue

RUNS = count()


def suggestion(head, tail, relation="R", addition=None, qualifiers=(), **rest):
    head, tail = (
        node_term("N", {"id": end}) if isinstance(end, int) else end for end in (head, tail)
    )
    kind = partial(Qualifier, addition=Detail(*addition)) if addition else Fact
    given = {"head": head, "relation": relation, "tail": tail}
    made = kind(text="text", confidence=0.9, qualifiers=[Detail(*x) for x in qualifiers], **given)
    return replace(made.with_id(), **rest)


def put(database, *suggestions, scope=("R",), kind="SUGGESTED"):
    return write(database, Queue(list(suggestions), list(scope), "m", f"run{next(RUNS)}", ""), kind)


@pytest.fixture
def graph(database, cypher):
    cypher("UNWIND range(0, 99) AS id CREATE (:N {id: id})")
    cypher("MATCH (a:N {id: 98}), (b:N {id: 99}) CREATE (a)-[:R {k: 1}]->(b), (a)-[:S]->(b)")
    return database


@pytest.fixture
def edges(cypher):
    return lambda: cypher(
        "MATCH (a)-[s:SUGGESTED]->(b) RETURN a.id, b.id, s.status ORDER BY a.id, b.id"
    )


def test_writing_twice_gives_one_edge_and_leaves_user_data(graph, edges, user_data, spelled):
    before, statements = user_data(), spelled(export(graph).snapshot)
    for _ in range(2):
        assert put(graph, suggestion(1, 2), suggestion(3, 4)).written == 2
    assert edges() == [[1, 2, "pending"], [3, 4, "pending"]]
    assert user_data() == before
    assert spelled(export(graph).snapshot) == statements


def test_only_stale_pending_edges_in_scope_are_retired(graph, edges, cypher):
    put(graph, suggestion(1, 2), suggestion(3, 4), suggestion(5, 6, "S"), suggestion(7, 8, "GONE"))
    cypher("MATCH ({id: 3})-[s:SUGGESTED]->() SET s.status = 'accepted'")
    assert put(graph, suggestion(9, 10)).retired == 2
    assert edges() == [[3, 4, "accepted"], [5, 6, "pending"], [9, 10, "pending"]]


def test_decided_and_existing_things_are_skipped_and_counted(graph, edges, cypher):
    put(graph, suggestion(1, 2))
    cypher("MATCH ()-[s:SUGGESTED]->() SET s.status = 'rejected'")
    has, lacks = ["k", value_term(1), ""], ["j", value_term(1), ""]
    result = put(
        graph,
        *(suggestion(1, 2), suggestion(2, 1, inverse="R"), suggestion(98, 99), suggestion(1, 500)),
        *(suggestion(98, 99, addition=has), suggestion(98, 99, addition=lacks)),
    )
    assert result.skipped == {
        "decided": 2,
        "exists": 2,
        "node_not_found": 1,
        "statement_changed": 1,
    }
    assert edges() == [[1, 2, "rejected"]]
    assert len(tracking.export(graph, DEFAULTS)[1]) == 1


def test_a_decision_made_during_the_write_stands(graph, driver, edges):
    put(graph, suggestion(1, 2), suggestion(3, 4))
    with (
        driver.session() as session,
        session.begin_transaction() as curator,
        ThreadPoolExecutor() as pool,
    ):
        curator.run("MATCH ()-[s:SUGGESTED]->() SET s.status = 'rejected'").consume()
        writing = pool.submit(put, graph, suggestion(1, 2))
        time.sleep(1.5)
        curator.commit()
        writing.result()
    assert edges() == [[1, 2, "rejected"], [3, 4, "rejected"]]


def test_a_suggestion_lands_on_the_right_node_after_ids_move(database, cypher):
    make = "UNWIND $rows AS row CREATE (n:P) SET n = row"
    rows = [{"name": "Ann", "age": age} for age in range(6)]
    cypher(make, rows=rows)
    terms = [term for term in export(database).snapshot.vocabulary.terms if not is_value(term)]
    every = [suggestion(a, b, text=f"{a}{b}") for a in terms for b in terms if a != b]
    put(database, *every)
    read = "MATCH (a)-[s]->(b) RETURN s.text, a.age, b.age"
    before = {tuple(row) for row in cypher(read)}
    cypher("MATCH (n:P) DETACH DELETE n")
    cypher(make, rows=[{"name": "Ann", "age": 77}, *rows[:0:-1], rows[1]])
    result = put(database, *every)
    assert {tuple(row) for row in cypher(read)} == {row for row in before if min(row[1:]) > 1}
    assert (result.written, result.skipped) == (12, {"node_not_found": 18})


@pytest.mark.parametrize(
    "value",
    [
        *("7", "7.5", "'007'", "true", "date('2020-02-29')", "duration('P1M2DT3.000000004S')"),
        *(
            "datetime('2020-01-01T01:02:03.123456789[Europe/Oslo]')",
            "localdatetime('2020-01-01T01:02')",
        ),
        *("time('10:00+02:00')", "localtime('10:00')", "point({x: 1.5, y: 2, z: 3})"),
        *("datetime('1900-01-01T00:00[Europe/Paris]')", "time({hour: 1, timezone: '+00:09:21'})"),
        "datetime({year: 1900, timezone: '-00:44:30'})",
        "point({latitude: 59.9, longitude: 10.7})",
    ],
)
def test_a_value_goes_back_in_its_own_type(database, cypher, value):
    cypher(
        f"CREATE (a:N {{id: 1}})-[:R {{k: {value}}}]->(b:N {{id: 2}}), (b)-[:R {{j: {value}}}]->(a)"
    )
    read = export(database).snapshot
    term = read.vocabulary.terms[read.facts.qualifiers[0, 2]]
    put(database, suggestion(2, 1, addition=["k", term, ""], qualifiers=[["j", term, "j: x"]]))
    same = f"s.value = {value} AND valueType(s.value) = valueType({value})"
    assert cypher(f"MATCH ()-[s:SUGGESTED]->() RETURN s.key, {same}, s.statement") == [
        ["k", True, ["j: x"]]
    ]


def test_the_graphs_own_suggested_edges_are_never_touched(graph, driver, cypher, user_data):
    cypher("MATCH (a:N {id: 1}), (b:N {id: 2}) CREATE (a)-[:SUGGESTED {status: 'pending'}]->(b)")
    before = user_data()
    with pytest.raises(GraphError, match="--suggestion-type"):
        put(graph, suggestion(3, 4))
    assert put(graph, suggestion(3, 4), kind="may`be\\u0060").written == 1
    assert len(export(graph).snapshot.facts) == 3
    assert kgcomplete.purge(driver).suggestions == 1
    assert user_data() == before


def test_suggestions_for_another_database_are_refused(graph):
    with pytest.raises(GraphError, match="another database"):
        write(graph, Queue([], ["R"], "m", "run", "elsewhere"), "SUGGESTED")


def test_purge_keeps_decisions_unless_told(graph, driver, cypher, edges):
    put(graph, suggestion(1, 2), suggestion(3, 4))
    cypher("MATCH ({id: 3})-[s:SUGGESTED]->() SET s.status = 'rejected'")
    with pytest.raises(InputError, match="decisions"):
        kgcomplete.purge(driver)
    assert len(edges()) == 2
    assert vars(kgcomplete.purge(driver, drop_decisions=True)) == {
        "suggestions": 2,
        "runs": 1,
        "indexes": 5,
        "decisions": 1,
    }


MANY = [suggestion(a, b) for a in range(50) for b in range(50, 98)]


def test_batches_shrink_under_a_memory_cap(graph, edges):
    sizes = []
    graph.progress = lambda task, done, total: sizes.append(done)
    assert put(graph, *(replace(s, text="x" * 60_000) for s in MANY[:500])).written == 500
    assert len(edges()) == 500
    assert sizes[0] < 500


def test_a_run_that_dies_keeps_the_last_queue(graph, edges):
    put(graph, suggestion(1, 2))

    def die(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        graph.progress = die
        put(graph, *MANY)
    assert [1, 2, "pending"] in edges()
    graph.progress = lambda *_: None
    assert put(graph, *MANY).retired == 1
    assert len(edges()) == len(MANY)


def test_batches_side_by_side_write_each_suggestion_once(graph, edges, monkeypatch):
    monkeypatch.setattr(databases, "_BATCH", 80)
    reported = []
    graph.progress = lambda task, done, _: reported.append((done, threading.current_thread()))
    assert put(graph, *MANY[:390], *MANY[380:390]).skipped == {"exists": 10}
    assert reported == [(done, threading.current_thread()) for done in range(40, 401, 40)]
    assert put(graph, *MANY[:400], *MANY[:400]).retired == 0
    assert len(edges()) == 400


def test_a_failed_batch_stops_those_after_it(graph, edges, monkeypatch):
    monkeypatch.setattr(databases, "_BATCH", 10)
    put(graph, suggestion(1, 2))
    commits = count()

    def fence(_):
        if next(commits) == 4:
            raise BusyError("The lease is lost.")

    graph.fence = fence
    with pytest.raises(BusyError):
        put(graph, *MANY)
    assert [1, 2, "pending"] in edges()
    assert len(edges()) < 200


def test_overlapping_runs_duplicate_and_lose_nothing(graph, edges):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda order: put(graph, *order), [MANY[:600], MANY[599::-1]]))
    assert len(edges()) == 600


def test_a_connection_lost_at_a_commit_writes_nothing_twice(graph, dropping_proxy, edges):
    sent = bytearray()

    def is_commit_of_suggestions(data):
        sent.extend(data)
        return b"row.stored" in sent and b"\x00\x02\xb0\x12\x00\x00" in data

    with dropping_proxy(is_commit_of_suggestions) as login, connect(login) as driver:
        assert put(Database(driver), *MANY[:20]).written == 20
    assert len(edges()) == 20
