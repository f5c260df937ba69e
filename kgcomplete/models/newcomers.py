"""A first vector for each entity that came after training."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from kgcomplete.data.queries import Queries
from kgcomplete.data.statements import Statements
from kgcomplete.learn.runtime import Runtime


def asking_for(links: Statements, first: int) -> Queries:
    """The queries whose answer is an entity from number `first` on."""
    return Queries(links, np.flatnonzero(links.entities >= first))


def placed(known: Tensor, size: int, queries: Queries, hints: Tensor, runtime: Runtime) -> Tensor:
    """Vectors for the entities after the `known`: along their queries' hints, but short."""
    rows = runtime.tensor(queries.answers.astype(np.int64) - len(known))
    sums = known.new_zeros(size - len(known), known.shape[1]).index_add_(0, rows, hints)
    return normalize(sums).mul_(known[:: 1 + len(known) // 100_000].norm(dim=1).quantile(0.25))


def among_neighbours(known: Tensor, size: int, links: Statements, runtime: Runtime) -> Tensor:
    """For a model in which linked entities lie close together."""
    queries = asking_for(links, len(known))
    owners, slots = queries.context
    others = links.entities[slots].astype(np.int64)
    at, old = (runtime.tensor(part[others < len(known)]) for part in (owners, others))
    hints = torch.zeros(len(queries), known.shape[1], device=known.device)
    return placed(known, size, queries, hints.index_add_(0, at, known[old]), runtime)
