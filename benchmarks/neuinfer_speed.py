"""Time NeuInfer's ranking beside running its networks on each candidate. Usage: DIR [LAYERS]

LAYERS is the number of validity layers. Weights do not affect speed, so the model is untrained.
"""

import sys
import time
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import linear

from kgcomplete.config.settings import Settings
from kgcomplete.data.queries import Queries
from kgcomplete.data.roles import predicate_of
from kgcomplete.evaluation.dataset import Dataset
from kgcomplete.learn.runtime import Runtime
from kgcomplete.models.base import TrainingSetup
from kgcomplete.models.neuinfer.batch import INPUTS
from kgcomplete.models.neuinfer.model import NeuInfer
from kgcomplete.progress import chunks

data = Dataset.read(Path(sys.argv[1]))
settings = Settings(model="neuinfer", validity_layers=int(sys.argv[2]) if sys.argv[2:] else None)
model = NeuInfer.untrained(data.snapshot("train"), TrainingSetup(settings), Runtime())
net, size = model.net, data.vocabulary.n_entities
queries = Queries.every(data.facts("test"))
queries = queries[np.random.default_rng(0).permutation(len(queries))[:1024]]


def network(tower, inputs):
    first = torch.cat([tower.first[part] for part in INPUTS[: inputs[0].shape[-1] // width]], 1)
    hidden = torch.stack([tower.hidden(linear(each, first, tower.bias)) for each in inputs])
    return hidden.amin(0) @ tower.out + tower.out_bias


def one_by_one(query):
    """The paper's formula on whole statements, in batches that suit the cache."""
    for part in chunks(size, 2048):
        filled = query[np.zeros(part.stop - part.start, int)].filled(np.arange(size)[part])
        entities = net.entities.weights[filled.entities].view(len(filled), -1, width)
        keys = net.predicates.weights[predicate_of(filled.roles)].view_as(entities)
        triple = torch.cat([entities[:, 0], keys[:, 0], entities[:, 1]], 1)
        pairs = [
            torch.cat([triple, keys[:, at], entities[:, at]], 1) for at in range(2, keys.shape[1])
        ]
        logits = [network(net.validity, [triple])]
        yield net.log_odds(logits + ([network(net.compatibility, pairs)] if pairs else []))


with torch.no_grad():
    width, slow_ones = net.entities.weights.shape[1], 48
    expected, started = model.score(queries[:slow_ones]), time.perf_counter()
    plain = [torch.cat(list(one_by_one(queries[at : at + 1]))) for at in range(slow_ones)]
    slow, started = (time.perf_counter() - started) / slow_ones, time.perf_counter()
    for part in chunks(len(queries), model.queries_at_once):
        model.score(queries[part])
    fast = (time.perf_counter() - started) / len(queries)
assert torch.allclose(torch.stack(plain), expected, atol=0.02)
print(f"{1000 * fast:.2f} ms a query, against {1000 * slow:.0f} ms: {slow / fast:.0f} times faster")
