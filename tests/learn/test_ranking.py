import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from kgcomplete.data.queries import KnownAnswers, Queries
from kgcomplete.data.statements import Statements
from kgcomplete.errors import TrainingError
from kgcomplete.learn.ranking import filtered_ranks, top_k
from kgcomplete.suggesting.kinds import Fact


def as_lists(statements):
    rows = [[*triple] for triple in statements.triples.tolist()]
    for row, key, value in statements.qualifiers.tolist():
        rows[row] += [key, value]
    return rows


def plainly(row):
    return tuple(row[:3]), tuple(sorted(zip(row[3::2], row[4::2], strict=True)))


def slow_rank(scores, row, position, truths):
    """Try every candidate in the blank, skip those that make a known statement, and count."""
    true = scores[row[position]]
    rank = 1
    for candidate, score in enumerate(scores):
        if plainly([*row[:position], candidate, *row[position + 1 :]]) not in truths:
            rank += 1 if score > true else 0.5 if score == true else 0
    return rank


@pytest.mark.parametrize("blank", ["entity", "predicate"])
def test_ranks_agree_with_a_slow_reference(trained, withheld, blank):
    everything = Statements.concat([withheld.visible.facts, withheld.hidden[Fact]])
    rows, truths = as_lists(withheld.hidden[Fact]), {plainly(row) for row in as_lists(everything)}
    queries = Queries.every(withheld.hidden[Fact], blank)[::11]
    scores = trained.model.score(queries).round(decimals=1)
    positions = queries.slots - withheld.hidden[Fact].offsets[queries.rows]
    expected = [
        slow_rank(row.tolist(), rows[at], 2 * position - (blank == "predicate"), truths)
        for row, at, position in zip(scores, queries.rows, positions, strict=True)
    ]
    known = KnownAnswers(everything, blank)
    assert (
        filtered_ranks(lambda _: scores.clone(), queries, known, scores.shape[1]).tolist()
        == expected
    )
    assert len(expected) > 50


def test_a_constant_scorer_is_at_chance_and_nan_fails(snapshot_of):
    facts = snapshot_of(*(f"a{n} r b{n}" for n in range(50))).facts
    queries, known = Queries.every(facts), KnownAnswers(facts)
    assert set(filtered_ranks(lambda q: torch.zeros(len(q), 100), queries, known, 100)) == {50.5}
    with pytest.raises(TrainingError):
        filtered_ranks(lambda q: torch.full((len(q), 100), np.nan), queries, known, 100)


@given(st.integers(1, 3000), st.integers(1, 20))
def test_top_k_is_exact(columns, k):
    scores = torch.from_numpy(np.random.default_rng(columns).normal(size=(5, columns)))
    values, at = top_k(scores, k)
    assert torch.equal(at, scores.topk(min(k, columns)).indices)
    assert torch.equal(values, scores.gather(1, at))


@given(st.integers(160, 3000), st.integers(1, 20), st.integers(1, 500), st.floats(0, 1))
def test_top_k_of_single_precision_takes_the_first_of_equals(columns, k, levels, barred):
    rng = np.random.default_rng(columns)
    scores = torch.from_numpy(rng.integers(-levels, levels, (5, columns)).astype(np.float32))
    scores[torch.from_numpy(rng.random(scores.shape) < barred)] = -torch.inf
    values, at = top_k(scores, k)
    assert torch.equal(at, scores.argsort(descending=True, stable=True)[:, :k])
    assert torch.equal(values, scores.gather(1, at))
