import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from kgcomplete.config.settings import Settings
from kgcomplete.data.example import supply_chain
from kgcomplete.data.queries import KnownAnswers, Queries
from kgcomplete.data.statements import Statements
from kgcomplete.errors import InputError
from kgcomplete.learn.ranking import filtered_ranks
from kgcomplete.learn.runtime import Runtime
from kgcomplete.learn.thresholds import thresholds
from kgcomplete.models.base import TrainingSetup
from kgcomplete.models.ntn.model import Ntn, count_parameters
from kgcomplete.models.ntn.pretrained import word_vectors

NAMES = {"a": "Bengal tiger", "b": "South_China tiger", "c": "Lion", "d": "—"}


def fit(graph, **chosen):
    return Ntn.fit(graph, TrainingSetup(Settings(model="ntn", **chosen)), Runtime())


@pytest.mark.parametrize("slices", [1, 7])
def test_every_fast_path_gives_the_papers_score(snapshot_of, slices):
    graph = snapshot_of("a r b", "b s c", "c r d", "d s a", names=NAMES)
    model = fit(graph, slices=slices, width=6, epochs=1)
    torch.manual_seed(0)
    for weights in (model.table.weights, *model.layers.parameters()):
        weights.normal_(0, 0.5)
    word = dict(zip(model.words, model.table.weights, strict=True))
    spelled = ["bengal", "tiger"], ["south", "china", "tiger"], ["lion"], ["—"]
    entity = [sum(word[w] for w in name) / len(name) for name in spelled]

    def plain(head, relation, tail):
        w, v, b, u = model.layers[relation]
        e1, e2 = entity[head], entity[tail]
        bilinear = torch.stack([e1 @ w[k] @ e2 for k in range(slices)])
        return (u @ torch.tanh(bilinear + torch.cat(list(v), 1) @ torch.cat([e1, e2]) + b)).item()

    for blank in ("entity", "predicate"):
        queries = Queries.every(graph.facts, blank)
        for answer, fast in enumerate(model.score(queries).T):
            filled = queries.filled(np.full(len(queries), answer))
            expected = [plain(*triple) for triple in filled.triples]
            assert np.allclose(fast, expected, atol=1e-5)
            assert np.allclose(model.describe(filled)[:, 0], expected, atol=1e-5)


def test_parameters_are_counted_as_the_study_does(snapshot_of):
    chosen = Settings(model="ntn", slices=3, width=200, entity_vectors="own")
    assert count_parameters(snapshot_of("a r b"), chosen) == (40_402 * 3, 40_402 * 3 + 400)


@pytest.mark.parametrize("chosen", [{"recipe": "paper"}, {"entity_vectors": "own"}])
def test_other_recipes_learn(chosen):
    graph = supply_chain(1000)
    model, queries = (
        fit(graph, width=32, **chosen),
        Queries.every(Statements.build(graph.facts.triples)),
    )
    ranks = filtered_ranks(model.score, queries, KnownAnswers(queries.statements), 500)
    assert np.mean(1 / ranks) > 0.4


def test_words_start_from_a_model_in_a_folder(tmp_path, snapshot_of, encoder_folder):
    graph = snapshot_of("a r b", "c r d", names=NAMES)
    model = fit(graph, word_vectors=str(encoder_folder), epochs=1, width=3)
    word = dict(zip(model.words, model.table.weights, strict=True))
    assert word["tiger"] @ word["lion"] > 1 > word["tiger"] @ word["bengal"]
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="Cannot load word vectors"):
        word_vectors(str(tmp_path / "empty"), ["a"], 4, Runtime())


@given(st.lists(st.tuples(st.integers(-5, 5), st.integers(0, 1), st.booleans()), min_size=1))
def test_no_threshold_is_more_accurate_than_the_one_chosen(rows):
    scores, groups, labels = map(np.array, zip(*rows, strict=True))
    cuts = thresholds(scores, groups, 2, labels)
    for group in np.intersect1d(groups[labels], groups[~labels]):
        own = groups == group
        right = [np.sum((scores[own] > cut) == labels[own]) for cut in (cuts[group], *range(-6, 6))]
        assert right[0] == max(right)


def test_hundreds_of_relations_fit_and_an_impossible_size_is_refused(snapshot_of):
    graph = snapshot_of(*(f"a{n} r{n} a{n + 1}" for n in range(400)))
    weights = fit(graph, epochs=1).layers.parameters()
    assert sum(each.nbytes for each in weights) < 70e6
    with pytest.raises(InputError, match="would need"):
        fit(snapshot_of(*(f"a r{n} b" for n in range(9000))), slices=100, width=1024)
