import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import kgcomplete
from kgcomplete.curation import runs
from kgcomplete.data.runs import KEPT, RunRecord, now
from kgcomplete.errors import GateError, LimitError, TrainingError
from kgcomplete.graph.database import Database
from kgcomplete.models.evidence import fitting

MODEL = Path(".kgcomplete/model.npz")


def test_an_unchanged_graph_is_left_alone(sync, connected, quick_flags, queue):
    before, model = queue(), MODEL.stat()
    done = connected("sync", *quick_flags, "--log-format", "json", PYTHONPROFILEIMPORTTIME="1")
    assert "Nothing has changed" in done.stdout
    assert "torch" not in done.stderr
    assert (queue(), MODEL.stat().st_mtime_ns) == (before, model.st_mtime_ns)
    events = [json.loads(x) for x in done.stderr.splitlines() if not x.startswith("import time")]
    assert (events[-1]["event"], events[-1]["status"]) == ("run_finished", "unchanged")


def test_each_kind_of_change_redoes_only_what_it_must(sync, cypher, driver, queue):
    def after(change):
        cypher(change)
        result = sync()
        assert not result.unchanged
        assert {row["id"] for (row,) in queue()} == set(result.suggestions["id"])
        return result.training

    assert after("MATCH ()-[s:SUGGESTED]->() WITH s LIMIT 1 DELETE s") == "none"
    assert after("MATCH ()-[s:SUGGESTED]->() WITH s LIMIT 1 SET s.status = 'rejected'") == "none"
    assert after("MATCH (n:Part) SET n.name = 'The ' + n.name") == "none"
    assert any("The " in row["text"] for (row,) in queue())
    edit = "MATCH ()-[r:CONTAINS]->() WHERE r.quantity > 1 WITH r LIMIT 1 SET r.quantity = 1"
    assert after(edit) == "update"
    assert sync().unchanged
    kgcomplete.write(driver, sync().suggestions[:3])
    assert after("RETURN 1") == "none"


def test_a_model_of_an_earlier_release_is_replaced(sync, caplog):
    shutil.copy(Path(__file__).parents[1] / "stored/version-4/model.npz", MODEL)
    result = sync()
    assert result.training == "full"
    assert "Trained a new model, because the stored one is from an earlier release." in result.notes
    assert "earlier release" in caplog.text
    assert sync().unchanged


def test_a_shrunk_graph_publishes_nothing_until_accepted(sync, cypher, connected, queue, driver):
    before = queue()
    cypher("MATCH ()-[r:SUPPLIES]->() DELETE r")
    assert "shrunk" in connected("sync", code=11).stderr
    assert "shrunk" in connected("status", code=14).stdout
    assert any("would stop" in note for note in sync(dry_run=True).notes)
    with pytest.raises(GateError, match="--accept-change"):
        kgcomplete.write(driver)
    assert queue() == before
    assert sync(accept_change=True).written.retired
    assert sync().unchanged
    assert kgcomplete.status(driver).problem is None


def test_a_broken_model_keeps_the_last_model_and_queue(sync, cypher, queue, monkeypatch):
    before, usual = (queue(), MODEL.read_bytes()), fitting.recipe_for
    with monkeypatch.context() as patch, pytest.raises(TrainingError, match="diverged"):
        patch.setattr(fitting, "recipe_for", lambda size: replace(usual(size), rate=1e6))
        sync(retrain=True)
    cypher(
        """MATCH (n:Part) WITH n ORDER BY n.id WITH collect(n) AS parts
        MATCH (a)-[r:CONTAINS|STOCKS|SUPPLIES]->(b) WITH parts, a, r ORDER BY a.id, b.id
        WITH parts, collect([a, r]) AS links UNWIND range(0, size(links) - 1) AS at
        WITH links[at][0] AS a, links[at][1] AS r, parts[(at * at * at / 7) % size(parts)] AS b
        CREATE (a)-[:$(type(r))]->(b) DELETE r"""
    )
    with pytest.raises(GateError, match="clearly worse"):
        sync()
    assert (queue(), MODEL.read_bytes()) == before


@pytest.mark.parametrize("limit, words", [("max_memory", "GB"), ("time_budget", "at least")])
def test_what_cannot_fit_is_refused(sync, driver, quick, limit, words):
    with pytest.raises(LimitError, match=words):
        kgcomplete.sync(driver, replace(quick, **{limit: 0.1}))


def test_old_runs_are_pruned_but_the_baseline_stays(sync, driver, cypher, quick):
    graph = Database(driver)
    for number in range(KEPT + 5):
        runs.record(graph, RunRecord(f"run {number}", "failed", now(), now()), "SUGGESTED")
    assert cypher("MATCH (r:KgcRun) RETURN count(r)") == [[KEPT + 1]]
    assert runs.baseline(graph, quick)["relations"]
    assert sync().unchanged
