from dataclasses import replace

import numpy as np
import pytest

from kgcomplete.config.settings import DEFAULTS, Settings
from kgcomplete.data.queries import KnownAnswers, Queries
from kgcomplete.data.statements import Statements
from kgcomplete.learn.ranking import filtered_ranks
from kgcomplete.learn.runtime import Runtime
from kgcomplete.pipeline import model_file
from kgcomplete.suggesting import backtest
from kgcomplete.suggesting.kinds import Fact
from kgcomplete.suggesting.update import Outgrown, update


@pytest.fixture
def later(trained, withheld, tmp_path):
    """The saved model, brought up to date with other facts."""
    model_file.save(trained, tmp_path / "model.npz")

    def updated(facts, settings=DEFAULTS):
        snapshot = withheld.visible.with_facts(facts)
        return update(model_file.load(tmp_path / "model.npz", snapshot, Runtime()), settings)

    return updated


@pytest.mark.parametrize("name", ["evidence", "neuinfer", "ntn"])
def test_new_nodes_are_placed_and_deleted_ones_forgotten(name, withheld, tmp_path):
    whole, path = withheld.visible, tmp_path / "model.npz"
    whole = whole.with_facts(whole.facts.take(whole.facts.relations % 2 == 0))
    settings = Settings(model=name, **({} if name == "evidence" else {"width": 32, "epochs": 8}))
    parts = np.flatnonzero(whole.vocabulary.labelled(["Part"]))
    new, gone = parts[np.argsort(-np.bincount(whole.facts.entities)[parts], kind="stable")[:2]]

    def without(entity):
        facts = whole.facts.take((whole.facts.heads != entity) & (whole.facts.tails != entity))
        return whole.with_facts(facts).compacted(np.zeros(whole.vocabulary.n_entities, bool))

    model_file.save(backtest.train(without(new), settings, Runtime()), path, settings)
    new, gone = (whole.vocabulary.terms[entity] for entity in (new, gone))
    after = without(whole.vocabulary.entity_numbers[gone])
    model_file.save(update(model_file.load(path, after, Runtime()), settings), path)
    loaded = model_file.load(path, after, Runtime())
    assert gone not in loaded.vocabulary.terms
    assert update(loaded, settings) is loaded
    fewer = model_file.load(
        path, after.with_facts(after.facts.take(np.arange(1, len(after.facts)))), Runtime()
    )
    assert update(fewer, settings).history.changed == loaded.history.changed + 1

    facts, model = loaded.model.snapshot.facts, loaded.model
    queries = Queries(
        facts, np.flatnonzero(facts.entities == loaded.vocabulary.entity_numbers[new])
    )
    vectors_only = model.components.retriever if name == "evidence" else model
    ranks = filtered_ranks(vectors_only.score, queries, KnownAnswers(facts), 1000)
    assert np.median(ranks) < 0.1 * loaded.vocabulary.n_entities


def test_new_facts_are_tested_before_they_are_learned(later, withheld):
    facts = Statements.concat(
        [withheld.visible.facts, withheld.hidden[Fact].take(np.arange(0, 400, 2))]
    )
    updated = later(facts)
    count, found, expected, _ = updated.history.tested
    assert count > 200
    assert found / count == pytest.approx(expected / count, abs=0.08)
    assert updated.history.changed == pytest.approx(200, abs=5)


def test_a_full_training_is_called_for_when_needed(later, withheld):
    facts = withheld.visible.facts
    with pytest.raises(Outgrown, match="settings"):
        later(facts, replace(DEFAULTS, seed=1))
    with pytest.raises(Outgrown, match="20%"):
        later(facts.take(np.arange(len(facts)) % 4 > 0))
    smaller = np.argsort(np.bincount(facts.relations))[-6]
    with pytest.raises(Outgrown, match="went from"):
        later(facts.take(facts.relations != smaller))
    triples = facts.triples[facts.relations == np.bincount(facts.relations).argmax()][::5]
    triples[:, 2] = np.random.default_rng(0).permutation(triples[:, 2])
    with pytest.raises(Outgrown, match="far lower"):
        later(Statements.concat([facts, Statements.build(triples)]))
