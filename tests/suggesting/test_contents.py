"""Suggestions that only what nodes say can give, on a generated help desk."""

import random
import re
from dataclasses import replace

import numpy as np
import pytest

import kgcomplete
from kgcomplete.config.settings import DEFAULTS
from kgcomplete.data.builder import SnapshotBuilder
from kgcomplete.data.contents import Contents, Vectors
from kgcomplete.data.queries import KnownAnswers, Queries
from kgcomplete.data.source_graph import SourceGraph
from kgcomplete.data.terms import key_of, node_term
from kgcomplete.data.vocabulary import PROPERTY
from kgcomplete.errors import InputError
from kgcomplete.io.state import State
from kgcomplete.learn.runtime import Runtime
from kgcomplete.models.evidence.csr import EdgeIndex
from kgcomplete.models.evidence.gather import Gatherer
from kgcomplete.models.evidence.traits import Trait
from kgcomplete.models.evidence.view import GraphView
from kgcomplete.pipeline import model_file
from kgcomplete.schema.shape import shape
from kgcomplete.suggesting import backtest, compose
from kgcomplete.suggesting.confidence.estimate import Estimate

TICKETS, NEW, TEAMS = 330, 30, 12


def jargon(team):
    """Russian for some teams, and Chinese for others."""
    letters = ("abcdefghijkl", "абвгдежзиклм", "天地玄黄宇宙洪荒日月盈昃")[team % 3]
    return ["".join(random.Random(f"{team} {n}").sample(letters, 5)) for n in range(8)]


def help_desk():
    """A ticket names its site's code, uses its team's jargon, and has a vector near its product's.

    The note on its way to a team tells its urgency. The last tickets are new, and have no links.
    """
    rng, builder, withheld, vectors = random.Random(0), SnapshotBuilder(), set(), {}
    axes = np.random.default_rng(0).standard_normal((TICKETS + 10, 16))

    def node(label, id, **properties):
        number = builder.entity(node_term(label, {"id": id}), f"{label} {id}", (label,))
        for key, value in (properties | {"id": id}).items():
            builder.predicate_names[PROPERTY + key] = key
            builder.add("attributes", number, PROPERTY + key, builder.value(value))
        return number

    for id in range(TICKETS):
        site, team, product = id // 2, rng.randrange(TEAMS), rng.randrange(10)
        words = " ".join(rng.sample(jargon(team), 4))
        ticket = node("Ticket", f"t{id}", place=f"zx{site}-q", body=f"Help! {words} a{id}@b.org")
        vectors[ticket] = axes[product] + axes[10 + id] / 3
        urgency, cue = rng.choice([("low", "whenever"), ("mid", "soon"), ("top", "immediately")])
        details = {"urgency": urgency, "note": f"Please look at it {cue}, says n{id}"}
        if rng.random() < 0.1:
            withheld.add((f"t{id}", "urgency", details.pop("urgency")))
        for relation, label, other, properties, qualifiers in (
            ("AT", "Site", f"s{site}", {"code": f"ZX{site} Q"}, {}),
            ("FOR", "Team", f"team{team}", {}, details),
            ("ABOUT", "Product", f"p{product}", {}, {}),
        ):
            end = builder.entities.get(node_term(label, {"id": other}))
            end = node(label, other, **properties) if end is None else end
            if id >= TICKETS - NEW or rng.random() < 0.1:
                withheld.add((f"t{id}", relation, other))
            else:
                pairs = [(key, builder.value(value)) for key, value in qualifiers.items()]
                builder.add("facts", ticket, relation, end, pairs)
    terms, snapshot = list(builder.entities), builder.snapshot()
    numbers = [snapshot.vocabulary.entity_numbers[terms[each]] for each in vectors]
    holders = snapshot.vocabulary.entity_hashes[numbers]
    order, rows = np.argsort(holders), np.float16(list(vectors.values()))
    contents = Contents(vectors=[Vectors("embedding", 16, holders[order], rows[order])])
    keys = {label: ["id"] for label in ("Ticket", "Site", "Team", "Product")}
    return SourceGraph(replace(snapshot, contents=contents), keys), withheld


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    source, withheld = help_desk()
    snapshot, state = shape(source, DEFAULTS)[0], State(tmp_path_factory.mktemp("desk"))
    trained = backtest.train(snapshot, DEFAULTS, Runtime())
    snapshot.save(state.snapshot)
    model_file.save(trained, state.model)
    return trained, compose.suggest(trained, DEFAULTS, "").suggestions, withheld, state.folder


def claim(each):
    if each.kind == "fact":
        return key_of(each.head)["id"], each.relation, key_of(each.tail)["id"]
    return key_of(each.head)["id"], each.addition.key, each.addition.text.split()[-1]


@pytest.mark.parametrize(
    "what, reason",
    [
        ("AT", r"The (place|code) of .* is “.*”, the (code|place) of .* held for (\d+) of \3 such"),
        ("FOR", r"Among the nodes with words most like those of .* The closest shares “"),
        ("ABOUT", r"Among the nodes with vectors nearest to that of"),
        ("urgency", r"Among the statements with words most like this one's"),
    ],
)
def test_each_sort_of_content_finds_its_links_and_says_so(desk, what, reason):
    _, suggestions, withheld, _ = desk
    own = [each for each in suggestions if claim(each)[1] == what]
    right = [each for each in own if claim(each) in withheld]
    wanted = {each for each in withheld if each[1] == what}
    if what == "urgency":  # That of a relationship that is itself withheld cannot be found.
        wanted = {x for x in wanted if not any(y[:2] == (x[0], "FOR") for y in withheld)}
    assert len(right) >= 0.9 * max(len(wanted), len(own))
    assert abs(sum(each.confidence for each in own) - len(right)) < 0.15 * len(own)
    assert sum(any(re.match(reason, why) for why in s.reasons) for s in right) >= 0.8 * len(right)


def test_the_new_nodes_are_among_those_found(desk):
    trained, suggestions, withheld, _ = desk
    new = {each for each in withheld if int(each[0][1:]) >= TICKETS - NEW and each[1] != "urgency"}
    assert trained.tested_new_nodes
    assert len(new & set(map(claim, suggestions))) >= 0.9 * len(new)


def test_no_address_is_kept_or_quoted(desk):
    trained, suggestions, *_ = desk
    assert b"b.org" not in trained.model.snapshot.contents.texts.utf8.tobytes()
    assert not [why for each in suggestions for why in each.reasons if "@" in why or "Help" in why]


def test_a_hidden_statement_leaves_no_trace_in_what_its_text_shows(desk):
    model = desk[0].model
    parts, snapshot, facts = model.components, model.snapshot, model.snapshot.facts
    assert parts.ranker.traits >= {Trait.MATCHES, Trait.STATEMENT_TEXTS, Trait.VECTORS}
    visible = np.arange(len(facts)) % 9 > 0
    queries, known = Queries.every(facts.take(~visible)), KnownAnswers(facts.take(visible))

    def features(graph, mask):
        index = EdgeIndex(graph.facts, graph.vocabulary.n_entities)
        learned = parts.retriever, parts.rules, parts.open_roles
        view = GraphView(graph, index, *learned, mask, model.text)
        return Gatherer(view, parts.ranker.traits).shortlist(queries, known).features

    without = snapshot.with_facts(facts.take(visible))
    assert np.allclose(features(snapshot, visible), features(without, visible[visible]), atol=1e-4)


def test_ask_takes_a_node_that_does_not_exist(desk):
    def ask(*elements, **given):
        return kgcomplete.ask(*elements, state=desk[3], **given)

    for team in (4, 5):
        best = ask("Fresh", "FOR", "?", description=" ".join(jargon(team)[:4])).iloc[0]
        assert (best["key"], best["known"]) == (f"team{team}", False)
        assert any("Fresh" in reason for reason in best["reasons"])
    with pytest.raises(InputError, match="has no node or value 'Fresh'"):
        ask("Fresh", "FOR", "?")
    with pytest.raises(InputError, match="No Site node stands at that end"):
        ask("Fresh", "FOR", "?", description="x", label="Site")
    with pytest.raises(InputError, match="Team nodes have no names or texts"):
        ask("?", "FOR", "Fresh", description="x")


def test_a_foreign_key_without_its_link_is_a_gap_only_if_that_is_rare(desk):
    """Every mayor lives in their town, and yet its other inhabitants are not missing mayors."""
    model = desk[0].model
    reference = next(each for each in model.references() if len(each.unmet))
    assert {model.snapshot.vocabulary.predicates[at] for at in reference.unmet.relations} == {"AT"}

    def chance(met):
        counted = replace(reference, met=met)
        return Estimate(model.snapshot, [], references=[counted]).unmet(counted)

    assert chance(met=10 * len(reference.unmet)) > 0.9
    assert chance(met=len(reference.unmet) // 10) < 0.1
