"""Statements that may be missing, each with the features that its confidence is computed from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from kgcomplete.data.arrays import Floats, Ints, Mask
from kgcomplete.data.queries import Queries
from kgcomplete.data.statements import Statements

ANSWERS = 8  # Kept for each query. Later ones almost never reach the queue.
LEAST_QUERIES = 2000  # However small the graph or the time budget, confidence needs examples.
LOG_FLOOR = -14.0  # About one in a million. Stands in for the log of zero.
PRIOR = 0
"""The first feature: the log of the open slot's rate times the answer's chance."""


@dataclass(frozen=True)
class Candidates:
    """
    Attributes:
        asked: The role that the model filled in.
        is_inverse: Whether each is implied by a fact that the graph has.
    """

    statements: Statements
    features: Floats
    asked: Ints
    is_inverse: Mask

    @classmethod
    def of(
        cls,
        statements: Statements,
        columns: list[Any],
        asked: Ints,
        is_inverse: Mask | bool = False,
    ) -> Self:
        features = np.column_stack(columns).astype(np.float32)
        return cls(statements, features, asked, np.broadcast_to(is_inverse, len(asked)))

    @classmethod
    def none(cls) -> Self:
        return cls.of(Statements.build(()), [np.zeros(0)], np.zeros(0, np.int64))

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        """Searches have different features, so only the prior is kept."""
        return cls.of(
            Statements.concat([part.statements for part in parts]),
            [np.concatenate([part.features[:, PRIOR] for part in parts])],
            np.concatenate([part.asked for part in parts]),
            np.concatenate([part.is_inverse for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.asked)

    @property
    def queries(self) -> Queries:
        return Queries.at_roles(self.statements, self.asked)

    def take(self, rows: Ints | Mask) -> Candidates:
        columns = self.features[rows], self.asked[rows], self.is_inverse[rows]
        return Candidates(self.statements.take(rows), *columns)
