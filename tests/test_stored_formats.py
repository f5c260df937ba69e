"""State folders that releases wrote must keep opening. Add a folder here for each new version."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import kgcomplete
from kgcomplete.curation.stored import checked_decision, traces_of
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.suggestions import Queue
from kgcomplete.io.state import State
from kgcomplete.operations.journal import local_records

FOLDERS = sorted((Path(__file__).parent / "stored").iterdir())


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_stored_model_suggests_what_it_did(folder, tmp_path):
    state = State(shutil.copytree(folder, tmp_path / "state"))
    stored = {s.id: s.confidence for s in Queue.load(state.suggestions).suggestions}
    frame = kgcomplete.suggest(kgcomplete.Settings(min_confidence=0), state=state.folder)
    found = dict(zip(frame["id"], frame["confidence"], strict=True))
    same = [abs(found.get(key, -1) - confidence) < 0.02 for key, confidence in stored.items()]
    assert len(same) > 20
    assert sum(same) > 0.95 * len(same)


def test_a_repeated_ask_sees_a_replaced_snapshot(tmp_path):
    state = State(shutil.copytree(FOLDERS[-1], tmp_path / "state"))
    snapshot = Snapshot.load(state.snapshot)
    (head, relation, tail), vocab = snapshot.facts.triples[0], snapshot.vocabulary
    asked = vocab.names[head], vocab.predicates[relation], vocab.names[tail]
    assert kgcomplete.ask(*asked, state=state.folder)["known"][0]
    snapshot.with_facts(snapshot.facts.take(snapshot.facts.heads != head)).save(state.snapshot)
    assert not kgcomplete.ask(*asked[:2], "?", state=state.folder)["known"].any()


def test_stored_run_records_open():
    assert [run.status for run in local_records(State(FOLDERS[2]))] == ["complete"]


def test_ask_leaves_the_model_and_the_lock_to_the_runs(tmp_path):
    state = State(shutil.copytree(FOLDERS[2], tmp_path / "state"))
    snapshot, model = Snapshot.load(state.snapshot), state.model.read_bytes()
    head, _, tail = (snapshot.vocabulary.names[at] for at in snapshot.facts.triples[0])
    wider = snapshot.vocabulary.with_values(['["value","new since training"]'], {})
    replace(snapshot, vocabulary=wider).save(state.snapshot)
    with state.locked():
        first = kgcomplete.ask(head, "?", tail, state=state.folder)
    kept = state.predicates.stat().st_ino
    again = kgcomplete.ask(head, "?", tail, (), kgcomplete.Settings(seed=1), state=state.folder)
    assert (again.equals(first), state.predicates.stat().st_ino) == (True, kept)
    assert state.model.read_bytes() == model
    snapshot.save(state.snapshot)
    assert len(kgcomplete.suggest(kgcomplete.Settings(min_confidence=0), state=state.folder))


def test_a_stored_copy_of_decisions_opens():
    (file,) = FOLDERS[3].glob("decisions.*.jsonl")
    decisions = [checked_decision(json.loads(line)) for line in file.read_text().splitlines()]
    assert [each["status"] for each in decisions] == ["rejected", "accepted"]
    assert all(profile.values for each in decisions for _, profile in traces_of(each)[:2])
