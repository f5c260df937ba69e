"""What only large graphs, GPUs and time budgets bring into play, tried on a small graph."""

import numpy as np
import pytest
import torch

from kgcomplete.config.settings import DEFAULTS
from kgcomplete.data.queries import KnownAnswers, Queries
from kgcomplete.data.statements import Statements
from kgcomplete.learn import rates
from kgcomplete.learn.budget import TimeBudget
from kgcomplete.learn.loop import Plan, train
from kgcomplete.learn.ranking import filtered_ranks
from kgcomplete.learn.runtime import Runtime
from kgcomplete.models.evidence import retrieval
from kgcomplete.models.evidence.retriever import Recipe, Retriever
from kgcomplete.models.popularity import Popularity
from kgcomplete.suggesting import backtest, compose
from kgcomplete.suggesting.kinds import Fact
from kgcomplete.suggesting.quality import proposed_ranks


@pytest.fixture
def asked(withheld):
    known = KnownAnswers(Statements.concat([withheld.visible.facts, withheld.hidden[Fact]]))
    return Queries.every(withheld.hidden[Fact])[::2], known


@pytest.fixture
def mrr(trained, asked):
    model = trained.model
    return lambda: np.mean(1 / proposed_ranks(model, asked[0], model.known, asked[1]))


def test_narrowing_by_role_loses_little(trained, mrr, monkeypatch):
    whole, search = mrr(), trained.model.gatherer.retrieval
    monkeypatch.setattr(search, "_pools", {})
    for name, size in (("SCANNED", 100), ("_LEAST_POOL", 100), ("_MOST_POOL", 150)):
        monkeypatch.setattr(retrieval, name, size)
    monkeypatch.setattr(rates, "_MOST_KEPT", 10)
    assert mrr() > whole - 0.02
    assert max(map(len, search._pools.values())) == 150 < len(search.table) / 3


def test_half_precision_finds_the_same_answers(mrr, monkeypatch):
    whole = mrr()
    monkeypatch.setattr(Runtime, "is_mixed", True)
    assert mrr() == pytest.approx(whole, abs=0.002)


def test_a_training_step_never_reads_from_the_device(withheld, monkeypatch):
    """Tensors on the meta device hold no values, so any wait for one raises."""
    monkeypatch.setattr(Runtime, "is_mixed", True)
    facts, vocab = withheld.visible.facts, withheld.visible.vocabulary
    runtime = Runtime(device=torch.device("meta"))
    retriever = Retriever.untrained(facts, vocab.n_entities, vocab.n_roles, Recipe(), runtime)
    step = retriever._stepper("test", Queries.every(facts), Recipe())
    assert step(np.arange(100), 0.0).is_meta


def test_popularity_ranks_as_its_dense_scores_would(withheld, asked):
    popularity = Popularity(withheld.visible)

    def score(queries):
        return torch.from_numpy(popularity.counts[queries.roles].toarray())

    assert np.array_equal(popularity.ranks(*asked), filtered_ranks(score, *asked, 1000))


def test_a_spent_budget_cuts_training_to_its_least_and_still_cools_it():
    shares = []

    def step(_, over):
        shares.append(over)
        return torch.zeros(())

    train("test", step, Plan(10_000, 1, 50), Runtime(budget=TimeBudget(0)))
    assert shares == pytest.approx(np.arange(100) / 100)


def test_with_no_time_at_all_it_still_suggests(withheld):
    trained = backtest.train(withheld.visible, DEFAULTS, Runtime(budget=TimeBudget(0)))
    assert len(compose.suggest(trained, DEFAULTS, "").suggestions) > 100
