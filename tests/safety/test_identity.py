"""Decisions stay with their nodes, whatever happens to keys and element ids."""

import pytest

import kgcomplete
from kgcomplete import Settings
from kgcomplete.curation import restore
from kgcomplete.curation.backup import Backup
from kgcomplete.curation.write import has_written
from kgcomplete.io.state import State
from kgcomplete.pipeline import steps


def named(n):
    return {"name": f"Person {n}"}


def numbered(shift):
    return lambda n: {"id": (n + shift) % 240, "name": f"Person {n}"}


@pytest.fixture
def reject_ten(sync, pending, decide):
    def run():
        sync()
        chosen = dict(list(pending().items())[:10])
        assert {row["outcome"] for row in decide("reject", list(chosen.values()))} == {"rejected"}
        return chosen

    return run


@pytest.fixture
def rejected_now(database):
    """The people whom an export bars from a suggestion, by their desks."""

    def read():
        chosen = Settings(labels={"Person": kgcomplete.Label(name="desk")})
        snapshot, _ = steps.read(database, chosen)
        return sorted(snapshot.vocabulary.names[head] for head in snapshot.decided_facts.heads)

    return read


def test_rejections_outlive_renames_and_reloads(
    staff, reject_ten, sync, cypher, pending, decide, rejected_now
):
    staff(named)
    rejected = reject_ten()
    desks = sorted(desk for desk, _ in rejected)

    cypher("MATCH (n) WHERE n:Person OR n:Team OR n:Site SET n.name = toUpper(n.name)")
    place, id = rejected.popitem()
    assert decide("undo", id)[0]["detail"] == ""
    assert pending()[place] == id
    decide("reject", id)
    sync()
    assert len(pending()) > 30
    assert not {place, *rejected} & pending().keys()

    # A namesake, of someone who was decided on, leaves the label with no key.
    cypher("MATCH (n) WHERE n:Person OR n:Team OR n:Site DETACH DELETE n")
    cypher("CREATE (:Person {name: $name, desk: 'new'})", name=f"PERSON {place[0][5:]}")
    staff(lambda n: {"name": f"PERSON {n}"})
    cypher("MATCH (n) WHERE n:Team OR n:Site SET n.name = toUpper(n.name)")
    assert rejected_now() == desks
    sync()
    assert len(pending()) > 30
    assert not {place, *rejected} & pending().keys()

    cypher("MATCH (p:Person {desk: $desk}) DETACH DELETE p", desk=place[0])
    assert rejected_now() == [desk for desk in desks if desk != place[0]]


def test_decisions_outlive_a_wipe(
    staff, reject_ten, sync, cypher, pending, decide, driver, database, state
):
    staff(numbered(0))
    rejected = reject_ten()
    (desk, relation), taken = next(iter(pending().items()))
    decide("accept", taken, by="Ann")
    decide("undo", rejected.pop(undone := next(iter(rejected))))
    saved = kgcomplete.decisions(driver)

    cypher("MATCH (n) DETACH DELETE n")
    staff(numbered(9))  # Each id now belongs to someone who lacks the same relationship.
    dry = sync(dry_run=True)
    assert "lacks 10 decisions" in " ".join(dry.notes)
    assert not has_written(database)
    notes = " ".join(sync().notes)
    assert "Restored 10 decisions" in notes
    assert "Made 1 accepted suggestion real again" in notes
    assert len(dry.suggestions) > 30
    assert not rejected.keys() & pending().keys()
    assert undone in pending()
    assert len(pending()) == 54 - 10
    made = "MATCH (p)-[r]->() WHERE r.kgc_id IS NOT NULL RETURN p.desk, type(r), r.kgc_accepted_by"
    assert cypher(made) == [[desk, relation, "Ann"]]
    shown = ["text", "status", "decided_by", "decided_at"]
    assert sorted(kgcomplete.decisions(driver)[shown].to_numpy().tolist()) == sorted(
        saved[shown].to_numpy().tolist()
    )

    # An undo elsewhere, or a purge, is no wipe.
    kgcomplete.undo(driver, kgcomplete.decisions(driver)["id"], state=state / "elsewhere")
    assert cypher(made) == []
    assert "Restored" not in " ".join(sync().notes)
    decide("reject", next(iter(pending().values())))
    kgcomplete.purge(driver, drop_decisions=True, state=state)
    assert "lacks" not in " ".join(sync(dry_run=True).notes)


@pytest.mark.parametrize(
    "own, outcome",
    [
        (numbered(0), "accepted"),
        (numbered(1), "conflict"),
        (numbered(72), "conflict"),  # Someone with the same trade, site and lack.
        (lambda n: {"id": n + 1000, "name": f"Person {n}"}, "conflict"),
    ],
    ids=["same", "shifted", "alike", "new"],
)
def test_an_import_lands_on_its_own_node_or_is_a_conflict(
    database, staff, cypher, queued, suggested, decide, driver, tmp_path, user_data, own, outcome
):
    def build(own):
        staff(own)
        cypher("MATCH (p:Person) SET p:N WITH count(*) AS _ MATCH (p:Person) REMOVE p:Person")

    build(numbered(0))
    yes, no = queued(suggested(9, 10, head_name="Person 9"), suggested(18, 19))
    decide("accept", yes), decide("reject", no)
    kgcomplete.decisions(driver, out=tmp_path / "d.jsonl")
    cypher("MATCH (n) DETACH DELETE n")
    build(own)
    done = kgcomplete.import_decisions(driver, tmp_path / "d.jsonl")
    assert list(done["outcome"]) == [outcome, outcome.replace("accepted", "rejected")]
    made = cypher("MATCH (a)-[:R]->(b) RETURN a.desk, b.desk")
    assert made == [["desk 9", "desk 10"]] * (outcome == "accepted")


def test_an_acceptance_waits_for_its_nodes_after_a_wipe(
    database, cypher, queued, suggested, decide, state
):
    make = "UNWIND range(0, 1) AS id CREATE (:N {id: id, name: 'n' + id})"
    cypher(make)
    with State(state).locked() as folder:
        folder.runs.touch()
    backup = Backup(folder, database)
    decide("accept", queued(suggested(0, 1)))
    cypher("MATCH (n) DETACH DELETE n")
    (file,) = backup.lost()[1]
    file.write_text(file.read_text() + '{"id": "cut sho')
    restore.restored(database, backup.lost()[0])
    assert [each.outcome for each in restore.retried(database)] == ["conflict"]
    cypher(make)
    assert [each.outcome for each in restore.retried(database)] == ["accepted"]
    assert restore.retried(database) == []
    assert cypher("MATCH (a)-[:R]->(b) RETURN a.id, b.id") == [[0, 1]]


@pytest.mark.parametrize("has_names", [True, False])
def test_a_decision_of_format_2_goes_by_its_key_and_name(
    database, cypher, queued, suggested, decide, driver, tmp_path, has_names
):
    make = "UNWIND range(0, 9) AS n CREATE (:N {id: (n + $shift) % 10, name: $names[n]})-[:R]->(:M)"
    names = [f"N {n}" if has_names else None for n in range(10)]
    cypher(make, shift=0, names=names)
    decide("reject", queued(suggested(2, 3, head_name="N 2", tail_name="N 3")))
    # As after a reload, its element ids are now those of other nodes.
    cypher(
        """MATCH (d:KgcDecision), (a:N {id: 5}), (b:N {id: 6})
        SET d += {kgc_format: 2, kgc_nodes: null, kgc_start: elementId(a), kgc_end: elementId(b)}"""
    )
    snapshot, _ = steps.read(database, Settings())
    assert snapshot.vocabulary.terms[snapshot.decided_facts.heads[0]] == suggested(2, 3).head
    kgcomplete.decisions(driver, out=tmp_path / "d.jsonl")
    cypher("MATCH (n) DETACH DELETE n")
    cypher(make, shift=int(has_names), names=names)
    (outcome,) = kgcomplete.import_decisions(driver, tmp_path / "d.jsonl")["outcome"]
    assert outcome == ("conflict" if has_names else "rejected")
