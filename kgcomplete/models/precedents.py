"""Reasons for a model that has only vectors: the real statements that are most like an answer."""

import numpy as np
from torch import Tensor
from torch.nn.functional import cosine_similarity

from kgcomplete.data.arrays import among
from kgcomplete.data.plural import counted
from kgcomplete.data.queries import Queries
from kgcomplete.data.roles import HEAD, is_key, position_of, predicate_of
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.wording import predicate_text, statement_text
from kgcomplete.models.base import Reason

_COMPARED = 2000  # At most, so that a common answer is quick to explain.
_PLACES = ("head of", "tail of", "value of")


def precedents(snapshot: Snapshot, vectors: Tensor, queries: Queries) -> list[list[Reason]]:
    """Among the facts with the same answer in the same role, cite the one with the nearest end."""
    facts, vocab = snapshot.facts, snapshot.vocabulary
    near = np.flatnonzero(among(facts.entities, queries.answers))
    reasons: list[list[Reason]] = []
    for row, role, answer in zip(queries.rows, queries.roles, queries.answers, strict=True):
        slots = near[(facts.entities[near] == answer) & (facts.roles[near] == role)]
        if not len(slots):
            reasons.append(_nearest_in_role(snapshot, vectors, role, answer))
            continue
        rows, end = facts.owners[slots[:_COMPARED]], int(position_of(role) == HEAD)
        own = queries.statements.entities[queries.statements.starts[row] + end]
        others = vectors[facts.entities[facts.starts[rows] + end].tolist()]
        best = rows[int(cosine_similarity(others, vectors[own][None]).argmax())]
        shown = facts.owners[slots] == best
        example = statement_text(vocab, facts, best, slots[shown] if is_key(role) else [])
        text = (
            f"{vocab.distinct_names[answer]} is the {_PLACES[position_of(role)]} "
            f"“{predicate_text(vocab, predicate_of(role))}” in {counted(len(slots), 'statement')}. "
            f"The model finds this one most alike: {example}."
        )
        reasons.append([Reason(text, (int(best),))])
    return reasons


def _nearest_in_role(snapshot: Snapshot, vectors: Tensor, role: int, answer: int) -> list[Reason]:
    """For an answer that is new to its role: a fact whose own answer is most like it."""
    facts, vocab = snapshot.facts, snapshot.vocabulary
    slots = np.flatnonzero(facts.roles == role)
    slots = slots[:: 1 + len(slots) // _COMPARED]
    if not len(slots):
        return []
    others = vectors[facts.entities[slots].tolist()]
    slot = slots[int(cosine_similarity(others, vectors[answer][None]).argmax())]
    row = int(facts.owners[slot])
    text = (
        f"{vocab.distinct_names[answer]} is not yet the {_PLACES[position_of(role)]} any "
        f"“{predicate_text(vocab, predicate_of(role))}”. The model finds this statement most "
        f"alike: {statement_text(vocab, facts, row, [slot])}."
    )
    return [Reason(text, (row,))]
