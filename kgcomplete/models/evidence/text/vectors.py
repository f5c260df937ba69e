"""Nodes' vectors in one table, and a network from a node's vector and a role to its answer's."""

from typing import Self

import numpy as np
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize

from kgcomplete.config.models import text_width
from kgcomplete.data.archive import Tree
from kgcomplete.data.arrays import Ints, Mask, find
from kgcomplete.data.queries import Queries
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.learn.loop import Plan, train_dense
from kgcomplete.learn.network import Linear, Network, parameter, rows_of
from kgcomplete.learn.runtime import Runtime, to_numpy
from kgcomplete.progress import chunks

_SAMPLE = 20_000  # Vectors: enough to find their principal axes.
_HIDDEN, _NEGATIVES = 512, 1024
_EXAMPLES, _EPOCHS = 600_000, 10  # At most: accuracy against time.
_SHARPNESS = 10  # Of the softmax over cosines, at first.
_WHITENING = 0.25  # An axis is divided by this power of its variance.


class VectorNet(Network):
    """
    Attributes:
        axes: For each source of vectors, its principal axes, and a last row that centres them.
    """

    def __init__(self, axes: dict[str, Tensor], n_roles: int, runtime: Runtime) -> None:
        super().__init__()
        self.axes, self.runtime = axes, runtime
        width = sum(each.shape[1] for each in axes.values())
        self.first = Linear(runtime, "vector in", width, _HIDDEN, std=1)
        self.second = Linear(runtime, "vector out", _HIDDEN, width, std=1e-3)
        self.by_role = parameter(runtime, "vector roles", 0, n_roles, 2 * _HIDDEN + width)
        self.sharpness = nn.Parameter(self.by_role.new_tensor(1.0))

    @classmethod
    def untrained(cls, snapshot: Snapshot, runtime: Runtime) -> Self:
        sources, axes = snapshot.contents.vectors, {}
        width = text_width(snapshot.vocabulary.n_entities) // len(sources)
        for vectors in sources:
            rows = vectors.rows[:: 1 + len(vectors.rows) // _SAMPLE].astype(np.float64)
            mean = rows.mean(0)
            variances, directions = np.linalg.eigh((rows - mean).T @ (rows - mean) / len(rows))
            scales = (variances + variances.mean() / 10 + 1e-12) ** -_WHITENING
            chosen = (directions * scales)[:, ::-1][:, : max(width, 1)]
            affine = np.vstack([chosen, -mean @ chosen]).astype(np.float32)
            axes[vectors.space] = runtime.tensor(affine)
        return cls(axes, snapshot.vocabulary.n_roles, runtime)

    def table(self, snapshot: Snapshot) -> Tensor:
        """A unit vector for each entity, or zeros. Each source has its own columns."""
        hashes, tensor, start = snapshot.vocabulary.entity_hashes, self.runtime.tensor, 0
        table = self.by_role.new_zeros(len(hashes), self.first.in_features)
        present = {vectors.space: vectors for vectors in snapshot.contents.vectors}
        for space, axes in self.axes.items():
            columns, start = slice(start, start + axes.shape[1]), start + axes.shape[1]
            if vectors := present.get(space):
                rows = find(vectors.holders, hashes)
                nodes = np.flatnonzero(rows >= 0)
                for part in chunks(len(nodes), _SAMPLE):
                    own = tensor(vectors.rows[rows[nodes[part]]]).float()
                    table[tensor(nodes[part]), columns] = normalize(own @ axes[:-1] + axes[-1])
        return normalize(table, out=table)

    def forward(self, vectors: Tensor, roles: Ints) -> Tensor:
        """Its product with a candidate's vector is that candidate's logit."""
        of_role = rows_of(self.by_role, self.runtime.tensor(roles.astype(np.int64)))
        gain, shift, kept = of_role.split([_HIDDEN, _HIDDEN, vectors.shape[1]], 1)
        hidden = (self.first(vectors) * (1 + 3 * gain) + 3 * shift).relu()
        moved: Tensor = vectors * (1 + 3 * kept) + self.second(hidden) / 3
        return _SHARPNESS * self.sharpness * moved

    def fit(self, snapshot: Snapshot, is_visible: Mask) -> Self:
        """By a softmax over each answer and negatives that a batch shares."""
        table, tensor, facts = self.table(snapshot), self.runtime.tensor, snapshot.facts
        has_vector, rng = to_numpy(table.any(1)), self.runtime.rng("vector negatives")
        queries = Queries(facts, np.flatnonzero(is_visible[facts.owners] & ~facts.is_qualifier))
        queries = queries[has_vector[queries.answers] & has_vector[queries.other_ends().answers]]
        queries = queries[rng.permutation(len(queries))[:_EXAMPLES]]
        given, answers, roles = queries.other_ends().answers, queries.answers, queries.roles
        nodes = np.flatnonzero(has_vector)

        def loss_of(rows: Ints) -> Tensor:
            drawn = rng.choice(nodes, min(_NEGATIVES, len(nodes)), replace=False, shuffle=False)
            listed, right = np.unique(np.append(answers[rows], drawn), return_inverse=True)
            asked = self(rows_of(table, tensor(given[rows].astype(np.int64))), roles[rows])
            return cross_entropy(
                asked @ rows_of(table, tensor(listed)).T, tensor(right[: len(rows)])
            )

        count = len(queries)
        epochs = min(_EXAMPLES // max(count, 1), _EPOCHS)
        plan = Plan(count, int(np.clip(count // 50, 32, 512)), epochs)
        learned = list(self.parameters())
        train_dense("Learning from vectors", learned, loss_of, plan, self.runtime, 0.003, 0.1)
        return self.requires_grad_(False)

    def to_tree(self) -> Tree:
        axes = {space: to_numpy(each) for space, each in self.axes.items()}
        return {"axes": axes, "weights": super().to_tree()}

    @classmethod
    def from_tree(cls, tree: Tree, runtime: Runtime) -> Self:
        axes = {space: runtime.tensor(each) for space, each in tree["axes"].items()}
        return cls(axes, len(tree["weights"]["by_role"]), runtime).load_tree(tree["weights"])
