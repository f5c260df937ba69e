import numpy as np
import pytest

import kgcomplete
from kgcomplete.config.settings import Settings
from kgcomplete.data.example import supply_chain
from kgcomplete.errors import InputError
from kgcomplete.evaluation.discover import calibration_error
from kgcomplete.io.state import State
from kgcomplete.learn.runtime import Runtime
from kgcomplete.pipeline import model_file
from kgcomplete.suggesting import backtest, quality
from kgcomplete.suggesting.kinds import Fact
from kgcomplete.suggesting.selection import rank


@pytest.fixture(scope="module", params=["neuinfer", "ntn"])
def other(request, withheld, tmp_path_factory):
    chosen = Settings(model=request.param, width=48, epochs=12)
    trained, state = (
        backtest.train(withheld.visible, chosen, Runtime()),
        State(tmp_path_factory.mktemp("s")),
    )
    withheld.visible.save(state.snapshot)
    model_file.save(trained, state.model, chosen)
    return trained, state.folder


def test_suggestions_are_calibrated_and_have_reasons(other, withheld):
    trained, folder = other
    ranked = next(rank(trained, trained.generator()))
    right, top = withheld.confirms(ranked.candidates.statements, ranked.kind), ranked.top(1000)
    assert right[ranked.top(100)].mean() > 0.6
    assert calibration_error(ranked.confidence[top], right[top]) < 0.08
    found = kgcomplete.suggest(Settings(limit=20), state=folder)
    assert all("most alike" in reasons[0] for reasons in found["reasons"])
    said = any(quality.IGNORED in note for note in found.attrs["notes"])
    assert said == (trained.model.name == "ntn") != ("qualifier" in set(found["kind"]))


def test_ask(other, withheld):
    trained, folder = other
    words, facts = withheld.visible.vocabulary, withheld.hidden[Fact]
    head, relation, tail = facts.triples[
        np.argmax(facts.relations == words.predicates.index("SUPPLIES"))
    ]
    question = words.names[head], words.predicates[relation], words.names[tail], {"currency": "?"}
    assert len(kgcomplete.ask(*question[:2], "?", state=folder).query("not known")) == 10
    if trained.model.name == "ntn":
        with pytest.raises(InputError, match="ignores qualifiers"):
            kgcomplete.ask(*question, state=folder)
    else:
        answers = kgcomplete.ask(*question, state=folder)
        assert answers["compatibility"].is_monotonic_decreasing
        assert answers["validity"][0] > 0.5


def test_the_slice_study_runs_on_a_users_own_statements(tmp_path, write_tsv):
    graph, chosen = supply_chain(2000), Settings(model="ntn", width=16, epochs=6)
    path = write_tsv(tmp_path / "a.tsv", graph, graph.facts)
    study = kgcomplete.slices(path, chosen, counts=[3, 4], plot=tmp_path / "plot.png")
    assert list(study["parameters_per_relation"]) == [3 * 290, 4 * 290]
    assert study["accuracy"].min() > 0.75
    assert study.query("best")["valid_accuracy"].item() == study["valid_accuracy"].max()
    assert "SUPPLIES" in study["accuracy_by_relation"][0]
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "chosen, words",
    [
        ({"slices": 4}, "That is for ntn"),
        ({"model": "ntn", "slices": 0}, "from 1 to"),
        ({"model": "neuinfer", "validity_weight": 2}, "from 0 to 1"),
        ({"model": "ntn", "entity_vectors": "own", "word_vectors": "x"}, "made of words"),
    ],
)
def test_a_setting_that_cannot_apply_is_refused(chosen, words):
    with pytest.raises(InputError, match=words):
        Settings(**chosen)
