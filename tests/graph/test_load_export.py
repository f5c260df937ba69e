from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kgcomplete
from kgcomplete.config.settings import DEFAULTS
from kgcomplete.data.example import supply_chain
from kgcomplete.data.terms import plain
from kgcomplete.errors import GraphError, InputError
from kgcomplete.graph.database import Database
from kgcomplete.graph.load import load
from kgcomplete.graph.read import export as exporting
from kgcomplete.library import quote
from kgcomplete.pipeline import steps


def export(database):
    """All that is read, before any choice is made."""
    snapshot = exporting.export(database).snapshot
    return replace(snapshot, attributes=snapshot.negated).compacted(~snapshot.vocabulary.is_value)


ODD = [
    *("biolink:treats", "off-label use", "off_label_use", "für", "back`tick", "C:\\users"),
    *(
        "\\u0060]->() DETACH DELETE a //",
        "{{type}}",
        "$rows",
        "negated",
        "nan",
        "007",
        "7",
        "a\tb\nc",
    ),
]
word = st.sampled_from(ODD)
row = st.builds(
    lambda triple, pairs: [*triple, *(field for pair in pairs for field in pair)],
    st.tuples(word, word, word),
    st.lists(st.tuples(word, word), max_size=4),
)


@settings(max_examples=12)
@given(st.lists(row, min_size=1, max_size=8), word)
def test_loading_then_exporting_gives_the_same_statements(
    driver, wipe, snapshot_of, spelled, rows, label
):
    wipe()
    snapshot = snapshot_of(*rows, rows[0], label=label, names={"nan": "Not a number"})
    assert load(Database(driver), snapshot).created == len(rows) + 1
    exported, _ = steps.read(Database(driver), DEFAULTS)
    assert spelled(exported) == spelled(snapshot)
    assert exported.vocabulary.names == snapshot.vocabulary.names
    assert exported.vocabulary.predicate_names == snapshot.vocabulary.predicate_names


def test_labels_and_both_kinds_of_qualifier_survive(database, spelled):
    graph = supply_chain(2000)
    load(database, graph)
    exported, _ = steps.read(database, DEFAULTS)
    assert spelled(exported) == spelled(graph)
    assert exported.vocabulary.label_sets == graph.vocabulary.label_sets


def test_loading_again_adds_only_what_is_missing(database, snapshot_of, spelled, cypher):
    load(database, snapshot_of("a r b", "a r b k c", names={"a": "Ann"}))
    whole = snapshot_of("a r b", "a r b", "a r b k c", "a r b k c k d")
    assert [load(database, whole).created for _ in range(2)] == [2, 0]
    assert spelled(export(database)) == spelled(whole)
    assert cypher("MATCH (n:Entity {id: 'a'}) RETURN n.name") == [["Ann"]]


def test_load_refuses_nodes_that_it_did_not_make(database, snapshot_of, cypher, user_data):
    cypher("CREATE (:Entity {id: 'a'})")
    before = user_data()
    with pytest.raises(GraphError, match="--label"):
        load(database, snapshot_of("a r b"))
    assert user_data() == before
    assert load(database, snapshot_of("a r b", label="Thing")).created == 1


def test_a_bad_line_loads_nothing(database, driver, tmp_path, user_data):
    (tmp_path / "a.tsv").write_text("a\tr\tb\nbad\n")
    with pytest.raises(InputError, match="line 2"):
        kgcomplete.load(driver, tmp_path / "a.tsv")
    assert user_data() == {}


def test_frames_go_in_and_come_out(database, driver, tmp_path):
    frame = pd.DataFrame(
        {
            "head": ["a", "b"],
            "relation": "r",
            "tail": [1, 2],
            "year": [2020, None],
            "by": [["x", "y"], None],
        }
    )
    kgcomplete.load(driver, frame)
    exported = kgcomplete.export(driver, state=tmp_path)
    assert exported.to_numpy().tolist() == [
        ["a", "r", "1", [("by", "x"), ("by", "y"), ("year", 2020)]],
        ["b", "r", "2", []],
    ]
    assert kgcomplete.load(driver, exported).created == 0


def test_nodes_never_merge(database, cypher):
    cypher(
        """CREATE (hub:Hub {name: 'hub'}),
        (hub)-[:R]->(:Gene {id: 1}), (hub)-[:R]->(:Disease {id: 1}), (hub)-[:R]->(:Gene {id: '1'}),
        (hub)-[:R]->(:Person {name: 'Ann', age: 3}), (hub)-[:R]->(:Person {name: 'Ann', age: 4}),
        (hub)-[:R]->(:Gene:Disease {id: 2}), (hub)-[:R]->(), (hub)-[:R]->(),
        (hub)-[:R]->(:Old {born: date('+12000-01-01')})"""
    )
    snapshot, _ = steps.read(database, DEFAULTS)
    assert len(set(snapshot.facts.tails)) == 9
    assert ["Disease", "Gene"] in snapshot.vocabulary.label_sets
    assert snapshot.vocabulary.names.count("Ann") == 2


def test_a_constraint_gives_the_key(database, cypher):
    cypher("CREATE CONSTRAINT FOR (n:Seat) REQUIRE (n.row, n.place) IS UNIQUE")
    cypher("CREATE (:Seat {id: 9, row: 1, place: 'A'})-[:R]->(:Seat {id: 8, row: 1})")
    keyed, keyless = export(database).vocabulary.terms
    assert keyed == '["node","Seat",{"place":"A","row":1}]'
    assert keyless.startswith('["print"')


def test_properties_become_typed_qualifiers(database, cypher):
    cypher(
        """CREATE (a:N {id: 1}), (b:N {id: 2}),
        (a)-[:R {n: 7, s: '7', f: 7.0, ok: true, tags: ['x', 'y'], negated: false, kgc_by: 'me',
          nan: 0.0 / 0.0, embedding: [x IN range(1, 64) | x / 2.0], raw: $raw,
          far: date('+12000-01-01')}]->(b),
        (a)-[:R]->(b), (b)-[:R {negated: true}]->(a)""",
        raw=bytes(1000),
    )
    snapshot, _ = steps.read(database, DEFAULTS)
    vocab = snapshot.vocabulary
    found = [
        (vocab.predicates[k], repr(plain(vocab.terms[v]))) for _, k, v in snapshot.facts.qualifiers
    ]
    assert found == [
        ("f", "7.0"),
        ("far", "{'type': 'DATE', 'value': '+12000-01-01'}"),
        *(("n", "7"), ("ok", "True"), ("s", "'7'"), ("tags", "'x'"), ("tags", "'y'")),
    ]
    assert (len(snapshot.facts), len(snapshot.negated)) == (2, 1)


@pytest.mark.parametrize("name", ODD)
def test_a_quoted_name_is_only_a_name(cypher, name):
    assert cypher(f"RETURN keys({{{quote(name)}: 1}})") == [[[name]]]
