"""Roles: where an entity stands in a statement. Only this module knows how they are numbered.

Relations and qualifier keys share one numbering, the predicates. Each predicate has three roles,
one for each position: head of the relation, tail of the relation, and value under the key.
"""

from typing import Any

import numpy as np

from kgcomplete.data.arrays import Ints, Mask

HEAD, TAIL, KEY = POSITIONS = 0, 1, 2
ENDS = {HEAD: "head", TAIL: "tail"}


def role_of[N: (int, Ints)](predicates: N, positions: Any) -> N:
    return len(POSITIONS) * predicates + positions  # type: ignore[no-any-return]


def predicate_of[N: (int, Ints)](roles: N) -> N:
    return roles // len(POSITIONS)


def position_of[N: (int, Ints)](roles: N) -> N:
    return roles % len(POSITIONS)


def is_key(roles: Any) -> Mask:
    """Whether each is the role of a qualifier's value."""
    return np.equal(position_of(roles), KEY)  # type: ignore[no-any-return]


def count_roles(n_predicates: int) -> int:
    return len(POSITIONS) * n_predicates


def target_of(roles: Ints) -> Ints:
    """A target is a relation or a key to complete. It goes by its head role, or the key's role."""
    return np.where(is_key(roles), roles, role_of(predicate_of(roles), HEAD))
