"""What every registered model must do."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from kgcomplete.config.settings import MODELS, Settings
from kgcomplete.data import archive
from kgcomplete.data.example import supply_chain
from kgcomplete.data.queries import KnownAnswers, Queries
from kgcomplete.data.roles import KEY
from kgcomplete.data.statements import Statements
from kgcomplete.learn.ranking import filtered_ranks
from kgcomplete.learn.runtime import Runtime
from kgcomplete.learn.split import Splitter
from kgcomplete.models.base import Model, TrainingSetup
from kgcomplete.models.registry import REGISTRY
from kgcomplete.suggesting.holdout import Holdout
from kgcomplete.suggesting.kinds import Fact

DATA = Holdout.drawn(supply_chain(3000), 0.1, Splitter(), "protocol")
DEVICES = ["cpu"] + ["cuda"] * torch.cuda.is_available()


@pytest.fixture(scope="module", params=[(n, d) for n in MODELS for d in DEVICES], ids="-".join)
def model(request):
    name, device = request.param
    quick = {} if name == "evidence" else {"width": 64, "epochs": 15}
    runtime = Runtime(device=torch.device(device))
    model = REGISTRY[name].fit(DATA.visible, TrainingSetup(Settings(model=name, **quick)), runtime)
    model.prepare("predicate")
    return model


def test_every_model_can_be_chosen():
    assert list(REGISTRY) == list(MODELS)


@pytest.mark.parametrize("blank, least", [("entity", 0.7), ("predicate", 0.9)])
def test_it_learns(model, blank, least):
    seen, hidden = DATA.visible.facts, DATA.hidden[Fact]
    if not model.reads_qualifiers:
        seen, hidden = Statements.build(seen.triples), Statements.build(hidden.triples)
    known = KnownAnswers(Statements.concat([seen, hidden]), blank)
    ranks = filtered_ranks(model.score, Queries.every(hidden, blank), known, 1000)
    assert np.mean(1 / ranks) > least


def test_it_does_not_read_a_blank_entity(model):
    queries = Queries.every(DATA.hidden[Fact])[:200]
    other = queries.filled(np.zeros(len(queries), int))
    blanked = Queries(other, other.starts + queries.slots - DATA.hidden[Fact].offsets[queries.rows])
    assert torch.allclose(model.score(queries), model.score(blanked), atol=1e-3)


def test_it_does_not_read_a_blank_predicate(model):
    queries = Queries.every(DATA.hidden[Fact], "predicate")[:200]
    other = queries.filled(np.zeros(len(queries), int))
    slots = other.starts + queries.slots - DATA.hidden[Fact].offsets[queries.rows]
    assert torch.allclose(
        model.score(queries), model.score(Queries(other, slots, "predicate")), atol=1e-3
    )


@pytest.mark.parametrize("generic", [False, True])
def test_proposals_are_the_best_scores_that_are_not_known(model, generic):
    queries = Queries.every(DATA.hidden[Fact])[:200]
    scores = model.score(queries).cpu()
    scores[model.known.of(queries)] = -torch.inf
    if generic:
        best = (
            Model.options(model, queries, model.known, False).logits.topk(3).indices.cpu().numpy()
        )
    else:
        best = model.propose(queries, 3).entities
    assert torch.equal(scores.gather(1, torch.as_tensor(best)), scores.topk(3).values)


def test_weighing_agrees_with_proposing(model):
    queries = Queries.every(DATA.hidden[Fact])[:200]
    best, weighed = model.propose(queries, 1), model.weigh(queries)
    assert np.array_equal(weighed.entities[:, 0], queries.answers)
    same = best.entities == weighed.entities
    assert np.allclose(best.log_chances[same], weighed.log_chances[same], atol=1e-4)


@pytest.mark.parametrize("blank", ["entity", "predicate"])
def test_a_saved_model_scores_the_same_on_a_cpu(model, tmp_path, blank):
    archive.save(tmp_path / "model.npz", "model", model.to_tree())
    loaded = model.from_tree(archive.load(tmp_path / "model.npz", "model"), DATA.visible, Runtime())
    queries = Queries.every(DATA.hidden[Fact], blank)[:200]
    ours, theirs = (each.score(queries).cpu().topk(5).values for each in (model, loaded))
    assert torch.allclose(ours, theirs, atol=1e-2)


def test_a_later_snapshot_shifts_no_score(model, snapshot_of, tmp_path):
    archive.save(tmp_path / "model.npz", "model", model.to_tree())
    vocab = DATA.visible.vocabulary
    grown = snapshot_of("new r newer").aligned(vocab).vocabulary
    grown = replace(grown, names=vocab.names + grown.names[-2:])
    grown.label_set_of[: vocab.n_entities] = vocab.label_set_of
    later = replace(DATA.visible, vocabulary=grown)
    loaded = model.from_tree(archive.load(tmp_path / "model.npz", "model"), later, Runtime())
    queries = Queries.every(DATA.hidden[Fact])
    queries = queries[queries.roles % 3 != KEY][:200]
    before, after = (each.propose(queries, 1).entities for each in (model, loaded))
    assert np.mean(before == after) > 0.95
    newest = Statements.build([[vocab.n_entities, 0, 0]])
    assert loaded.score(Queries.every(newest)).isfinite().all()
