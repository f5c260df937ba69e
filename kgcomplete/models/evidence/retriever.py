"""Step 1 of the default model: embeddings that shortlist answers.

A query's vector is a vector for the blank's role, plus for each context slot the complex product of
its entity's vector and one for its edge type, the pair (context role, blank role). A score is the
dot product with a candidate. On plain triples this is ComplEx with reciprocal relations.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from kgcomplete.data.arrays import Ints, distinct, find
from kgcomplete.data.queries import Queries
from kgcomplete.data.roles import is_key
from kgcomplete.data.statements import Statements
from kgcomplete.learn.loop import Plan, Step, Stopping, train
from kgcomplete.learn.optimisers import EmbeddingTable
from kgcomplete.learn.runtime import Runtime
from kgcomplete.models.evidence.csr import ContextSlots, edge_types, inverse, roles_of


@dataclass(frozen=True)
class Recipe:
    """Hyperparameters."""

    width: int = 128
    batch: int = 1024
    negatives: int = 1024  # Shared by a batch: half by frequency, half uniform.
    rate: float = 0.3
    n3_weight: float = 0.04
    pair_weight: float = 0.25  # Of the auxiliary loss, relation prediction.
    qualifier_dropout: float = 0.1
    init_std: float = 1e-2
    epochs: int = 6
    decays: bool = False
    """Whether the rate falls to zero over the epochs."""


def complex_product(left: Tensor, right: Tensor, conjugate: bool = False) -> Tensor:
    """The complex product of rows that hold their real parts, then their imaginary parts."""
    (a, b), (c, d) = left.chunk(2, -1), right.chunk(2, -1)
    sign, result = -1 if conjugate else 1, left.unflatten(-1, (2, -1)) * c[..., None, :]
    result[..., 0, :].addcmul_(b, d, value=-sign)
    result[..., 1, :].addcmul_(a, d, value=sign)
    return torch.flatten(result, -2)


def n3_gradient(rows: Tensor) -> Tensor:
    """A third of the gradient of the N3 penalty, the sum of the cubed moduli."""
    parts = rows.view(len(rows), 2, -1)
    real, imaginary = parts.unbind(1)
    moduli = (real * real).addcmul_(imaginary, imaginary).sqrt_()
    return (parts * moduli[:, None]).view_as(rows)


@dataclass(frozen=True, eq=False)
class Retriever:
    """`pairs_seen` is sorted. Row 0 of the pair weights serves any pair that is not in it."""

    pairs_seen: Ints
    entities: EmbeddingTable
    pairs: EmbeddingTable
    roles: EmbeddingTable

    @property
    def runtime(self) -> Runtime:
        return self.entities.runtime

    @classmethod
    def untrained(
        cls, facts: Statements, n_entities: int, n_roles: int, recipe: Recipe, runtime: Runtime
    ) -> Retriever:
        def pairs_in(piece: Statements) -> Ints:
            return distinct(ContextSlots.of(Queries.every(piece)).types)

        pairs_seen = distinct(facts.piecewise(pairs_in))
        sizes = {"entities": n_entities, "pairs": len(pairs_seen) + 1, "roles": n_roles}
        tables = {
            name: EmbeddingTable(runtime.normal(name, recipe.init_std, rows, recipe.width), runtime)
            for name, rows in sizes.items()
        }
        return cls(pairs_seen, **tables)

    @property
    def knows_qualifiers(self) -> bool:
        return bool(np.any(is_key(roles_of(self.pairs_seen)[0])))

    def pair_rows(self, types: Ints) -> Ints:
        return find(self.pairs_seen, types) + 1

    def vectors(
        self, queries: Queries, backwards: bool = False, table: Tensor | None = None
    ) -> Tensor:
        """The query vectors. Backwards, a candidate scores by how well it predicts the context."""
        tensor = self.runtime.tensor
        owners, slots = queries.context
        types = edge_types(queries.statements.roles[slots], queries.roles[owners])
        pairs = self.pairs[tensor(self.pair_rows(inverse(types) if backwards else types))]
        table = self.entities.weights if table is None else table
        entities = table.index_select(0, tensor(queries.statements.entities[slots]))
        parts = complex_product(entities, pairs, conjugate=backwards) * self._scales(owners)
        start = self.roles[tensor(queries.roles)]
        return (start.zero_() if backwards else start).index_add_(0, tensor(owners), parts)

    def score(self, queries: Queries) -> Tensor:
        return self.vectors(queries) @ self.entities.weights.T

    def _scales(self, owners: Ints) -> Tensor:
        return self.runtime.tensor(np.bincount(owners).astype(np.float32)[owners, None] ** -0.5)

    def learn(
        self, task: str, queries: Queries, recipe: Recipe, stopping: Stopping | None = None
    ) -> int:
        plan = Plan(len(queries), recipe.batch, recipe.epochs)
        return train(task, self._stepper(task, queries, recipe), plan, self.runtime, stopping)

    def _stepper(self, task: str, queries: Queries, recipe: Recipe) -> Step:
        """A step of sampled softmax. Gradients are written out: autograd doubles the cost."""
        runtime, tensor, product = self.runtime, self.runtime.tensor, self.runtime.product
        rng = runtime.rng(f"{task}: negatives")
        facts, answers = queries.statements, queries.answers
        n_entities = len(self.entities.weights)
        half = min(recipe.negatives, n_entities) // 2
        chance = np.bincount(answers, minlength=n_entities) / max(len(answers), 1) + 1 / n_entities
        # The logQ correction: the log of each entity's chance to be among the negatives.
        log_included = tensor(np.log(-np.expm1(-half * chance)).astype(np.float32))

        def step(examples: Ints, elapsed: float) -> Tensor:
            rate = recipe.rate * (1 - recipe.decays * elapsed)
            batch = queries[examples]
            owners, slots = batch.context
            is_kept = rng.random(len(slots)) >= recipe.qualifier_dropout
            is_kept |= ~is_key(facts.roles[slots])
            owners, slots = owners[is_kept], slots[is_kept]
            drawn = distinct(np.r_[rng.choice(answers, half), rng.integers(n_entities, size=half)])
            pair_rows = self.pair_rows(edge_types(facts.roles[slots], batch.roles[owners]))
            columns = np.append(drawn, 0)  # The last one makes room for each query's own answer.
            entity_rows = np.concatenate([facts.entities[slots], batch.answers, columns])
            sizes = [len(slots), len(batch), len(columns)]
            rows = self.entities[tensor(entity_rows)]
            context, truth, negatives = torch.split(rows, sizes)
            pairs, roles = self.pairs[tensor(pair_rows)], self.roles[tensor(batch.roles)]
            owner, scales = tensor(owners), self._scales(owners)
            query = roles.index_add(0, owner, complex_product(context, pairs).mul_(scales))

            logits = product(query, negatives.T).sub_(log_included[tensor(columns)])
            collision = find(drawn, batch.answers)
            hit = np.flatnonzero(collision >= 0)
            logits.view(-1).index_fill_(0, tensor(hit * len(columns) + collision[hit]), -1e4)
            logits[:, -1] = true_logits = (query * truth).sum(1)
            chances = logits.softmax(1)
            miss = chances[:, -1:] - 1
            chances[:, -1].zero_()

            d_query = product(chances, negatives).addcmul_(truth, miss)
            d_parts = d_query.index_select(0, owner).mul_(scales)
            d_pairs = complex_product(d_parts, context, conjugate=True)
            d_entities = complex_product(d_parts, pairs, conjugate=True)
            d_rows = torch.cat([d_entities, query * miss, product(chances.T, query)])
            d_context, d_truth, _ = torch.split(d_rows, sizes)
            penalty, shares = 3 * recipe.n3_weight, scales * scales
            d_context.addcmul_(n3_gradient(context), shares, value=penalty)
            d_truth.add_(n3_gradient(truth), alpha=penalty)
            d_pairs.addcmul_(n3_gradient(pairs), shares, value=penalty)
            d_query.add_(n3_gradient(roles), alpha=penalty)

            if recipe.pair_weight:
                # Tell each slot's edge type from the others in the batch, given both entities.
                in_batch, own = np.unique(pair_rows, return_inverse=True)
                rivals, ends = self.pairs[tensor(in_batch)], truth.index_select(0, owner)
                between = complex_product(ends, context, conjugate=True)
                errors = product(between, rivals.T).softmax(1)
                errors.scatter_add_(1, tensor(own[:, None]), errors.new_full((len(own), 1), -1))
                errors.mul_(shares * recipe.pair_weight)
                d_between = product(errors, rivals)
                d_context.add_(complex_product(ends, d_between, conjugate=True))
                d_truth.index_add_(0, owner, complex_product(d_between, context))
                d_pairs = torch.cat([d_pairs, product(errors.T, between)])
                pair_rows = np.concatenate([pair_rows, in_batch])

            self.entities.update(entity_rows[:-1], d_rows[:-1], rate)
            self.pairs.update(pair_rows, d_pairs, rate)
            self.roles.update(batch.roles, d_query, rate)
            return true_logits.abs().mean()  # The loss rounds off, but these show divergence.

        return step
