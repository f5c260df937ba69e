"""State folders that releases wrote must keep opening. Add a folder here for each new version."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import kgcomplete
from kgcomplete import Relation, Settings
from kgcomplete.curation.stored import checked_decision, traces_of
from kgcomplete.data import archive
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.errors import OutdatedModelError
from kgcomplete.io.state import State
from kgcomplete.learn.runtime import Runtime
from kgcomplete.models.registry import REGISTRY
from kgcomplete.operations.journal import local_records
from kgcomplete.pipeline import model_file
from kgcomplete.suggesting.queue import Queue

STORED = Path(__file__).parent / "stored"
FOLDERS = sorted(STORED.glob("version-*"))
EVERYTHING = Settings(min_confidence=0)


def stored_settings(state):
    return Settings(**archive.load(state.model, "model")["settings"])


def is_refitted(frame):
    return any(note.startswith("Refitted the model") for note in frame.attrs["notes"])


def is_outdated(state):
    try:
        model_file.load(state.model, Snapshot.load(state.snapshot), Runtime())
    except OutdatedModelError:
        return True
    return False


def question(state):
    snapshot = Snapshot.load(state.snapshot)
    (head, relation, _), vocabulary = snapshot.facts.triples[0], snapshot.vocabulary
    return vocabulary.names[head], vocabulary.predicates[relation], "?"


@pytest.fixture
def old(tmp_path):
    return State(shutil.copytree(STORED / "version-4", tmp_path / "old"))


@pytest.fixture(scope="module")
def refitted_once(tmp_path_factory):
    folder = shutil.copytree(FOLDERS[-1], tmp_path_factory.mktemp("new") / "state")
    kgcomplete.suggest(state=folder)
    return folder


@pytest.fixture
def state(refitted_once, tmp_path):
    """A folder whose model is of this release."""
    return State(shutil.copytree(refitted_once, tmp_path / "state"))


def test_stored_nodes_give_the_suggestions_that_they_did(tmp_path):
    state = State(shutil.copytree(STORED / "nodes-7", tmp_path / "state"))
    stored = Queue.load(state.suggestions).suggestions
    assert {each.kind for each in stored} == {"property", "label", "duplicate"}
    assert {each.id for each in stored} <= set(kgcomplete.suggest(state=state.folder)["id"])


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_stored_model_suggests_what_it_did(folder, tmp_path):
    state = State(shutil.copytree(folder, tmp_path / "state"))
    is_old = is_outdated(state)
    stored = {s.id: s.confidence for s in Queue.load(state.suggestions).suggestions}
    frame = kgcomplete.suggest(EVERYTHING, state=state.folder)
    found = dict(zip(frame["id"], frame["confidence"], strict=True))
    assert is_refitted(frame) == is_old
    if is_old:  # A new model, so only what was likely can be expected again.
        same = [key in found for key, confidence in stored.items() if confidence >= 0.5]
    else:
        same = [abs(found.get(key, -1) - value) < 0.02 for key, value in stored.items()]
    assert len(same) > 20
    assert sum(same) > (0.9 if is_old else 0.95) * len(same)
    again = kgcomplete.suggest(EVERYTHING, state=state.folder)
    assert (again.equals(frame), is_refitted(again)) == (True, False)


@pytest.mark.parametrize(
    "model, options",
    [
        ("ntn", {"recipe": "fast", "slices": 3, "slot_share": 0.25, "entity_vectors": "own"}),
        (
            "neuinfer",
            {
                "recipe": "paper",
                "validity_layers": 2,
                "compatibility_layers": 3,
                "compatibility_width": 24,
                "validity_weight": 0.3,
            },
        ),
    ],
)
def test_an_old_model_is_refitted_under_the_choices_that_it_shows(old, run, model, options):
    """These were trained on the snapshot in version-4, with the choices below but the seed."""
    shutil.copy(STORED / "networks-3" / f"{model}.npz", old.model)
    Path("kgcomplete.toml").write_text("seed = 7")
    done = run("suggest", "--state", old.folder)
    assert "Refitting the model" in done.stderr
    assert "because the stored one is from an earlier release." in done.stdout
    assert stored_settings(old) == Settings(
        model=model,
        seed=7,
        width=8,
        epochs=2,
        missing_share=0.2,
        missing_shares={"SUPPLIES": 0.3},
        types={"STOCKS": Relation(complete=False)},
        **options,
    )


def test_the_share_of_version_1_is_kept(tmp_path):
    folder = State(shutil.copytree(STORED / "version-1", tmp_path / "state"))
    tree = archive.load(folder.model, "model")
    tree["model"]["missing_share"], tree["inferred_share"] = 0.3, 0.0
    archive.save(folder.model, "model", tree)
    snapshot = Snapshot.load(folder.snapshot)
    assert model_file.settings_to_refit(folder.model, snapshot, Settings()).missing_share == 0.3


def test_a_model_whose_features_changed_is_refitted_as_it_was_trained(old, monkeypatch):
    chosen = Settings(seed=3, missing_shares={"SUPPLIES": 0.3}, types={"$array": Relation(limit=1)})
    chosen = replace(chosen, model="ntn", width=16, epochs=4)
    kgcomplete.train(None, chosen, state=old.folder)
    before = kgcomplete.suggest(EVERYTHING, state=old.folder)

    def outdated_once(*_):
        monkeypatch.undo()
        raise OutdatedModelError("its features have changed")

    monkeypatch.setattr(REGISTRY["ntn"], "from_tree", outdated_once)
    after = kgcomplete.suggest(EVERYTHING, state=old.folder)
    assert after.attrs["notes"][0].endswith("because its features have changed.")
    assert len(before) and after.equals(before)
    assert stored_settings(old) == chosen


def test_ask_refits_and_saves_unless_a_run_has_the_folder(old):
    shutil.copy(STORED / "networks-3" / "ntn.npz", old.model)
    model = old.model.read_bytes()
    with old.locked():
        unsaved = kgcomplete.ask(*question(old), state=old.folder)
    assert "not saved. Another run" in unsaved.attrs["notes"][1]
    assert old.model.read_bytes() == model
    old.model.touch()  # Or else the refitted model would be taken from memory.
    saved = kgcomplete.ask(*question(old), state=old.folder)
    loaded = kgcomplete.ask(*question(old), state=old.folder)
    assert (is_refitted(saved), is_refitted(loaded)) == (True, False)
    assert list(saved["known"][:2]) == [True, False]
    assert unsaved.equals(saved) and saved.equals(loaded)


def test_a_refit_never_replaces_what_a_run_saved_meanwhile(old):
    shutil.copy(STORED / "networks-3" / "ntn.npz", old.model)
    kgcomplete.ask(*question(old), state=old.folder, progress=lambda *_: old.model.write_text("x"))
    assert old.model.read_text() == "x"


def test_a_repeated_ask_sees_a_replaced_snapshot(state):
    snapshot = Snapshot.load(state.snapshot)
    (head, relation, tail), vocab = snapshot.facts.triples[0], snapshot.vocabulary
    asked = vocab.names[head], vocab.predicates[relation], vocab.names[tail]
    assert kgcomplete.ask(*asked, state=state.folder)["known"][0]
    snapshot.with_facts(snapshot.facts.take(snapshot.facts.heads != head)).save(state.snapshot)
    assert not kgcomplete.ask(*asked[:2], "?", state=state.folder)["known"].any()


def test_stored_run_records_open():
    assert [run.status for run in local_records(State(FOLDERS[2]))] == ["complete"]


def test_ask_leaves_the_model_and_the_lock_to_the_runs(state):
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
