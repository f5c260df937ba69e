"""What every registered model must do."""

import numpy as np
import pytest
import torch

from kgcomplete.data import archive
from kgcomplete.data.example import supply_chain
from kgcomplete.data.queries import KnownAnswers, Queries
from kgcomplete.data.statements import Statements
from kgcomplete.learn.ranking import filtered_ranks
from kgcomplete.learn.runtime import Runtime
from kgcomplete.learn.split import Withheld
from kgcomplete.models.base import Model
from kgcomplete.models.registry import REGISTRY
from kgcomplete.settings import MODELS

DATA = Withheld.drawn(supply_chain(3000), 0.1, 0.1, "protocol")
DEVICES = ["cpu"] + ["cuda"] * torch.cuda.is_available()


@pytest.fixture(scope="module", params=[(n, d) for n in MODELS for d in DEVICES], ids="-".join)
def model(request):
    name, device = request.param
    runtime = Runtime(device=torch.device(device))
    model = REGISTRY[name].fit(DATA.visible, Statements.build(()), 0.1, runtime)
    model.prepare("predicate")
    return model


def test_every_model_can_be_chosen():
    assert tuple(REGISTRY) == MODELS


@pytest.mark.parametrize("blank, least", [("entity", 0.7), ("predicate", 0.9)])
def test_it_learns(model, blank, least):
    known = KnownAnswers(Statements.concat([DATA.visible.facts, DATA.facts]), blank)
    ranks = filtered_ranks(model.score, Queries.every(DATA.facts, blank), known, 1000)
    assert np.mean(1 / ranks) > least


def test_it_does_not_read_a_blank_entity(model):
    queries = Queries.every(DATA.facts)[:200]
    other = queries.filled(np.zeros(len(queries), int))
    blanked = Queries(other, other.starts + queries.slots - DATA.facts.offsets[queries.rows])
    assert torch.allclose(model.score(queries), model.score(blanked), atol=1e-3)


def test_it_does_not_read_a_blank_predicate(model):
    queries = Queries.every(DATA.facts, "predicate")[:200]
    other = DATA.facts.take(queries.rows)
    slots = other.starts + queries.slots - DATA.facts.offsets[queries.rows]
    other.roles[slots] %= 3
    other.roles[slots[other.roles[slots] == 1] - 1] = 0
    assert torch.allclose(
        model.score(queries), model.score(Queries(other, slots, "predicate")), atol=1e-3
    )


@pytest.mark.parametrize("generic", [False, True])
def test_proposals_are_the_best_scores_that_are_not_known(model, generic):
    queries = Queries.every(DATA.facts)[:200]
    scores = model.score(queries).cpu()
    scores[model.known.of(queries)] = -torch.inf
    if generic:
        best = (
            Model.options(model, queries, model.known, False).logits.topk(3).indices.cpu().numpy()
        )
    else:
        best = model.propose(queries, 3).entities
    assert np.array_equal(best, scores.topk(3).indices)


def test_weighing_agrees_with_proposing(model):
    queries = Queries.every(DATA.facts)[:200]
    best, weighed = model.propose(queries, 1), model.weigh(queries)
    assert np.array_equal(weighed.entities[:, 0], queries.answers)
    same = best.entities == weighed.entities
    assert np.allclose(best.log_chances[same], weighed.log_chances[same], atol=1e-4)


@pytest.mark.parametrize("blank", ["entity", "predicate"])
def test_a_saved_model_scores_the_same_on_a_cpu(model, tmp_path, blank):
    archive.save(tmp_path / "model.npz", "model", model.to_tree())
    loaded = model.from_tree(archive.load(tmp_path / "model.npz", "model"), DATA.visible, Runtime())
    queries = Queries.every(DATA.facts, blank)[:200]
    ours, theirs = (each.score(queries).cpu().topk(5).values for each in (model, loaded))
    assert torch.allclose(ours, theirs, atol=1e-2)
