import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from kgcomplete.config.settings import Settings
from kgcomplete.data.example import supply_chain
from kgcomplete.data.queries import KnownAnswers, Queries
from kgcomplete.learn.ranking import filtered_ranks
from kgcomplete.learn.runtime import Runtime
from kgcomplete.models.base import TrainingSetup
from kgcomplete.models.neuinfer import relu_sums
from kgcomplete.models.neuinfer.batch import INPUTS
from kgcomplete.models.neuinfer.model import NeuInfer

ROWS = ("a r b", "a s c k d", "b r e k a j c", "c s a k b k d j e", "e r d j a k a j b k c j d k e")


def network(model, name, inputs):
    """The last hidden layer and the output layer of one network, as the paper writes them."""
    tower = getattr(model.net, name)
    first = torch.cat([tower.first[part] for part in INPUTS[: len(inputs)]], 1)
    hidden = (first @ torch.cat(inputs) + tower.bias).relu()
    for layer in tower.later:
        hidden = (layer.weight @ hidden + layer.bias).relu()
    return hidden


def plain_scores(model, statements, row):
    net, one = model.net, statements.take(np.array([row]))
    entity, predicate = net.entities.weights, net.predicates.weights

    def output(name, hidden):
        tower = getattr(net, name)
        logit = tower.out @ hidden + tower.out_bias
        return torch.sigmoid(logit / net.temperature).item()

    triple = [entity[one.heads[0]], predicate[one.relations[0]], entity[one.tails[0]]]
    validity = output("validity", network(model, "validity", triple))
    pairs = [[predicate[key], entity[value]] for _, key, value in one.qualifiers]
    if not pairs:
        return validity, validity, np.nan
    hidden = torch.stack([network(model, "compatibility", triple + pair) for pair in pairs])
    compatibility, w = output("compatibility", hidden.amin(0)), net.validity_weight
    return w * validity + (1 - w) * compatibility, validity, compatibility


@pytest.mark.parametrize(
    "layers, weight", [((1, 1), None), ((2, 1), 0.1), ((3, 2), 0.3), ((1, 1), 0)]
)
def test_every_fast_path_gives_the_papers_score(snapshot_of, layers, weight):
    graph, generator = snapshot_of(*ROWS), torch.Generator().manual_seed(0)
    chosen = Settings(
        model="neuinfer",
        width=12,
        validity_layers=layers[0],
        compatibility_layers=layers[1],
        compatibility_width=37,
        validity_weight=weight,
    )
    model = NeuInfer.untrained(graph, TrainingSetup(chosen), Runtime())
    net = model.net
    for weights in (net.entities.weights, net.predicates.weights, *net.parameters()):
        weights.data.normal_(0, 0.5, generator=generator)
    for blank in ("entity", "predicate"):
        queries = Queries.every(graph.facts, blank)
        fast = (model.score(queries) / net.temperature).sigmoid()
        for answer in range(fast.shape[1]):
            filled = queries.filled(np.full(len(queries), answer))
            plain = [plain_scores(model, filled, row)[0] for row in range(len(filled))]
            assert np.allclose(fast[:, answer], plain, atol=1e-5)
    plain = np.array([plain_scores(model, graph.facts, row)[1:] for row in range(len(ROWS))])
    assert np.allclose(
        list(model.details(graph.facts).values()), plain.T, atol=1e-5, equal_nan=True
    )


def test_validity_layers_shrink_evenly(snapshot_of):
    chosen = Settings(model="neuinfer", width=100, validity_layers=2)
    net = NeuInfer.untrained(snapshot_of(*ROWS), TrainingSetup(chosen), Runtime()).net
    assert net.validity.first["head"].shape == (200, 100)
    assert net.validity.later[0].weight.shape == (100, 200)


@settings(max_examples=20)
@given(st.integers(1, 7), st.integers(1, 140), st.integers(1, 40), st.integers(0, 1000))
def test_the_kernels_and_their_gradients_are_the_plain_sum(queries, count, units, seed):
    torch.manual_seed(seed)
    shapes = (queries, units), (queries, units), (count, units), (units,)
    bases, caps, candidates, weights = inputs = [torch.randn(shape) for shape in shapes]
    caps.abs_()
    for each in inputs:
        each.requires_grad_()
    plain = (bases[:, None] + candidates).relu().minimum(caps[:, None]) @ weights
    with torch.no_grad():
        assert torch.allclose(relu_sums.for_all(*inputs), plain, atol=1e-4)
    picks, upstream = torch.randint(count, (queries, 5)), torch.randn(queries, 5)
    sums = relu_sums.for_picks(*inputs, picks), plain.gather(1, picks)
    assert torch.allclose(*sums, atol=1e-4)
    for ours, theirs in zip(*(torch.autograd.grad(s, inputs, upstream) for s in sums), strict=True):
        assert torch.allclose(ours, theirs, atol=1e-4)


@pytest.mark.parametrize(
    "chosen", [{"recipe": "paper"}, {"validity_layers": 2, "compatibility_layers": 2}]
)
def test_other_recipes_and_depths_learn(chosen):
    graph = supply_chain(1000)
    chosen = Settings(model="neuinfer", width=32, epochs=6, **chosen)
    model = NeuInfer.fit(graph, TrainingSetup(chosen), Runtime())
    ranks = filtered_ranks(model.score, Queries.every(graph.facts), KnownAnswers(graph.facts), 500)
    assert np.mean(1 / ranks) > 0.25
