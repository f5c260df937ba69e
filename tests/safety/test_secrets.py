import json
import shutil
import stat
from dataclasses import replace
from pathlib import Path

import pytest

import kgcomplete
from kgcomplete import Label, Settings
from kgcomplete.data.terms import node_term
from kgcomplete.errors import StateError
from kgcomplete.graph.database import connect
from kgcomplete.io.state import State
from kgcomplete.pipeline import steps
from kgcomplete.suggesting.queue import Queue


def with_secrets(n):
    return {
        "name": f"Person {n % 60}",
        "api_key": f"LEAK-{n}",
        "pwdHash": f"LEAK-hash-{n % 8}",
        "ssn": 987654000 + n,
    }


@pytest.fixture
def stored(cypher, state, driver, tmp_path):
    """All that we keep or show, as one text."""

    def read():
        ours = cypher(
            "MATCH (n) WHERE labels(n)[0] STARTS WITH 'Kgc' RETURN properties(n) AS x UNION ALL "
            "MATCH ()-[n]->() RETURN properties(n) AS x"
        )
        kgcomplete.decisions(driver, out=tmp_path / "d.jsonl")
        files = [*state.rglob("*"), tmp_path / "d.jsonl"]
        files.append(kgcomplete.report(tmp_path / "r.html", state=state))
        return str([ours, *(file.read_bytes() for file in files if file.is_file())])

    return read


def test_a_secret_never_leaves_the_server(
    staff, sync, cypher, editing_proxy, stored, pending, state
):
    staff(with_secrets)
    cypher("CREATE CONSTRAINT FOR (p:Person) REQUIRE p.ssn IS UNIQUE")
    cypher("MATCH (p:Person)-[r:IN_TEAM]->() SET r.client_secret = 'LEAK-' + p.trade")
    cypher("MATCH (t:Team) CREATE (t)-[:USES]->(:ApiKey {value: 'LEAK-' + t.name})")
    sent = bytearray()

    def answered(message):
        sent.extend(message)
        return message

    with editing_proxy(answered=answered) as login, connect(login) as driver:
        draft, result = kgcomplete.init(driver), sync(source=driver)
        first, second, third = list(pending().values())[:3]
        done = [
            kgcomplete.accept(driver, [first, third], state=state),
            kgcomplete.reject(driver, second, state=state),
            kgcomplete.undo(driver, third, state=state),
        ]
    assert [x for frame in done for x in frame["outcome"]][1:] == ["accepted", "rejected", "undone"]
    assert b"desk 17" in sent
    assert b"LEAK" not in sent
    assert (987654017).to_bytes(4) not in sent
    assert b"987654" not in sent
    for said in (" ".join(result.notes), " ".join(draft.toml.replace("#", "").split())):
        for name in ("Person.api_key", "Person.pwdHash", "IN_TEAM.client_secret", "ApiKey.value"):
            assert f"{name} (a credential)" in said
        assert "Person.ssn (a national or financial id)" in said
    cypher("MATCH ()-[r:IN_TEAM]->() REMOVE r.client_secret")
    assert "LEAK" not in stored()


def test_naming_a_secret_reads_it_for_that_label_alone(database, cypher):
    cypher("UNWIND range(0, 39) AS n CREATE (:Chip {pin: 'p' + n % 2})-[:R]->(:User {pin: 'LEAK'})")
    chosen = Settings(labels={"Chip": Label(properties=["pin"])})
    snapshot, survey = steps.read(database, chosen)
    assert {"p0", "LEAK"} & set(snapshot.vocabulary.names) == {"p0"}
    assert list(survey.secrets) == ["User.pin"]
    assert "because the settings name them: Chip.pin" in survey.remarks[1]


@pytest.mark.parametrize("key", ["email", "id", "username"])
def test_a_person_is_not_shown_by_their_address(database, staff, cypher, key):
    staff(lambda n: {key: f"p{n}@example.org"})
    if key == "email":
        cypher("CREATE CONSTRAINT FOR (p:Person) REQUIRE p.email IS UNIQUE")
    snapshot, survey = steps.read(database, Settings())
    assert "@" not in "".join(snapshot.vocabulary.distinct_names)
    assert not snapshot.schema.reified
    assert f"not shown by {key}, a contact detail" in survey.remarks[0]
    chosen, _ = steps.read(database, Settings(labels={"Person": Label(name=key)}))
    assert "p7@example.org" in chosen.vocabulary.names


def test_excluding_a_property_scrubs_it_and_keeps_the_decisions(
    staff, sync, decide, pending, stored, tmp_path, cypher
):
    staff(lambda n: {"name": f"LEAK {n}", "trade": f"LEAK-trade {n % 8}"})
    sync()
    before = pending()
    (yes, taken), (no, refused), (_, marked) = list(before.items())[:3]
    decide("accept", taken), decide("reject", refused)
    cypher("MATCH ()-[s {id: $id}]->() SET s.status = 'later'", id=marked)
    cypher("MATCH (n) WHERE n:Team OR n:Site SET n.code = n.name")
    assert "LEAK-trade" in stored()
    assert any("Scrubbed" in note for note in sync(exclude_properties=["name", "trade"]).notes)
    assert "LEAK" not in stored()
    assert stat.S_IMODE((tmp_path / "d.jsonl").stat().st_mode) == 0o600
    assert len(pending()) > 30
    assert not {yes, no} & pending().keys()
    assert [row["detail"] for row in decide("undo", [taken, refused])] == ["", ""]
    assert {yes, no} <= pending().keys()


def test_an_accepted_qualifier_that_is_then_excluded_can_still_be_undone(
    database, cypher, queued, suggested, decide, state, user_data
):
    cypher("CREATE (a:N {id: 0})-[:R {pay: 1}]->(b:N {id: 1}), (b)-[:R]->(a)")
    before, ids = user_data(), queued(suggested(1, 0, ("pay", "LEAK")))
    decide("accept", ids)
    with State(state).locked() as folder:
        steps.take_snapshot(database, folder, Settings(exclude_properties=["pay"]), upkeep=True)
    assert "LEAK" not in str(cypher("MATCH (d:KgcDecision) RETURN properties(d)"))
    assert "not back in the queue" in decide("undo", ids)[0]["detail"]
    assert user_data() == before


def test_the_first_sync_scrubs_what_format_2_stored(
    staff, sync, cypher, stored, pending, state, driver, database
):
    staff(with_secrets)
    shutil.copytree(Path(__file__).parent.parent / "stored/version-3", state)
    replace(Queue.load(state / "suggestions.npz"), source=database.id).save(
        state / "suggestions.npz"
    )
    (state / "model.npz.partial").write_text("LEAK")
    rows = []
    for n, status in ((9, "rejected"), (18, "pending"), (27, "conflict")):
        spec = {
            "head": node_term("Person", {"api_key": f"LEAK-{n}"}),
            "tail": node_term("Team", {"name": f"Team {n % 8}"}),
            **{"head_name": f"Person {n}", "tail_name": f"Team {n % 8}"},
            **{"qualifiers": [], "addition": None, "mirror": None},
        }
        own = {"id": f"old {n}", "status": status, "kgc_spec": json.dumps(spec)}
        own |= {"text": f"Person {n} [LEAK-{n}]", "reasons": ["pwdHash → LEAK-hash-1"]}
        rows.append({"desk": f"desk {n}", "team": f"Team {n % 8}", "own": own})
    cypher(
        """CREATE (:KgcRun {id: 'old', format: 2, type: 'SUGGESTED', turn: 1, status: 'complete',
          started_at: datetime()})
        WITH 1 AS _ UNWIND $rows AS row MATCH (a {desk: row.desk}), (b:Team {name: row.team})
        CREATE (a)-[s:SUGGESTED {kind: 'fact', relation: 'IN_TEAM', confidence: 0.9, model: 'm',
          run: 'old', kgc_suggestion: 'SUGGESTED', kgc_format: 2, kgc_turn: 1,
          suggested_at: datetime()}]->(b)
        SET s += row.own
        WITH a, s, b WHERE s.status = 'rejected'
        CREATE (d:KgcDecision) SET d = properties(s)
        SET d += {kgc_start: elementId(a), kgc_end: elementId(b), kgc_change: '{}', bulk: false,
          decided_by: 'Ann', decided_at: datetime()}
        DELETE s""",
        rows=rows,
    )
    with pytest.raises(StateError, match="read secrets"):
        kgcomplete.write(driver, state=state)
    sync()
    assert "LEAK" not in stored()
    assert kgcomplete.decisions(driver)[["id", "decided_by", "text"]].to_numpy().tolist() == [
        ["old 9", "Ann", "Person 9 — in team → Team 1"]
    ]
    assert [(f"desk {n}", "IN_TEAM") in pending() for n in (9, 18, 27)] == [False, True, False]
    assert sync().unchanged
