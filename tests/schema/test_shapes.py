import random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgcomplete import Relation, Settings
from kgcomplete.data import terms
from kgcomplete.data.binning import Bins
from kgcomplete.data.magnitudes import magnitude, within
from kgcomplete.data.model_input import ModelInput
from kgcomplete.data.statements import Statements
from kgcomplete.errors import InputError, NoDataError
from kgcomplete.io import sources
from kgcomplete.learn.split import Splitter, unlinked
from kgcomplete.pipeline import steps
from kgcomplete.schema.draft import draft
from kgcomplete.suggesting.constraints import Constraints
from kgcomplete.suggesting.holdout import Holdout
from kgcomplete.suggesting.kinds import Fact, Qualifier


def shaped(rows, settings=Settings()):  # noqa: B008
    return steps.shaped(sources.read(pd.DataFrame(rows), None, "Entity", {}), settings)


def allowed(snapshot, *triples):
    seen = ModelInput.of(snapshot).binned
    number, relation = seen.vocabulary.names.index, seen.vocabulary.predicates.index
    rows = [(number(h), relation(r), number(t)) for h, r, t in map(str.split, triples)]
    return list(Fact.allowed(Statements.build(rows), Constraints(seen)))


CHAIN = [{"head": f"n{n}", "relation": "r", "tail": f"n{n + 1}"} for n in range(50)]


@pytest.mark.parametrize("flag", [True, "true", "TRUE"])
def test_a_negated_edge_is_neither_learned_nor_suggested(flag):
    many = Settings(types={"r": Relation(cardinality="many-to-many")})
    snapshot = shaped(
        [*CHAIN, {"head": "n1", "relation": "r", "tail": "n9", "negated": flag}], many
    )
    assert (len(snapshot.facts), snapshot.vocabulary.predicates) == (50, ["r"])
    assert allowed(snapshot, "n1 r n9", "n1 r n8") == [False, True]


def test_declared_cardinality_and_symmetry():
    def under(**chosen):
        snapshot = shaped(CHAIN, Settings(types={"r": Relation(**chosen)}))
        return allowed(snapshot, "n1 r n5", "n3 r n2")

    assert under() == under(cardinality="many-to-one") == [False, False]
    assert under(cardinality="many-to-many") == [True, True]
    assert under(cardinality="many-to-many", symmetric=True) == [True, False]


def test_both_directions_of_one_identity_are_hidden_together():
    rng = random.Random(0)
    routes = {(*sorted(rng.sample(range(25), 2)), f"c{rng.randrange(9)}") for _ in range(900)}
    rows = [(h, "r", t, c) for a, b, c in sorted(routes) for h, t in ((a, b), (b, a))]
    snapshot = shaped(pd.DataFrame(rows, columns=["head", "relation", "tail", "carrier"]))
    withheld = Holdout.drawn(snapshot, 0.1, Splitter(), "test")
    assert snapshot.schema.identity == {"r": ["carrier"]}
    assert unlinked(withheld.hidden[Fact], withheld.visible).all()
    assert (
        np.isin(withheld.hidden[Fact].triple_keys(), withheld.visible.facts.triple_keys()).mean()
        > 0.7
    )
    assert not len(withheld.hidden[Qualifier])


@given(st.lists(st.integers(-(10**6), 10**6) | st.floats(-1e9, 1e9), min_size=1, max_size=300))
def test_every_value_lies_within_its_bin(values):
    distinct = list({terms.value_term(value): value for value in values}.items())
    scale = Bins.fit([value for _, value in distinct], np.full(len(distinct), 9))
    for (_, value), step in zip(
        distinct, scale.bins_of([term for term, _ in distinct]), strict=True
    ):
        low, high = terms.bounds(terms.plain(step)) or [terms.plain(step)] * 2
        assert low <= value <= high
        assert step in scale.terms


@pytest.mark.parametrize(
    "kind, low, middle, high",
    [
        ("DATE", "-0044-03-15", "2020-02-29", "+12000-01-01"),
        (
            "ZONED DATETIME",
            "2020-01-01T10:00:00+05:00",
            "2020-01-01T06:00:00Z",
            "2020-01-01T08:00:00+01:00[Europe/Oslo]",
        ),
        ("LOCAL TIME", "09:00:00", "09:00:00.5", "10:00:00"),
        ("DURATION", "PT-3S", "P29DT1H", "P1M"),
        ("POINT", *({"srid": 7203, "x": x, "y": 2 * x} for x in (1.0, 2.0, 3.0))),
    ],
)
def test_values_of_every_type_have_an_order(kind, low, middle, high):
    low, middle, high = ({"type": kind, "value": value} for value in (low, middle, high))
    assert magnitude(low) < magnitude(middle) < magnitude(high)
    assert within(terms.between(low, high), middle) == middle
    assert within(terms.between(low, middle), high) is within(terms.between(low, high), "x") is None


def test_bins_that_adjoin_are_linked_for_the_model():
    view = ModelInput.of(shaped([row | {"price": 1.5 * n} for n, row in enumerate(CHAIN * 4)]))
    order = view.binned.facts.take(view.binned.is_given)
    steps = [
        [terms.bounds(terms.plain(view.binned.vocabulary.terms[e])) for e in row[::2]]
        for row in order.triples
    ]
    assert len(steps) == 7
    assert all(after[0] - before[1] == 1.5 for before, after in steps)


def test_labels_that_tell_nodes_apart_inform_the_model(database, cypher):
    cypher("CREATE (:P:Vip {id: 1})-[:R]->(:Q {id: 1})<-[:R]-(:P {id: 2})")
    snapshot, _ = steps.read(database, Settings())
    assert [snapshot.vocabulary.names[value] for value in snapshot.attributes.tails] == ["Vip"]


def test_intermediate_nodes_of_any_arity_and_direction(database, cypher, spelled):
    cypher(
        """CREATE (a:T {name: 'a'}), (b:T {name: 'b'}), (c:T {name: 'c'}),
        (a)-[:VIA]->(:Two)-[:VIA]->(b), (b)-[:VIA]->(:Two {negated: true})-[:VIA]->(a),
        (m:Many {k: 1})-[:SOURCE]->(a), (m)-[:TARGET]->(b), (m)-[:WITH]->(a), (m)-[:WITH]->(c),
        (m)-[:WITH {negated: true}]->(b),
        (a)<-[:X]-(:User {id: 1})-[:Y]->(b)"""
    )
    snapshot, _ = steps.read(database, Settings())
    rows = {row[1]: [key for key, _ in row[3:]] for row in spelled(snapshot)}
    assert rows == {"Two": [], "Many": ["WITH", "WITH", "k"], "X": [], "Y": []}
    assert (snapshot.schema.reified["Two"].head, snapshot.schema.reified["Two"].tail) == (
        "<-VIA",
        "VIA",
    )
    assert (len(snapshot.negated), len(snapshot.decided_qualifiers)) == (1, 1)


def test_odd_names_survive_the_draft(database, cypher, tmp_path):
    cypher(
        """CREATE (:`a.b "c"` {id: 1, `x\ny`: 1})
          -[:`biolink:treats` {`für\n[z]`: $long}]->(:`C:\\x` {id: 2}),
        (:`un\nlinked`)""",
        long="word " * 500,
    )
    snapshot, survey = steps.read(database, Settings())
    (tmp_path / "k.toml").write_text(draft(survey), encoding="utf-8")
    chosen = Settings.read(tmp_path / "k.toml")
    assert list(chosen.labels) == ["C:\\x", 'a.b "c"', "un\nlinked"]
    assert steps.read(database, chosen)[0].vocabulary.terms == snapshot.vocabulary.terms


def test_nothing_in_scope_says_so():
    with pytest.raises(NoDataError, match="in scope"):
        shaped(CHAIN, Settings(exclude_types=["r"]))


@pytest.mark.parametrize(
    "text, words",
    [
        ("limt = 3", "Did you mean 'limit'"),
        ("[types.R]\nidentiy = []", "'types.R.identiy'. Did you mean 'identity'"),
        ("[label.A]", "Did you mean 'labels'"),
        ('limit = "3"', "must be a whole number"),
        ("limit = true", "must be a whole number"),
        ("types = 1", "must be a table"),
        ('[types.R]\ncardinality = "one"', "many-to-one"),
        ("limit = 3\nlimit\n", "line 2"),
        ("version = 2", "reads version = 1"),
        ("a = " + "[" * 5000, "nested too deeply"),
        ("[labels.A]\n[statements.A]", "Keep one"),
        ("limit = " + "9" * 5000, "too long"),
        ("version = 0x" + "f" * 5000, "too long"),
    ],
    ids=range(13),
)
def test_a_bad_config_names_the_cause(tmp_path, text, words):
    (tmp_path / "k.toml").write_text(text)
    with pytest.raises(InputError, match=words):
        Settings.read(tmp_path / "k.toml")
