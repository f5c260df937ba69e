import numpy as np
import pytest

import kgcomplete
from kgcomplete.config.settings import DEFAULTS
from kgcomplete.data.example import supply_chain
from kgcomplete.data.statements import Statements
from kgcomplete.errors import InputError
from kgcomplete.evaluation import tasks
from kgcomplete.evaluation.dataset import Dataset
from kgcomplete.evaluation.discover import calibration_error
from kgcomplete.evaluation.tasks import flexible_facts
from kgcomplete.learn.runtime import Runtime


@pytest.fixture(scope="module")
def folder(tmp_path_factory, write_tsv):
    folder, graph, rng = (
        tmp_path_factory.mktemp("data"),
        supply_chain(3000),
        np.random.default_rng(0),
    )
    splits = rng.choice(["train", "valid", "test"], len(graph.facts), p=[0.8, 0.1, 0.1])
    for split in ("train", "valid", "test"):
        facts = graph.facts.take(splits == split)
        write_tsv(folder / f"{split}.tsv", graph, facts)
        false = Statements(facts.offsets, facts.roles, facts.entities.copy())
        false.entities[false.starts + 1] = rng.permutation(facts.tails)
        write_tsv(folder / f"{split}-false.tsv", graph, false)
    return folder


@pytest.fixture(scope="module")
def fitted(folder):
    data = Dataset.read(folder)
    return tasks.fitted(data, DEFAULTS, Runtime(), join_valid=True), data


@pytest.mark.parametrize(
    "task, metric, least",
    [
        ("entity", "mrr_head_tail", 0.7),
        ("relation", "mrr", 0.9),
        ("flexible-entity", "mrr", 0.7),
        ("flexible-relation", "mrr_keys", 0.9),
    ],
)
def test_ranking_tasks(fitted, task, metric, least):
    model, data = fitted
    report = tasks.ranked(model, data, tasks.tested_in(data, task), tasks.blank_of(task))
    assert least < report[metric] <= 1
    assert report["hits_at_1_n_ary"] <= report["mrr_n_ary"] <= 1


def test_classification(folder):
    report = kgcomplete.evaluate(folder, "classify")
    assert 0.85 < report["accuracy"] <= 1
    assert report["train_seconds"] > 0


def test_discovery_beats_popularity(folder):
    report = kgcomplete.evaluate(folder, "discover")
    for kind in ("facts", "qualifiers"):
        assert report[kind]["right_at_100"] > max(0.7, report[kind]["popularity_right_at_100"])


def test_flexible_facts_are_the_new_subsets(tmp_path, spelled):
    (tmp_path / "train.tsv").write_text("a\tr\tb\tj\tx\n")
    (tmp_path / "test.tsv").write_text("a\tr\tb\tj\tx\tk\ty\na\tr\tb\tk\ty\nc\tr\td\n")
    data = Dataset.read(tmp_path)
    rows = spelled(data.snapshot().with_facts(flexible_facts(data)))
    assert [[key for key, _ in row[3:]] for row in rows] == [[], ["j", "k"], ["k"]]


def test_a_folder_without_test_says_so(tmp_path):
    (tmp_path / "train.tsv").write_text("a\tr\tb\n")
    with pytest.raises(InputError, match="no test statements"):
        kgcomplete.evaluate(tmp_path)


def test_a_tiny_folder_is_ranked(tmp_path):
    (tmp_path / "train.tsv").write_text("a\tr\tb\nb\tr\tc\n")
    (tmp_path / "test.tsv").write_text("a\tr\tc\nd\ts\ta\tk\tb\n")
    assert kgcomplete.evaluate(tmp_path)["queries"] == 5


def test_calibration_error():
    confidence = np.repeat([0.1, 0.3, 0.5, 0.7, 0.9], 10)
    assert calibration_error(
        confidence, np.tile(np.arange(10), 5) < confidence * 10 - 0.5
    ) == pytest.approx(0)
    assert calibration_error(confidence, np.zeros(50, bool)) == pytest.approx(0.5)
