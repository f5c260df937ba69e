import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import kgcomplete
from kgcomplete.config.settings import DEFAULTS, Settings
from kgcomplete.data.builder import SnapshotBuilder
from kgcomplete.data.example import supply_chain
from kgcomplete.data.roles import predicate_of
from kgcomplete.data.statements import Statements
from kgcomplete.data.terms import node_term, parse
from kgcomplete.errors import InputError, NoDataError
from kgcomplete.evaluation.discover import calibration_error
from kgcomplete.io.state import State
from kgcomplete.learn.runtime import Runtime
from kgcomplete.pipeline import model_file
from kgcomplete.suggesting import account, backtest, quality
from kgcomplete.suggesting.compose import suggest
from kgcomplete.suggesting.kinds import Fact, Qualifier
from kgcomplete.suggesting.selection import rank

EVERYTHING = Settings(min_confidence=0, limit=5000)


def run(snapshot, settings=DEFAULTS):
    model = backtest.train(snapshot, settings, Runtime())
    return model, suggest(model, settings, "run")


@pytest.fixture(scope="module")
def queue(trained):
    return suggest(trained, EVERYTHING, "run")


@pytest.fixture
def in_view(trained, tmp_path):
    """Suggests with the same model from another snapshot."""
    model_file.save(trained, tmp_path / "model.npz")
    return lambda s: suggest(
        model_file.load(tmp_path / "model.npz", s, Runtime()), EVERYTHING, "run"
    )


def test_confidence_means_what_it_says(trained, withheld):
    rankings = list(rank(trained, trained.generator()))
    assert [ranked.kind for ranked in rankings] == [Fact, Qualifier]
    for ranked in rankings:
        right = withheld.confirms(ranked.candidates.statements, ranked.kind)
        assert right[ranked.top(100)].mean() > 0.8
        top = ranked.top(1000)
        assert calibration_error(ranked.confidence[top], right[top]) < 0.08
        assert ranked.confidence[top].mean() < right[top].mean() + 0.06


def test_suggestions_respect_the_graph(queue, withheld, spelled):
    rows = spelled(withheld.visible)
    facts = [(s.head, s.relation, s.tail) for s in queue.suggestions if s.kind == "fact"]
    assert len({s.id for s in queue.suggestions}) == len(queue.suggestions)
    assert not set(facts) & {row[:3] for row in rows}
    assert all(head != tail for head, _, tail in facts)
    assert len({(frozenset((h, t)), r) for h, r, t in facts}) == len(facts)

    def shape(head, relation, tail, *_):
        return parse(head)[1], relation, parse(tail)[1]

    assert {shape(*fact) for fact in facts} <= {shape(*row) for row in rows}
    homes = Counter(row[0] for row in [*rows, *facts] if row[1] == "IN_CATEGORY")
    assert set(homes.values()) == {1}
    for s in queue.suggestions:
        if s.kind == "qualifier":
            assert (s.head, s.relation, s.tail, *sorted((k, v) for k, v, _ in s.qualifiers)) in rows
            assert s.addition[0] not in [key for key, _, _ in s.qualifiers]


def test_facts_come_with_their_likely_qualifiers(queue, withheld, spelled):
    truth = {
        row[:3]: row[3:] for row in spelled(withheld.visible.with_facts(withheld.hidden[Fact]))
    }
    right = [
        (key, value) in truth[s.head, s.relation, s.tail]
        for s in queue.suggestions
        if s.kind == "fact" and (s.head, s.relation, s.tail) in truth
        for key, value, _ in s.qualifiers
    ]
    assert len(right) > 100
    assert np.mean(right) > 0.8


def test_negated_and_decided_facts_and_their_mirrors_are_not_suggested(queue, withheld, in_view):
    vocab = withheld.visible.vocabulary
    facts = [s for s in queue.suggestions if s.kind == "fact"]
    negated, mirrored = facts[0], next(s for s in facts[1:] if s.inverse)
    qualifier = next(s for s in queue.suggestions if s.kind == "qualifier")
    entity, predicate = vocab.terms.index, vocab.predicates.index

    def triple(s):
        return [entity(s.head), predicate(s.relation), entity(s.tail)]

    pair = [0, predicate(qualifier.addition[0]), entity(qualifier.addition[1])]
    ruled = replace(
        withheld.visible,
        negated=Statements.build([triple(negated)]),
        decided_facts=Statements.build([triple(mirrored)[::-1]]),
        decided_qualifiers=Statements.build([triple(qualifier)], [pair]),
    )
    left = {s.id for s in in_view(ruled).suggestions}
    assert not left & {negated.id, mirrored.id, qualifier.id}
    assert facts[5].id in left


def test_nothing_shifts_when_the_graph_changes_after_training(queue, withheld, spelled, in_view):
    vocab, builder = withheld.visible.vocabulary, SnapshotBuilder()
    gone = queue.suggestions[0].head
    for term, name, labels in zip(vocab.terms, vocab.names, vocab.label_set_of, strict=True):
        if term != gone:
            builder.entity(term, name, tuple(vocab.label_sets[labels]))
    for head, relation, tail, *pairs in spelled(withheld.visible):
        if gone not in (head, tail):
            ends = builder.entities[head], builder.entities[tail]
            builder.add(
                "facts", ends[0], relation, ends[1], [(k, builder.entities[v]) for k, v in pairs]
            )
    first = builder.entity(node_term("A", {"id": 0}), "First", ("A",))
    builder.add("facts", first, "A_NEW_TYPE", 0, [("currency", builder.entity('["value","XXX"]'))])

    later = in_view(builder.snapshot())
    assert all(gone not in (s.head, s.tail) for s in later.suggestions)
    assert any("A_NEW_TYPE" in note for note in later.notes)
    assert "A_NEW_TYPE" not in later.scope
    before, after = ({s.id for s in q.suggestions if s.confidence > 0.5} for q in (queue, later))
    assert len(before & after) > 0.9 * len(before)


def test_a_complete_graph_gets_next_to_nothing():
    _, queue = run(supply_chain(12_000))
    assert len(queue.suggestions) <= 10
    assert any("SUPPLIES under 1%" in note for note in queue.notes)


@pytest.mark.parametrize("back", [None, "r", "inverse"])
def test_a_random_graph_gets_nothing_and_reports_chance(snapshot_of, back):
    rng = random.Random(1)
    pairs = {tuple(sorted(rng.sample(range(300), 2))) for _ in range(1200)}
    pairs = [rng.sample(pair, 2) for pair in sorted(pairs)]
    rows = [f"n{a} r n{b}" for a, b in pairs] + [f"n{b} {back} n{a}" for a, b in pairs if back]
    model, queue = run(snapshot_of(*rows))
    assert queue.suggestions == []
    assert queue.notes
    assert all(verdict.mrr < 0.06 for verdict in model.quality)


@pytest.mark.parametrize(
    "rows",
    [
        [f"hub r n{n}" for n in range(200)],
        [f"a{n} r b{n}" for n in range(100)],
        [f"a{n} r b{n} k v{n}" for n in range(60)],
        [f"a{n} r a{n}" for n in range(60)],
        [f"a{n % 8} r a{n // 8}" for n in range(64)],
    ],
    ids=["star", "pairs", "unique qualifiers", "loops", "clique"],
)
def test_thin_graphs_get_a_message_and_no_invented_confidence(snapshot_of, rows):
    _, queue = run(snapshot_of(*rows))
    assert queue.suggestions == []
    assert queue.notes


def test_one_edge_is_too_little(snapshot_of):
    with pytest.raises(NoDataError, match="Too little data"):
        run(snapshot_of("a r b"))


def test_a_thin_relation_is_refused_with_its_reason(trained, queue):
    names = trained.vocabulary.predicates
    thin = {names[predicate_of(v.target)] for v in trained.quality if v.refusal == quality.TOO_THIN}
    assert "LOCATED_IN" in thin
    assert not thin & {s.relation for s in queue.suggestions if s.kind == "fact"}
    assert any("LOCATED_IN" in note and quality.TOO_THIN in note for note in queue.notes)


def test_a_misspelt_relation_gets_a_hint(withheld):
    with pytest.raises(InputError, match="Did you mean 'SUPPLIES'"):
        run(withheld.visible, Settings(missing_shares={"SUPLIES": 0.2}))


def test_a_stated_share_takes_no_training_and_is_the_basis(trained, withheld, tmp_path):
    state = State(tmp_path)
    withheld.visible.save(state.snapshot)
    model_file.save(trained, state.model)
    stamp = state.stamp(state.model)
    estimated, low, high = (
        kgcomplete.suggest(Settings(missing_share=share, limit=300), state=tmp_path)
        for share in (None, 0.01, 0.3)
    )
    assert state.stamp(state.model) == stamp
    assert set(estimated["basis"]) == {"gap", "estimated"}
    assert set(high["basis"]) == {"gap", "stated"}
    assert (low["basis"] == "stated").sum() < (estimated["basis"] == "estimated").sum() / 2
    assert (low["basis"] == "gap").sum() >= (estimated["basis"] == "gap").sum()
    assert any(note.startswith("Estimated missing share") for note in estimated.attrs["notes"])
    shares = [row["missing_share"] for row in account.quality(trained) if row["examples"] > 300]
    assert shares == pytest.approx([0.1] * len(shares), rel=0.35)


def test_filling_the_gaps_leaves_the_other_relations_alone(queue, withheld, in_view):
    gaps = [s for s in queue.suggestions if s.basis == "gap" and s.confidence > 0.5]
    rows = [(s.head, s.relation, s.tail, [], None) for s in gaps if s.kind == "fact"]
    graph = withheld.visible
    later = in_view(graph.with_facts(Statements.concat([graph.facts, graph.statements_of(rows)])))
    before, after = (
        sum(
            s.confidence > 0.5
            for s in each.suggestions
            if (s.kind, s.basis) == ("fact", "estimated")
        )
        for each in (queue, later)
    )
    assert len(rows) > 50
    assert after > 0.8 * before > 100
