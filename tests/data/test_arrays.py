import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgcomplete.data import arrays, statements
from kgcomplete.data.queries import KnownAnswers, Queries
from kgcomplete.data.statements import Statements
from kgcomplete.models.evidence import csr

numbers = st.lists(st.integers(0, 12), max_size=30).map(lambda rows: np.array(rows, np.int64))
small = st.integers(0, 3)
rows = st.lists(
    st.tuples(st.tuples(small, small, small), st.lists(st.tuples(small, small), max_size=3)),
    max_size=12,
)


def built(rows):
    pairs = [(at, *pair) for at, (_, own) in enumerate(rows) for pair in own]
    return Statements.build([triple for triple, _ in rows], pairs[::-1])


@given(numbers, numbers, st.sampled_from([0, 10**6]))
def test_the_quick_set_functions_agree_with_numpy(values, pool, uncached):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(arrays, "_UNCACHED", uncached)
        assert np.array_equal(arrays.distinct(values), np.unique(values))
        hashes = (arrays.mix(each)[: len(each)] for each in (values, pool))
        assert np.array_equal(arrays.among(*hashes), np.isin(values, pool))


@given(rows, st.randoms())
def test_any_order_of_statements_sorts_the_same(rows, random):
    one, other = built(rows).in_order(), built(random.sample(rows, len(rows))).in_order()
    assert one.triples.tolist() == sorted(one.triples.tolist())
    assert (one.roles.tolist(), one.entities.tolist()) == (
        other.roles.tolist(),
        other.entities.tolist(),
    )


@given(rows.filter(len))
def test_working_in_pieces_changes_nothing(rows):
    def results():
        facts = built(rows)
        graph = csr.EdgeIndex(facts, 4).adjacency(np.arange(len(facts)) % 3 > 0)
        known = KnownAnswers(facts).others(Queries.every(facts))
        return [each.tolist() for each in (facts.content_keys(), *known, *graph)]

    whole = results()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(statements, "_PIECE", 2)
        patch.setattr(csr, "_RUN", 3)
        assert results() == whole
