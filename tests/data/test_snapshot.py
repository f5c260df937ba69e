import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgcomplete.data import archive
from kgcomplete.data.example import supply_chain
from kgcomplete.data.queries import KnownAnswers, Queries
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.terms import value_term
from kgcomplete.errors import StateError

word = st.sampled_from(["a", "b", "nan", "007", "7", "t\tab", "new\nline", "é"])
row = st.builds(
    lambda triple, pairs: [*triple, *(field for pair in pairs for field in pair)],
    st.tuples(word, word, word),
    st.lists(st.tuples(word, word), max_size=3),
)
rows = st.lists(row, min_size=1, max_size=12)


@given(rows, st.integers())
def test_order_of_input_does_not_matter(snapshot_of, rows, seed):
    shuffled = random.Random(seed).sample(rows, len(rows))
    first, second = snapshot_of(*rows), snapshot_of(*shuffled)
    assert first.vocabulary.terms == second.vocabulary.terms
    for column in ("offsets", "roles", "entities"):
        assert np.array_equal(getattr(first.facts, column), getattr(second.facts, column))


@given(rows)
def test_saving_loses_nothing(tmp_path_factory, snapshot_of, spelled, rows):
    path = tmp_path_factory.getbasetemp() / "snapshot.npz"
    snapshot = snapshot_of(*rows)
    snapshot.save(path)
    loaded = Snapshot.load(path)
    assert spelled(loaded) == spelled(snapshot)
    assert loaded.vocabulary.names == snapshot.vocabulary.names
    assert len(loaded.facts) == len(rows)


@given(rows, rows)
def test_aligning_keeps_old_numbers_and_all_meaning(snapshot_of, spelled, old_rows, new_rows):
    old, new = snapshot_of(*old_rows).vocabulary, snapshot_of(*new_rows)
    aligned = new.aligned(old)
    assert aligned.vocabulary.terms[: old.n_entities] == old.terms
    assert aligned.vocabulary.predicates[: old.n_predicates] == old.predicates
    assert spelled(aligned) == spelled(new)
    hashes = [each.vocabulary.content_hashes(each.facts) for each in (new, aligned)]
    assert np.array_equal(*hashes)


@given(rows, st.sampled_from(["entity", "predicate"]))
def test_known_answers_are_those_that_complete_a_statement(snapshot_of, rows, blank):
    facts = snapshot_of(*rows).facts
    queries = Queries.every(facts, blank)

    def question(slot):
        start, stop = facts.offsets[facts.owners[slot] : facts.owners[slot] + 2]
        pairs = [[int(facts.roles[at]) // 3, int(facts.entities[at])] for at in range(start, stop)]
        pairs[slot - start][blank == "entity"] = -1
        return pairs[0][1], pairs[1], sorted(pairs[2:])

    owners, answers = KnownAnswers(facts, blank).of(queries)
    for number, slot in enumerate(queries.slots):
        same = [question(other) == question(slot) for other in queries.slots]
        assert set(answers[owners == number]) == set(queries.answers[same])


def test_values_of_different_types_stay_apart():
    assert len({value_term(value) for value in (1, 1.0, "1", True, "true", "01")}) == 6


@pytest.mark.parametrize("keep", [0, 0.3, 0.98])
def test_a_truncated_file_is_a_clear_error(tmp_path, snapshot_of, keep):
    path = tmp_path / "snapshot.npz"
    snapshot_of("a r b").save(path)
    path.write_bytes(path.read_bytes()[: int(keep * path.stat().st_size)])
    with pytest.raises(StateError, match="damaged"):
        Snapshot.load(path)


def test_a_later_format_is_refused(tmp_path, snapshot_of, monkeypatch):
    with monkeypatch.context() as later:
        later.setitem(archive.VERSIONS, "snapshot", 99)
        snapshot_of("a r b").save(tmp_path / "snapshot.npz")
    with pytest.raises(StateError, match="Upgrade"):
        Snapshot.load(tmp_path / "snapshot.npz")


@pytest.mark.parametrize("size", [2000, 30_000])
def test_the_generator_is_seeded_and_scales(spelled, size):
    graph = supply_chain(size, seed=1)
    assert size <= len(graph.facts) < size * 1.2
    assert (
        spelled(graph) == spelled(supply_chain(size, seed=1)) != spelled(supply_chain(size, seed=2))
    )
    assert set(graph.vocabulary.is_value[graph.facts.qualifiers[:, 2]]) == {True, False}
