"""Duplicates, on generated lists of made-up names."""

import random
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgcomplete import Label, Settings
from kgcomplete.data import terms
from kgcomplete.data.model_input import ModelInput
from kgcomplete.data.node_graph import Decided
from kgcomplete.learn.runtime import Runtime
from kgcomplete.suggesting.constraints import Constraints
from kgcomplete.suggesting.duplicates import groups
from kgcomplete.suggesting.duplicates.alignment import Alignment
from kgcomplete.suggesting.duplicates.records import Records
from kgcomplete.suggesting.duplicates.scoring import Names, sorts_of
from kgcomplete.suggesting.nodes import audit, compose
from kgcomplete.suggesting.nodes.index import Nodes


def word(rng):
    return "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(3)).title()


def people(count=200):
    rng = random.Random(0)
    return {
        f"p{n}": ("Person", {"name": f"{word(rng)} {word(rng)}", "born": 19_000 + 37 * n})
        for n in range(count)
    }


def doubled():
    """Twenty have a double with another spelling, and ten a namesake who was born elsewhen."""
    nodes = people()
    for n in range(30):
        own = nodes[f"p{n}"][1]
        first, last = own["name"].split()
        name = [own["name"].upper(), f"{last}, {first}", f"{first} {last[:2]}{last[3:]}"][n % 3]
        nodes[f"q{n}"] = "Person", own | ({"name": name} if n < 20 else {"born": n})
    return nodes


def pairs_of(found):
    own = (each for each in found.suggestions if each.kind == "duplicate")
    return {(terms.plain(each.head), terms.plain(each.tail)) for each in own}


def test_doubles_are_found_and_namesakes_are_not(on_nodes):
    found = on_nodes(doubled())
    assert pairs_of(found) == {(f"p{n}", f"q{n}") for n in range(20)}
    assert all("They are alike in born" in each.reasons[1] for each in found.suggestions)
    assert [(row["kind"], row["suggested"]) for row in found.gaps] == [("duplicate", 40)]
    assert not on_nodes(doubled(), labels={"Person": Label(duplicates=False)}).suggestions


def test_siblings_are_not_duplicates(on_nodes):
    rng, nodes, links = random.Random(1), {}, []
    for n in range(40):
        part = f"{word(rng)} {word(rng)}"
        nodes[f"{n}"] = "Part", {"name": part}
        for kind in ("left", "right", "type 1", "type 2"):
            said = f"The {kind} {part} is one of the forms that a {part} takes in a machine."
            nodes[f"{n} {kind}"] = "Part", {"name": f"{part} {kind}", "definition": said}
            links.append((f"{n} {kind}", "IS_A", f"{n}"))
    assert not pairs_of(on_nodes(nodes, links))


def test_sources_are_matched_one_to_one(on_nodes):
    rng, nodes = random.Random(2), {}
    for n in range(160):
        brand = word(random.Random(n // 2))
        code = f"{rng.choice('XKT')}{rng.randrange(100, 999)}"
        nodes[f"a{n}"] = "Item", {"name": f"{brand} kettle {code}", "shop": "north"}
        if n < 130:
            name = f"{brand} {code[0]}-{code[1:]} {word(rng)} kettle"
            name = name if n % 10 else nodes[f"a{n}"][1]["name"]
            nodes[f"b{n}"] = "Item", {"name": name, "shop": "south"}
    found = on_nodes(nodes)
    assert pairs_of(found) == {(f"a{n}", f"b{n}") for n in range(130)}
    assert "another shop" in found.suggestions[0].reasons[-1]


def test_variants_that_their_names_spell_out_are_no_sources(on_nodes):
    nodes = {
        f"{id} {side}": ("Part", {"name": f"{own['name']} {side}", "side": side})
        for id, (_, own) in people(60).items()
        for side in ("left", "right")
    }
    assert not pairs_of(on_nodes(nodes))


def test_things_that_are_named_after_others_are_no_sources(on_nodes):
    nodes = {id: ("Place:Town", own) for id, (_, own) in people(60).items()}
    ports = {
        f"{id}+": ("Place:Port", {"name": f"{x['name']} Port"}) for id, (_, x) in nodes.items()
    }
    assert not pairs_of(on_nodes(nodes | ports))
    namesakes = {f"{id}+": ("Place:Port", {"name": x["name"]}) for id, (_, x) in nodes.items()}
    links = [(f"{id}+", type, id) for id in nodes for type in ("SERVES", "NEAR")]
    assert not pairs_of(on_nodes(nodes | namesakes, links))


def test_a_group_is_whole_and_respects_what_is_known(on_nodes, shaped):
    nodes = doubled()
    nodes |= dict.fromkeys(("r", "s"), nodes["p0"])
    group = ["p0", "q0", "r", "s"]

    def within(found):
        return {pair for pair in pairs_of(found) if pair[0] in group}

    assert within(on_nodes(nodes)) == set(combinations(group, 2))
    assert len({*pair for pair in within(on_nodes(nodes, limit=22))}) == 4
    assert len(within(on_nodes(nodes, [("p0", "SAME_AS", "q0")]))) == 3

    snapshot, term = shaped(nodes), lambda id: terms.node_term("Person", {"id": id})
    graph = replace(snapshot.nodes, decided=[Decided("duplicate", term("r"), "", term("s"))])
    left = within(compose.suggest(replace(snapshot, nodes=graph), Settings(), Runtime()))
    assert len(left) in (2, 3) and not {"r", "s"} <= {*pair for pair in left if "p0" in pair}


def test_verdicts_teach_what_a_duplicate_is(on_nodes, shaped):
    before = on_nodes(doubled()).suggestions
    turned = [each for each in before if "," in each.text]
    feedback = [each.feedback(each.confidence, False) for each in turned[:4]]
    snapshot = replace(shaped(doubled()), feedback=feedback)
    after = compose.suggest(snapshot, Settings(min_confidence=0.01), Runtime()).suggestions
    now = {each.id: each.confidence for each in after}
    assert not now.keys() & {each.id for each in turned[:4]}
    assert all(now[each.id] < each.confidence - 0.1 for each in turned[4:]) and turned[4:]
    assert {each.basis for each in after} == {"verdicts"}


def test_nodes_that_are_the_same_are_one_to_the_model(shaped):
    links = [("p0", "KNOWS", "p5"), ("p0", "KNOWS", "p6"), ("q0", "KNOWS", "p7")]
    links += [("p0", "KNOWS", "q0")]
    exact = shaped(doubled(), [*links, ("q0", "SAME_AS", "p0")])
    binned = ModelInput.of(exact).binned
    term = {id: terms.node_term("Person", {"id": id}) for id in ("p0", "q0", "p7")}
    assert term["q0"] in exact.vocabulary.terms and term["q0"] not in binned.vocabulary.terms
    assert "SAME_AS" not in binned.vocabulary.predicates
    assert not Constraints(binned).fits(
        binned.statements_of([(term["p7"], "KNOWS", term["p7"], [], None)])
    )
    assert Constraints(binned).exists(
        binned.statements_of([(term["p0"], "KNOWS", term["p7"], [], None)])
    )


def test_audit_doubts_a_same_as_between_strangers(shaped):
    snapshot = shaped(doubled(), [("p0", "SAME_AS", "q0"), ("p50", "SAME_AS", "p60")])
    found = audit.doubts(snapshot, Settings(), Runtime(), 5)
    doubts = {each.head: each.doubt for each in found if each.kind == "duplicate"}
    assert doubts["p0"] < 0.01 and doubts["p50"] > 0.4


@pytest.mark.parametrize(
    ("one", "other", "sort"),
    [
        ("The Müller Brewery Ltd", "MULLER brewery", Names.SAME),
        ("SD-4100 player", "SD4100 Player", Names.SAME),
        ("Smith, Johanna", "Johanna Smith", Names.VARIANT),
        ("J. Smith", "Johanna Smith", Names.VARIANT),
        ("Johnana Smith", "Johanna Smith", Names.VARIANT),
        ("C", "C#", Names.LONGER),
        ("Mr Smith", "Mrs Smith", Names.LONGER),
        ("left-to-right shunt", "right-to-left shunt", Names.OTHER),
        ("acuity 0.3", "acuity 3.0", Names.OTHER),
        ("c", "concat", Names.OTHER),
        ("Rootkit", "Bootkit", Names.OTHER),
        ("北京大学", "南京大学", Names.OTHER),
    ],
)
def test_names_are_told_by_how_they_differ(shaped, one, other, sort):
    nodes = people(20) | {"a": ("Person", {"name": one}), "b": ("Person", {"name": other})}
    name = Records(next(Nodes(shaped(nodes).nodes).by_widest_label())).name
    assert sorts_of(Alignment.of(name, np.array([0]), np.array([1]))) == [sort]


@given(st.lists(st.floats(0, 1), min_size=10, max_size=10), st.floats(0.01, 0.99))
def test_any_cut_gives_whole_groups(chances, cut):
    sets = [np.arange(5)]
    joint = groups.consistent(sets, np.array(chances))
    same = np.eye(5, dtype=int)
    same[groups.all_pairs(sets)] = same.T[groups.all_pairs(sets)] = joint >= cut
    assert np.array_equal(same @ same > 0, same > 0)
    assert not joint[np.array(chances) == 0].any()
