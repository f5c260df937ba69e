"""A bare sync of a property graph, from `init` to accepted facts."""

import re

import numpy as np
import pytest
from neo4j.time import Date

import kgcomplete
from kgcomplete import Intermediate, Label, Relation, Settings
from kgcomplete.errors import InputError
from kgcomplete.graph.database import Database
from kgcomplete.pipeline import steps


@pytest.fixture(scope="module")
def graph(driver, wipe, cypher, shop):
    wipe()
    for statement in shop:
        cypher(statement)
    return Database(driver)


@pytest.fixture(scope="module")
def synced(graph, driver, tmp_path_factory):
    state = tmp_path_factory.mktemp("state")
    return kgcomplete.sync(driver, Settings(min_confidence=0.3), state=state), state


def test_init_says_what_is_used_and_what_is_not(graph, driver, user_data, tmp_path, spelled):
    before = user_data()
    draft = kgcomplete.init(driver, out=tmp_path / "k.toml")
    chosen = Settings.read(tmp_path / "k.toml")
    assert user_data() == before
    assert chosen.labels["Shop"] == Label(
        key=["code"],
        name="name",
        properties=["size"],
        texts=["code", "name", "size"],
        suggest=["name", "size"],
    )
    assert chosen.types["LINK"] == Relation(qualifiers=["carrier", "vans"], identity=["carrier"])
    order = chosen.statements["Order"]
    assert (order.key, order.head, order.tail) == (["uuid"], "<-PLACED", "SENT_TO")
    assert set(draft.survey.omissions()) >= {
        "Shop.updatedAt (a bookkeeping timestamp)",
        "LINK.createdAt (a bookkeeping timestamp)",
        "LINK.source (the same on all, or nearly)",
    }
    assert "Log" in chosen.labels
    assert order.texts == ["note", "number"]
    assert "Left out: updatedAt (a bookkeeping timestamp)" in draft.toml
    bare, drafted = (steps.read(graph, each)[0] for each in (Settings(), chosen))
    assert spelled(bare) == spelled(drafted)
    assert bare.schema == drafted.schema
    assert np.array_equal(bare.nodes.cells, drafted.nodes.cells)
    with pytest.raises(InputError, match="exists"):
        kgcomplete.init(driver, out=tmp_path / "k.toml")


def test_scope(graph):
    chosen = Settings(
        exclude_labels=["Driver"],
        exclude_types=["TOOK"],
        exclude_properties=["size", "vans"],
        labels={"Order": Label(key=["number"], properties=[])},
    )
    snapshot, survey = steps.read(graph, chosen)
    read = snapshot.vocabulary.predicates
    assert (read, len(snapshot.attributes)) == (["LINK", "PLACED", "SENT_TO", "carrier"], 0)
    assert '["node","Order",{"number":5001}]' in snapshot.vocabulary.terms
    assert survey.left_out["Label Driver"] == "excluded by the settings"
    only, _ = steps.read(graph, Settings(include_labels=["City"], include_types=["LINK"]))
    assert only.vocabulary.label_sets == [[], ["City"]]


@pytest.mark.parametrize(
    "chosen, meant",
    [
        ({"exclude_labels": ["shops"]}, "Shop"),
        ({"types": {"LINKS": Relation()}}, "LINK"),
        ({"exclude_properties": ["distrct"]}, "district"),
        ({"labels": {"Shop": Label(key=["cod"])}}, "code"),
        ({"labels": {"Shop": Label(properties=["sise"])}}, "size"),
        ({"types": {"LINK": Relation(identity=["carier"])}}, "carrier"),
        ({"statements": {"Order": Intermediate(tail="SENT_T0")}}, "SENT_TO"),
    ],
)
def test_a_misspelt_name_gets_a_hint(graph, chosen, meant):
    with pytest.raises(InputError, match=f"Did you mean '{meant}'"):
        steps.read(graph, Settings(**chosen))


def test_planned_is_written_plus_skipped(synced):
    written = synced[0].written
    assert (written.planned, written.skipped) == (written.written, {})
    assert written.planned == len(synced[0].suggestions)


def test_a_parallel_fact_is_suggested_with_what_tells_it_apart(synced, cypher):
    rows = cypher(
        """MATCH (a:City)-[s:SUGGESTED {kind: 'fact'}]->(b)
        RETURN a.id, b.id, s.qualifiers[0], EXISTS { (a)-[:LINK]->(b) }
        ORDER BY s.confidence DESC LIMIT 40"""
    )
    carriers = [int(qualifier.removeprefix("carrier: c")) for _, _, qualifier, _ in rows]
    right = [
        max((a - 3 * c) % 60, (b - 3 * c) % 60) < 10
        for (a, b, *_), c in zip(rows, carriers, strict=True)
    ]
    assert sum(right) > 34
    assert any(
        "parallel with carrier" in why for own in synced[0].suggestions["reasons"] for why in own
    )
    assert sum(has_parallel for *_, has_parallel in rows) > 20


@pytest.mark.parametrize(
    "key, direction, truth",
    [
        ("TOOK", "in", "x.id = n % 40 / 5"),
        ("SENT_TO", "out", "x.id = n % 40 % 8"),
        ("PLACED", "in", "x.code = 's' + n % 40"),
    ],
)
def test_a_missing_role_is_an_edge_from_its_node(synced, cypher, key, direction, truth):
    rows = cypher(
        f"""MATCH (o:Order)-[s:SUGGESTED {{key: $key, direction: $direction}}]->(x)
        WHERE s.relation = 'Order'
        WITH o.number - 5000 AS n, x RETURN n, {truth}""",
        key=key,
        direction=direction,
    )
    assert len({n for n, _ in rows}) == len(rows) > 35
    assert sum(right for _, right in rows) > 0.9 * len(rows)


def test_a_date_is_suggested_as_a_range_of_dates(synced, cypher):
    rows = cypher(
        """MATCH (shop:Shop)-[s:SUGGESTED {key: 'placed'}]->()
        RETURN s.value, s.is_range,
          date('2020-01-04') + duration({days: 30 * toInteger(substring(shop.code, 1))})"""
    )
    assert len(rows) > 20
    assert all(
        is_range and isinstance(low, Date) and low < high for (low, high), is_range, _ in rows
    )
    assert sum(low <= true <= high for (low, high), _, true in rows) > 0.8 * len(rows)
    answers = kgcomplete.ask("Shop 3", "Order", "?", {"placed": "2020-04-02"}, state=synced[1])
    assert answers["answer"][0] == "Depot 3"


def test_a_node_with_no_edges_is_placed_by_its_properties(synced, cypher):
    rows = cypher("MATCH (d:Driver)-[s:SUGGESTED]->(x) RETURN x.id = d.id % 8, s.reasons[0]")
    assert len(rows) > 20
    assert all(right and "district" in reason for right, reason in rows)


def test_settings_for_one_relation(synced):
    chosen = Settings(
        min_confidence=0.3,
        types={"LINK": Relation(limit=3), "WORKS_AT": Relation(complete=False)},
        statements={"Order": Intermediate(min_confidence=1)},
    )
    found = kgcomplete.suggest(chosen, state=synced[1])
    assert found.groupby(["relation", "kind"]).size().to_dict() == {
        ("LINK", "fact"): 3,
        ("LINK", "qualifier"): 3,
    }


def test_every_kind_can_be_accepted_and_undone_and_none_comes_back(
    synced, driver, user_data, cypher
):
    result, state = synced
    before, each = (
        user_data(),
        result.suggestions.groupby(["relation", "key"], dropna=False).head(2),
    )
    taken, refused = (part["id"] for _, part in each.groupby(each.duplicated(["relation", "key"])))
    for row in each[each["id"].isin(taken)].itertuples():
        exact = re.search(r"placed: (\S+) to", row.text)
        outcome = kgcomplete.accept(driver, row.id, value=exact and exact[1], key="new")
        assert list(outcome["outcome"]) == ["accepted"], outcome["detail"][0]
    assert set(kgcomplete.reject(driver, refused)["outcome"]) == {"rejected"}
    assert user_data() != before

    kgcomplete.export(driver, state=state)
    again = kgcomplete.suggest(Settings(min_confidence=0.3), state=state)
    assert not set(again["id"]) & set(each["id"])
    assert len(set(again["id"]) & set(result.suggestions["id"])) > 0.9 * len(again)

    assert set(kgcomplete.undo(driver, each)["outcome"]) == {"undone"}
    assert user_data() == before
    assert set(kgcomplete.pending(driver)["id"]) == set(result.suggestions["id"])
