from dataclasses import replace

import numpy as np
import pytest
import torch

from kgcomplete.data.queries import Queries
from kgcomplete.errors import TrainingError
from kgcomplete.learn.runtime import Runtime
from kgcomplete.models.evidence.csr import edge_types
from kgcomplete.models.evidence.retriever import EmbeddingTable, Recipe, Retriever

RECIPE = Recipe(width=8, init_std=0.5, qualifier_dropout=0, epochs=1)


@pytest.fixture
def setup(snapshot_of):
    snapshot = snapshot_of("a r b k c", "b s c", "c r d k a j b", "d s a", "e r f", "f s a k e")
    vocab = snapshot.vocabulary
    retriever = Retriever.untrained(
        snapshot.facts, vocab.n_entities, vocab.n_roles, RECIPE, Runtime()
    )
    return retriever, Queries.every(snapshot.facts)


def complex_(rows):
    return torch.complex(*rows.chunk(2, -1))


def test_written_gradients_are_those_of_the_plain_formula(setup, monkeypatch):
    retriever, queries = setup
    tables = retriever.entities, retriever.pairs, retriever.roles
    written, touched = {}, {}

    def record(table, rows, gradients, *_):
        touched[table] = rows
        written[table] = torch.zeros_like(table.weights).index_add(0, torch.tensor(rows), gradients)

    monkeypatch.setattr(EmbeddingTable, "update", record)
    retriever.learn("test", queries, RECIPE)

    leaves = [table.weights.clone().requires_grad_() for table in tables]
    entities, pairs, roles = map(complex_, leaves)
    facts, (owners, slots) = queries.statements, queries.context
    drawn = touched[tables[0]][len(slots) + len(queries) :]
    chance = np.bincount(queries.answers) / len(queries) + 1 / len(entities)
    included = torch.tensor(1 - np.exp(-(len(entities) // 2) * chance))
    kinds = retriever.pair_rows(edge_types(facts.roles[slots], queries.roles[owners]))
    rivals, loss = np.unique(kinds).tolist(), 0

    def cubed(vector):
        return RECIPE.n3_weight * (vector.abs() ** 3).sum()

    for number, (answer, role) in enumerate(zip(queries.answers, queries.roles, strict=True)):
        context = list(
            zip(facts.entities[slots[owners == number]], kinds[owners == number], strict=True)
        )
        query = roles[role] + sum(entities[e] * pairs[p] for e, p in context) / len(context) ** 0.5
        scores = (query * entities.conj()).real.sum(1)
        logits = [scores[answer], *(scores[e] - included[e].log() for e in drawn if e != answer)]
        loss += torch.stack(logits).logsumexp(0) - scores[answer]
        loss += cubed(entities[answer]) + cubed(roles[role])
        for entity, pair in context:
            fits = (entities[entity] * pairs[rivals] * entities[answer].conj()).real.sum(1)
            told = -RECIPE.pair_weight * fits.log_softmax(0)[rivals.index(pair)]
            loss += (told + cubed(entities[entity]) + cubed(pairs[pair])) / len(context)
    for table, expected in zip(tables, torch.autograd.grad(loss, leaves), strict=True):
        assert torch.allclose(written[table], expected, atol=1e-4)


def test_a_wild_learning_rate_fails_the_run(setup):
    retriever, queries = setup
    with pytest.raises(TrainingError, match="diverged"):
        retriever.learn("test", queries, replace(RECIPE, rate=1e6, epochs=3))
