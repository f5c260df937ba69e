import itertools
import re

import numpy as np
import pytest

import kgcomplete
from kgcomplete.config.settings import Settings
from kgcomplete.data.example import supply_chain
from kgcomplete.data.statements import Statements
from kgcomplete.errors import InputError, NoDataError
from kgcomplete.graph.load import load
from kgcomplete.io.state import State
from kgcomplete.pipeline import model_file
from kgcomplete.suggesting.ask import Asker
from kgcomplete.suggesting.audit import corrupted
from kgcomplete.suggesting.compose import suggest
from kgcomplete.suggesting.kinds import Fact
from kgcomplete.suggesting.lookup import Lookup


@pytest.fixture(scope="module")
def asker(trained):
    return Asker(trained)


def elements(vocab, statements, row):
    one = statements.take(np.array([row]))
    found = [
        vocab.names[one.heads[0]],
        vocab.predicates[one.relations[0]],
        vocab.names[one.tails[0]],
    ]
    for _, key, value in one.qualifiers:
        found += [vocab.predicates[key], vocab.names[value]]
    return found


@pytest.fixture(scope="module")
def missing(withheld):
    vocab, facts = withheld.visible.vocabulary, withheld.hidden[Fact]
    rows = np.flatnonzero(facts.relations == vocab.predicates.index("SUPPLIES"))[:20]
    return [elements(vocab, facts, row) for row in rows]


@pytest.mark.parametrize("position", range(7))
def test_any_element_can_be_asked_for(asker, missing, position):
    found = 0
    for statement in missing:
        answers = asker.ask([*statement[:position], "?", *statement[position + 1 :]], 3)
        found += statement[position] in [a.answer for a in answers if not a.known]
        assert sum(a.probability for a in answers if not a.known) < 1.001
    assert found >= 15


def test_a_partial_statement_lists_what_is_known_first(asker, withheld):
    vocab, facts = withheld.visible.vocabulary, withheld.visible.facts
    head, relation, tail, *_ = elements(vocab, facts, int(np.argmax(facts.sizes)))
    answers = asker.ask([head.upper(), relation.lower().replace("_", " "), "?"], 30)
    assert tail in [a.answer for a in answers if a.known]
    assert answers[0].known
    assert not answers[-1].known
    assert [(a.known, a.probability) for a in asker.ask([head, relation, tail], 1)] == [(True, 1)]
    assert asker.ask([head, "?", tail], 1)[0].key == relation


def test_a_whole_statement_gets_a_probability(asker, missing):
    true = [asker.ask(statement[:3], 1)[0].probability for statement in missing]
    false = [
        asker.ask([tail, relation, head], 1)[0].probability for head, relation, tail, *_ in missing
    ]
    assert np.mean(true) > 0.5
    assert max(false) == 0
    assert asker.ask(missing[0], 1)[0].probability < true[0]
    with pytest.raises(NoDataError, match="too few examples"):
        asker.ask([missing[0][0], "LOCATED_IN", "Japan"], 1)


def test_a_misspelt_or_ambiguous_name_lists_the_options(asker, snapshot_of):
    with pytest.raises(InputError, match="Did you mean 'Germany'"):
        asker.ask(["?", "BASED_IN", "Germny"], 1)
    vocab = snapshot_of("q1 r q2", names={"q1": "Ann", "q2": "Ann"}).vocabulary
    assert vocab.distinct_names == ["Ann [q1]", "Ann [q2]"]
    lookup = Lookup(vocab, lambda roles, _: roles >= 0)
    with pytest.raises(InputError, match="Entity:q1, Entity:q2"):
        lookup.entity("Ann", 0)
    assert [lookup.entity(text, 0) for text in ("Entity:q2", "q1")] == [1, 0]


def test_ask_through_the_state_folder(trained, withheld, missing, tmp_path):
    state = State(tmp_path)
    withheld.visible.save(state.snapshot)
    model_file.save(trained, state.model)
    head, relation, tail, *_ = missing[0]
    assert kgcomplete.ask(head, "?", tail, {"lead_days": 7}, state=tmp_path)["key"][0] == relation


def test_audit_finds_planted_errors(tmp_path, write_tsv):
    graph = supply_chain(3000)
    _, planted = corrupted(graph.facts, np.arange(0, 3000, 60), np.random.default_rng(5))
    path = write_tsv(tmp_path / "a.tsv", graph, Statements.concat([graph.facts, planted]))
    worst = kgcomplete.audit(path, limit=100)
    wrong = {tuple(elements(graph.vocabulary, planted, row)[:3]) for row in range(len(planted))}
    assert (
        len(wrong & set(zip(worst["head"], worst["relation"], worst["tail"], strict=True)))
        > len(wrong) / 2
    )
    assert worst["doubt"].is_monotonic_decreasing


def test_every_cited_statement_and_path_is_in_the_graph(database, cypher, trained, withheld):
    load(database, withheld.visible)
    names = dict(cypher("MATCH (n) WHERE n.id IS NOT NULL RETURN n.id, n.name"))
    real = {}
    for head, kind, tail, properties in cypher(
        "MATCH (a)-[r]->(b) RETURN a.name, type(r), b.name, properties(r)"
    ):
        pairs = {f"{key}: {names.get(value, value)}" for key, value in properties.items()}
        real[head, kind.lower().replace("_", " "), tail] = pairs

    paths = 0
    for suggestion in suggest(trained, Settings(min_confidence=0.02), "run").suggestions:
        assert suggestion.reasons
        for reason in suggestion.reasons:
            cited = reason.partition("examples: ")[2].removesuffix(".") or reason.partition(". ")[0]
            steps = []
            for text in cited.split("; "):
                head, kind, tail, extra = re.fullmatch(
                    r"(.+) — (.+) → (.+?)(?: \((.+)\))?", text
                ).groups()
                pairs = set(extra.split(", ")) if extra else set()
                assert pairs <= real[head, kind, tail]
                steps.append({head, tail} | {pair.partition(": ")[2] for pair in pairs})
            if "this pattern held" in reason:
                paths += 1
                assert all(a & b for a, b in itertools.pairwise(steps))
                ends = {suggestion.head_name, suggestion.tail_name}
                if suggestion.added:
                    assert suggestion.addition.text.partition(": ")[2] in steps[-1]
                else:
                    assert ends <= steps[0] | steps[-1]
            if counts := re.search(r"([\d,]+) of ([\d,]+)", reason):
                hits, trials = (int(number.replace(",", "")) for number in counts.groups())
                assert 0 < hits <= trials
    assert paths > 300
