"""Properties and labels, on a generated staff list."""

import random
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgcomplete import Gap, Label, Settings
from kgcomplete.config.sensitive import is_personal
from kgcomplete.data import terms
from kgcomplete.data.magnitudes import within
from kgcomplete.data.node_graph import JSON, STRING, Values
from kgcomplete.learn.choice import Choice
from kgcomplete.learn.runtime import Runtime
from kgcomplete.suggesting.nodes import audit, compose
from kgcomplete.suggesting.nodes.ask import NodeAsker

PEOPLE, TEAMS = 400, 12
SKILLS = [["sql", "python"], ["law", "tax"], ["design", "ink"]]


def staff():
    """A tenth of each of a person's properties is withheld. Only a leaver has `left_for`."""
    rng, links, withheld = random.Random(0), [], {}
    nodes = {f"t{n}": ("Team", {"floor": n % 4 + 1, "city": f"city {n % 5}"}) for n in range(TEAMS)}
    for n in range(PEOPLE):
        team, is_leaver = rng.randrange(TEAMS), n % 3 == 0
        hired = date(2000, 1, 1) + timedelta(600 * team + round(rng.gauss(0, 90)))
        own = {
            "badge": rng.randrange(10**9),
            "profile": f"https://example.org/staff/p{n}",
            "city": f"city {team % 5}",
            "remote": team % 2 == 0,
            "hired": {"type": "DATE", "value": hired.isoformat()},
            "skills": SKILLS[team % 3],
            "lucky": rng.choice(["red", "green", "blue"]),
            "religion": f"faith {team % 3}",
            "salary": 1000 * team + rng.randrange(50),
            "updated_by": f"job {team % 2}",
        }
        nodes[f"b{n}"] = "Badge", {"serial": own["badge"]}
        links += [(f"p{n}", "MEMBER_OF", f"t{team}"), (f"p{n}", "WEARS", f"b{n}")]
        for key in [key for key in own if rng.random() < 0.1]:
            withheld[f"p{n}", key] = own.pop(key)
        if n % 10 == 1 and "skills" in own:
            withheld[f"p{n}", "skills"], own["skills"] = ([x] for x in rng.sample(own["skills"], 2))
        own |= {"status": "left", "left_for": f"firm {team % 2}"} if is_leaver else {"status": "on"}
        role = ("Engineer", "Lawyer", "Artist")[team % 3]
        if rng.random() < 0.1:
            withheld[f"p{n}", None], role = role, ""
        nodes[f"p{n}"] = f"Person:{role}".rstrip(":"), own
    return nodes, links, withheld


@pytest.fixture(scope="module")
def graph():
    return staff()


@pytest.fixture(scope="module")
def unlabelled(graph):
    """The same with one label for all people, so that they are compared with each other."""
    return {id: (labels.split(":")[0], own) for id, (labels, own) in graph[0].items()}, graph[1]


@pytest.fixture(scope="module")
def found(on_nodes, unlabelled):
    return on_nodes(*unlabelled)


def under(found, key):
    own = (each for each in found.suggestions if each.key_and_value[0] == key)
    return [(terms.plain(each.head), each) for each in own if each.kind != "duplicate"]


@pytest.mark.parametrize("key", ["badge", "profile", "city", "remote"])
def test_a_value_that_follows_is_given_exactly_and_in_its_type(found, graph, key):
    wanted = {id: value for (id, own), value in graph[2].items() if own == key}
    given = {id: each.key_and_value[1] for id, each in under(found, key)}
    assert given == wanted
    assert {type(value) for value in given.values()} == {type(value) for value in wanted.values()}
    assert all(x.confidence > 0.8 and x.basis == "gap" and x.reasons for _, x in under(found, key))


def test_reasons_name_the_source_and_count_the_cases(found):
    (_, copied), (_, made) = under(found, "badge")[0], under(found, "profile")[0]
    assert "linked to it by “wears”, has this as its serial" in copied.reasons[0]
    assert [link.relation for link in copied.evidence] == ["WEARS"]
    assert "“https://example.org/staff/<id>”" in made.reasons[0]


def test_a_range_holds_the_value_as_often_as_it_says(found, graph):
    own = under(found, "hired")
    held = [within(x.key_and_value[1], graph[2][id, "hired"]) is not None for id, x in own]
    assert len(own) > 25
    assert np.mean(held) == pytest.approx(np.mean([x.confidence for _, x in own]), abs=0.15)
    assert all(within(*x.key_and_value[1:])["type"] == "DATE" for _, x in own)


def test_lists_get_their_items_whether_they_are_empty_or_not(found, graph):
    wanted = {(id, x) for (id, key), own in graph[2].items() if key == "skills" for x in own}
    assert {(id, each.key_and_value[1]) for id, each in under(found, "skills")} == wanted
    assert {each.basis for _, each in under(found, "skills")} == {"gap", "estimated"}


def test_labels_are_found(on_nodes, graph):
    wanted = {(id, label) for (id, key), label in graph[2].items() if key is None}
    found = [each for each in on_nodes(*graph[:2]).suggestions if each.kind == "label"]
    assert {(terms.plain(each.head), each.key_and_value[1]) for each in found} == wanted


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("odd", [1e300, float("inf"), "", "\0", True, [1, 2], "word " * 100])
def test_odd_values_among_numbers_do_no_harm(on_nodes, odd):
    nodes = {n: ("A", {"size": odd if n % 12 == 5 else n, "twice": 2 * n}) for n in range(100)}
    nodes[50] = "A", {"twice": 100}
    assert {terms.plain(each.head) for each in on_nodes(nodes).suggestions} <= {50}


def test_settings_reach_nodes_that_have_further_labels(on_nodes, graph):
    found = on_nodes(*graph[:2], labels={"Person": Label(suggest=["salary"])}).suggestions
    assert {each.key_and_value[0] for each in found if each.kind == "property"} == {"salary"}


def test_what_is_not_suggested_is_accounted_for(found):
    why = {row["slot"]: " ".join(row["unfilled"]) for row in found.gaps}
    assert not any(
        under(found, x) for x in ("lucky", "religion", "salary", "updated_by", "left_for")
    )
    assert "popularity" in why["lucky"] and "personal" in why["religion"] + why["salary"]
    assert not why.keys() & {"updated_by", "left_for"}
    assert all(x["lacking"] == x["suggested"] + sum(x["unfilled"].values()) for x in found.gaps)
    said = " ".join(reason for each in found.suggestions for reason in each.reasons)
    assert "faith" not in said and "salary" not in said


def test_the_settings_choose_what_is_suggested(on_nodes, unlabelled):
    named = on_nodes(*unlabelled, labels={"Person": Label(suggest=["religion"])}, limit=7)
    assert [each.key_and_value[0] for each in named.suggestions] == ["religion"] * 7
    gaps = {"Person": {"left_for": Gap(required=True), "city": Gap(required=False)}}
    told = on_nodes(*unlabelled, gaps=gaps, labels={"Person": Label(suggest=["city"])})
    assert {each.key_and_value[0] for each in told.suggestions} == {"left_for"}
    assert not on_nodes(*unlabelled, labels={"Person": Label(complete=False)}).suggestions


def test_rejections_lower_the_confidence_of_their_property_alone(shaped, unlabelled, found):
    settings = {"labels": {"Person": Label(suggest=["city", "remote"])}}
    judged = [each for _, each in under(found, "city")][:20]
    feedback = [x.feedback(x.confidence, n % 4 == 0) for n, x in enumerate(judged)]
    snapshot = replace(shaped(*unlabelled, **settings), feedback=feedback)
    after = compose.suggest(snapshot, Settings(min_confidence=0.01, **settings), Runtime())
    assert max(each.confidence for _, each in under(after, "city")) < 0.7
    assert {each.basis for _, each in under(after, "city")} == {"verdicts"}
    assert max(each.confidence for _, each in under(after, "remote")) > 0.9


def test_ask_fills_a_blank_and_weighs_a_value(shaped, unlabelled, graph):
    asker = NodeAsker(shaped(*unlabelled), Settings(), Runtime())
    id, city = next((id, value) for (id, key), value in graph[2].items() if key == "city")
    best = asker.ask(id, "city", "?", 3)[0]
    assert (best.key, best.known) == (city, False) and best.probability > 0.9
    assert asker.ask(id, "city", city, 3) == [best]
    assert asker.ask(id, "city", "Atlantis", 3)[0].probability == 0
    assert asker.ask("t1", "city", "?", 3)[0].known


def test_audit_finds_planted_values(shaped, unlabelled):
    nodes, links = unlabelled
    late = {"type": "DATE", "value": "1970-01-01"}
    planted = {"p5": {"badge": 7}, "p7": {"hired": late}}
    planted["p8"] = {"remote": not nodes["p8"][1]["remote"]}
    nodes = nodes | {id: ("Person", nodes[id][1] | own) for id, own in planted.items()}
    doubts = audit.doubts(shaped(nodes, links), Settings(), Runtime(), 5)
    worst = {(x.head, x.relation) for x in sorted(doubts, key=lambda x: -x.doubt)[:5]}
    assert worst >= {(id, key) for id, own in planted.items() for key in own}


@pytest.mark.parametrize("name", ["salary", "basePay", "ethnic_group", "HealthStatus", "Diabetic"])
def test_a_personal_trait_is_known_in_any_spelling(name):
    assert is_personal(name) and not any(map(is_personal, ["payload", "trace", "Essex", "topic"]))


@given(st.lists(st.text(st.characters(exclude_categories=["Cs"], min_codepoint=1)) | st.integers()))
def test_values_come_back_as_they_were(values):
    stored = Values.of((STRING, x) if isinstance(x, str) else (JSON, str(x)) for x in values)
    assert list(map(stored.value, range(len(stored)))) == values


@given(st.integers(0, 2**16))
def test_the_chances_of_one_question_add_up_to_less_than_one(seed):
    rng = np.random.default_rng(seed)
    features, questions = rng.normal(size=(60, 2)), np.repeat(np.arange(20), 3)
    hits = np.tile([True, False, False], 20) & (features[:, 0] > 0)
    chances = Choice.fit(features, questions, hits).chances(features, questions)
    assert np.bincount(questions, chances).max() < 1
    assert chances.sum() == pytest.approx(hits.sum(), abs=0.5)
