"""Finds the entities whose vectors best match a query's. On a large graph it narrows by role."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from kgcomplete.data.arrays import Ints, among, find, runs
from kgcomplete.learn.network import rows_of
from kgcomplete.learn.ranking import checked, chunk_size, top_k
from kgcomplete.learn.rates import Matrix
from kgcomplete.learn.runtime import Runtime
from kgcomplete.progress import chunks

SCANNED = 2**17
"""Up to this many entities, a query is compared with them all."""
_LEAST_POOL, _MOST_POOL = 2**12, 2**14  # Of a role's candidates: recall against time.


class Retrieval:
    def __init__(self, table: Tensor, runtime: Runtime, played: Matrix, label_sets: Ints) -> None:
        """`played` has how often each entity plays each role."""
        self.table, self.runtime = table, runtime
        self._played, self._label_sets = played, label_sets
        self._pools: dict[int, Ints] = {}

    @cached_property
    def _by_role(self) -> Matrix:
        return self._played.T.tocsr()

    @cached_property
    def _busiest(self) -> Ints:
        return np.argsort(-self._played.sum(axis=1), kind="stable")

    def pool(self, role: int) -> Ints:
        """Those that play a role most often, then the busiest others with the same labels."""
        if role not in self._pools:
            row = self._by_role[[role]]
            players = row.indices[np.argsort(-row.data, kind="stable")[:_MOST_POOL]]
            size = int(np.clip(4 * len(players), _LEAST_POOL, _MOST_POOL))
            others = self._busiest[~among(self._busiest, players)]
            alike = among(self._label_sets[others], self._label_sets[players])
            ordered = np.concatenate([players, others[alike][:size]])[:size]
            ordered = np.append(ordered, others[~alike][: max(_LEAST_POOL - len(ordered), 0)])
            self._pools[role] = np.sort(ordered).astype(np.int32)
        return self._pools[role]

    def _groups(self, roles: Ints) -> Iterator[tuple[Ints, Ints, Tensor]]:
        """Queries that share their candidates, with those and their embeddings."""
        if len(self.table) <= SCANNED:
            yield np.arange(len(roles)), np.arange(len(self.table)), self.table
            return
        for role, rows in runs(roles):
            pool = self.pool(role).astype(np.int64)
            yield rows, pool, rows_of(self.table, self.runtime.tensor(pool))

    def _cells(self, rows: Ints, pool: Ints, owners: Ints, entities: Ints) -> Ints:
        """Where pairs of a query and an entity lie in the flattened scores of a group."""
        if len(pool) == len(self.table):
            return owners * len(pool) + entities
        inside = among(owners, rows)
        columns = find(pool, entities[inside])
        return (find(rows, owners[inside]) * len(pool) + columns)[columns >= 0]

    def best(
        self, vectors: Tensor, roles: Ints, barred: tuple[Ints, Ints], count: int
    ) -> tuple[Tensor, Tensor]:
        """Scores and entities, best first.

        `barred` has pairs of a query and an entity, ordered by query. They score -inf.
        """
        tensor, count = self.runtime.tensor, min(count, len(self.table))
        values = vectors.new_full((len(vectors), count), -torch.inf)
        found = torch.zeros_like(values, dtype=torch.int64)
        for rows, pool, weights in self._groups(roles):
            cells = self._cells(rows, pool, *barred)
            numbers, weights = tensor(pool), weights.half() if self.runtime.is_mixed else weights
            for part in chunks(len(rows), chunk_size(len(pool))):
                at = tensor(rows[part])
                scores = self.runtime.product(vectors[at], weights.T)
                first, last = part.start * len(pool), part.stop * len(pool)
                inside = cells[slice(*np.searchsorted(cells, [first, last]))] - first
                scores.view(-1).index_fill_(0, tensor(inside), -torch.inf)
                best, places = top_k(scores, count)
                values[at, : best.shape[1]], found[at, : best.shape[1]] = best, numbers[places]
        if self.runtime.is_mixed:  # Half precision is enough to find them, but not to order them.
            exact = (rows_of(self.table, found) @ vectors[..., None])[..., 0]
            values, places = exact.masked_fill(checked(values).isinf(), -torch.inf).sort(1, True)
            found = found.gather(1, places)
        return checked(values), found
