"""Each feature's value, before any scaling, on a graph small enough to check by eye."""

from dataclasses import replace
from math import exp, expm1, log, sqrt
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from kgcomplete.data.contents import Contents, Field, Texts
from kgcomplete.data.queries import Queries
from kgcomplete.data.snapshot import EventTimes
from kgcomplete.data.statements import Statements
from kgcomplete.errors import OutdatedModelError
from kgcomplete.learn.hash_table import locate
from kgcomplete.learn.rates import RateNet
from kgcomplete.learn.runtime import Runtime
from kgcomplete.models.evidence.csr import ContextSlots, EdgeIndex, inverse
from kgcomplete.models.evidence.features import registry
from kgcomplete.models.evidence.features.base import Batch, Family, Feature
from kgcomplete.models.evidence.model import Evidence
from kgcomplete.models.evidence.retriever import Recipe, Retriever
from kgcomplete.models.evidence.rules import Rules
from kgcomplete.models.evidence.text.hints import Hinter
from kgcomplete.models.evidence.text.vectors import VectorNet
from kgcomplete.models.evidence.traits import Trait
from kgcomplete.models.evidence.view import GraphView
from kgcomplete.models.evidence.walks import SearchTree, walk_to

FAMILIES = {family.__name__: family for family in registry.FAMILIES}
QUALIFIED = frozenset([Trait.QUALIFIERS])
COUNTS = [(name, "f4") for name in ("hits", "trials", "known", "hit_chance", "squares")]
TOWN = (
    *("ann born oslo", "bob born oslo", "cat born oslo", "dan born oslo"),
    *("ann speaks en", "bob speaks sv", "cat speaks no", "cat speaks en", "eve speaks no"),
    *("oslo uses no", "oslo uses en", "oslo uses sv", "no script latin"),
)


class Scene:
    """A graph, an untrained model of it, and a question about a tail, with some candidates."""

    def __init__(self, snapshot, question, *candidates):
        vocab, facts, runtime = snapshot.vocabulary, snapshot.facts, Runtime()
        self.number = vocab.names.index
        head, relation, *rest = question.split()
        pairs = zip(rest[::2], rest[1::2], strict=True)
        asked = Statements.build(
            [[self.number(head), vocab.predicates.index(relation), 0]],
            [[0, vocab.predicates.index(key), self.number(value)] for key, value in pairs],
        )
        queries, listed = Queries(asked, np.array([1])), np.array([[*map(self.number, candidates)]])
        top_scores = np.float32([[9, 8, 1]])
        self.batch = Batch(queries, ContextSlots.of(queries), listed, top_scores, np.array([7]))
        self.view = GraphView(
            snapshot,
            EdgeIndex(facts, vocab.n_entities),
            Retriever.untrained(facts, vocab.n_entities, vocab.n_roles, Recipe(width=2), runtime),
            Rules(np.zeros(0, np.int64), np.zeros(0, COUNTS)),
            RateNet(np.zeros(0, np.uint64), np.arange(vocab.n_roles), 2, runtime),
            np.ones(len(facts), bool),
        )

    def table(self, **vectors):
        rows = torch.zeros(self.view.snapshot.vocabulary.n_entities, 2)
        for name, vector in vectors.items():
            rows[self.number(name)] = torch.tensor(vector)
        return rows

    def values(self, family):
        """For each candidate."""
        out = np.zeros(self.batch.candidates.shape, [(f.name, "f4") for f in family.features])
        family(self.view).fill(self.batch, out)
        return [dict(zip(out.dtype.names, row.item(), strict=True)) for row in out[0]]


def check_lookalikes(graph_of, family):
    """Ann shares Oslo with three people, and English with Cat. Dan has no language to vote for."""
    oslo, english = 1 / sqrt(4), 1 / sqrt(2)
    bob, cat = oslo / (oslo + english), sqrt(2 / 3)  # Cat has 3 edges to Ann's 2.
    return Scene(graph_of(*TOWN), "ann speaks", "no").values(family)[0], {
        "votes": cat / (bob + cat),
        "cubed_votes": cat**3 / (bob**3 + cat**3),
        "nearest_voter": cat,
        "best_link_vote": 1 / (1 + 3),
        "second_link_vote": 1 / (2 + 3),
        "mean_link_vote": (1 / 4 + 1 / 5) / 2,
        "best_link_share": 1 / (1 + 3),
    }


def check_answer_similarity(graph_of, family):
    """Ann speaks English. Of Norwegian's four links, English has two: to Cat and to Oslo."""
    scene = Scene(graph_of(*TOWN), "ann speaks", "no", "en", "ann")
    vectors = scene.table(en=(1, 0), no=(0.6, 0.8), ann=(0, 1), cat=(0, 1), eve=(1, 0))
    scene.view.embeddings.combined_on_cpu = vectors.numpy()
    norwegian, english, ann = scene.values(family)
    assert (english["is_answer"], ann["is_context"]) == (1, 1)
    return norwegian, {
        "best_answer_link": 1 / (2 + 2),
        "second_answer_link": 1 / (3 + 2),
        "mean_answer_link": (1 / 4 + 1 / 5) / 4,
        "common_answer_link": 1 / (1 + 1),
        "rare_answer_links": 1 / sqrt(2) + 1 / sqrt(3),
        "nearest_answer": 1 + 0.6,
        "mean_answer_cosine": 1 + 0.6,
        "nearest_asker": 1 + 1,
        "mean_asker_cosine": 1 + (1 + 0) / 2,
        "answers": 1,
        "askers": 2,
        "context_degree": 2,
        "is_context": 0,
        "is_answer": 0,
        "shared_links": 2 / 4,
    }


def check_path_rules(graph_of, family):
    """Four separate paths lead from a to z, of one to four steps. Each is a rule of its own."""
    paths = "a r z", "a s b", "b s z", "a t c", "c t d", "d t z", "a u e", "e u f", "f u g", "g u z"
    scene, tree = Scene(graph_of(*paths, "x q y"), "a q", "z"), SearchTree.empty()
    start, goal = scene.number("a"), scene.number("z")
    assert walk_to(scene.view.graph, start, scene.batch.slots.types[0], 0, tree, goal) == 4
    rules = tree.branches["rule"][:4].copy()
    scene.view.rule_table = table = Rules(rules, np.zeros(4, COUNTS)).table
    for rule, precision, weight in zip(rules, (0.1, 0.4, 0.3, 0.2), (1, 2, 3, 4), strict=True):
        entry = table[locate(table.view(np.recarray), rule)]
        entry["precision"], entry["confidence"], entry["weight"] = precision, 2 * precision, weight
    return scene.values(family)[0], {
        "precision_1": 0.1,
        "precision_2": 0.4,
        "precision_long": 0.3,
        "best_precision": 0.4,
        "second_precision": 0.3,
        "total_precision": 1.0,
        "pra_2": 2,
        "pra_long": 3 + 4,
        "best_pra": 4,
        "direct_edges": 1,
        "random_walk_2": 1 / 4 / 2,
        "random_walk_3": 1 / 4 / 2 / 2,
        "random_walk_long": 1 / 4 / 2 / 2 / 2,
        "best_confidence": 0.8,
        "total_confidence": 2.0,
    }


def check_qualifier_overlap(graph_of, family):
    """The context is a, c and d. The first statement has two in their roles, the others all."""
    graph = graph_of("a r z k c", "d s z k a j c m x", "c r z k a j d m x")
    return Scene(graph, "a r k c j d", "z").values(family)[0], {
        "overlap": 3,
        "overlap_share": 1,
        "exact_share": 2 / 3,
        "role_share": 1,
        "full_overlaps": 2,
        "overlaps": 3,
        "jaccard": 3 / 4,
        "exact_overlaps": 1,
        "value_share": 1,
    }


def check_open_slots(graph_of, family):
    """Untrained, the rate is its bias, plus half the log of the facts that are there."""
    scene = Scene(graph_of(*TOWN, "dan knows eve since 2020"), "ann speaks since 2020", "no")
    scene.view.open_roles.net.out.bias.data[:] = -3
    return scene.values(family)[0], {
        "open_rate": -3 + log(2) / 2,
        "times_in_role": 2,
        "mentions": 4,
        "known_answers": 7,
        "qualifiers": 1,
    }


def check_embedding_scores(graph_of, family):
    """A vector is one complex number. The edge to the blank doubles it; the way back triples."""
    scene = Scene(graph_of("a r b"), "a r", "b")
    retriever, types = scene.view.retriever, scene.batch.slots.types
    retriever.entities.weights, retriever.roles.weights[:] = scene.table(a=(1, 0), b=(2, 5)), 0
    retriever.pairs.weights[retriever.pair_rows(types)] = torch.tensor([2.0, 0])
    retriever.pairs.weights[retriever.pair_rows(inverse(types))] = torch.tensor([3.0, 0])
    scene.view.embeddings = SimpleNamespace(
        aggregated=scene.table(a=(0, 1), b=(0.6, 0.8)),
        combined=scene.table(a=(-1, 0)),
        smoothed=scene.table(a=(0, -1), b=(0.28, 0.96)),
    )
    return scene.values(family)[0], {
        "log_probability": 4 - log(exp(9) + exp(8) + exp(1)),
        "rank": 2,
        "score": 2 * 2,
        "inverse_score": 3 * 2,
        "context_score": 2 * 5,
        "aggregated_score": 2 * 0.6,
        "aggregated_inverse_score": 3 * 0.6,
        "aggregated_context_score": 2 * 0.8,
        "aggregated_to_combined": -0.6,
        "aggregated_to_smoothed": -0.8,
        "smoothed_to_combined": -0.28,
        "smoothed_to_smoothed": -0.96,
        "smoothed_to_query": 0.28,
    }


def check_near_in_time(graph_of, family):
    """Ann played in the cup a day before and ten days after; Bob in the league in between."""
    days = {"ann bob": (0, "cup"), "ann cat": (-1, "cup"), "dan ann": (10, "cup")}
    days |= {"bob eve": (3, "league"), "eve cat": (0, "league")}
    rows = [f"{pair.replace(' ', ' plays ')} in {cup}" for pair, (_, cup) in days.items()]
    graph, places = graph_of(*rows), np.arange(1, 6, dtype=np.uint64)
    names = graph.vocabulary.names
    seconds = [86_400.0 * days[f"{names[h]} {names[t]}"][0] for h, _, t in graph.facts.triples]
    facts = replace(graph.facts, places=places)
    graph = replace(graph, facts=facts, event_times=EventTimes([], places, np.array(seconds)))
    scene = Scene(graph, "ann plays", "cup")
    scene.batch = scene.batch._replace(queries=Queries(facts, facts.lasts[:1]))
    one, three, ten = (1 - log(1 + 86_400 * n) / log(1e9) for n in (1, 3, 10))
    cup, league = expm1(20 * one) + expm1(20 * ten), expm1(20 * three)
    return scene.values(family)[0], {
        "closest": one,
        "closest_for_both": 0,
        "closest_before": one,
        "closest_after": ten,
        "near_share": cup / (cup + league + 1),
        "closest_anywhere": one,
        "current_share": cup / (cup + league + expm1(20) + 1),
    }


def saying(graph, texts, of_statements=()):
    """With these texts by node, and for its first statements."""
    vocab = graph.vocabulary
    rows = [(vocab.entity_hashes[vocab.names.index(node)], 0, texts[node][0]) for node in texts]
    rows += [
        (vocab.entity_hashes[vocab.names.index(x)], 1, said) for x in texts for said in texts[x][1:]
    ]
    rows += [
        (each, 2, said)
        for each, said in zip(graph.text_holders(graph.facts), of_statements, strict=False)
    ]
    holders, field_of, said = zip(*sorted(rows), strict=True)
    fields = [
        Field("N", "name", "name"),
        Field("N", "about", "words"),
        Field("r", "note", "words", True),
    ]
    return replace(
        graph, contents=Contents(Texts.of(fields, np.array(holders), np.array(field_of), said))
    )


def hinted(scene, *traits):
    none, batch = np.zeros(0, np.int64), scene.batch
    hinter, asked = (
        Hinter(scene.view, frozenset(traits)),
        (batch.queries, batch.slots, (none, none)),
    )
    scene.batch = batch._replace(hints=hinter.by_text(*asked) | hinter.by_vectors(*asked))
    return scene


def matched(prefix, linked):
    """Five hold the value as their second word, and three of the four with a link have this one."""
    precision = 3 / (4 + 5)
    return {
        prefix + name: value
        for name, value in {
            "match_precision": precision,
            "sure_match": -log(1.001 - precision),
            "total_match_precision": precision,
            "match_recall": 3 / 4,
            "value_precision": (linked + 3 * precision) / (4 + 3),
            "answer_precision": precision,
            "rare_match": 1 / sqrt(5),
            "sole_match": 1,
            "named_early": 1 / sqrt(2),
            "names_early": 0,
        }.items()
    }


def check_matching_values(graph_of, family):
    graph = graph_of("a in x", "b in x", "c in x", "d in y", "e other y")
    texts = {node: [node, f"near Oslo {node}1"] for node in "abcde"} | {"x": ["oslo"]}
    return Scene(saying(graph, texts), "e in", "x").values(family)[0], matched("", linked=3)


def about_a_qualifier(graph_of, notes):
    """The fifth statement is asked for the key that the others have."""
    graph = graph_of("a r z k x", "b r z k x", "c r z k x", "d r z k y", "e r z")
    scene = Scene(saying(graph, {"x": ["oslo"]}, notes), "e r", "x")
    facts, key = graph.facts.take(np.array([4])), np.array([graph.vocabulary.predicates.index("k")])
    queries = Queries(facts.with_qualifier(key, facts.heads), np.array([2]))
    scene.batch = scene.batch._replace(queries=queries, slots=ContextSlots.of(queries))
    return scene


def check_statement_matches(graph_of, family):
    scene = about_a_qualifier(graph_of, [f"near Oslo {node}1" for node in "abcde"])
    return scene.values(family)[0], matched("own_", linked=3)


def check_statement_words(graph_of, family):
    """Only the first note is like the last. Two documents have each word, so all weigh the same."""
    scene = about_a_qualifier(graph_of, ["red", "tan", "tan", "sky", "red"])
    return hinted(scene, Trait.STATEMENT_TEXTS).values(family)[0], {
        "statement_cosine": 0,
        "statement_nearest_asker": 1,
        "statement_mean_asker": 1 / 3,
        "statement_nearest_neighbour": 1,
        "statement_mean_neighbour": 1 / 3,
        "statement_answers": 0,
        "statement_neighbours": 0,
        "statement_vote": 1 / (1 + 0.2**3),
    }


ALIKE = "a r w", "a s v", "b r x", "c r x", "v s x"
"""Each of a's cosines is given: with x 1/2, with b 1 / sqrt(2), with c and v 0."""


def alike(prefix):
    return {
        f"{prefix}_cosine": 1 / 2,
        f"{prefix}_nearest_asker": 1 / sqrt(2),
        f"{prefix}_mean_asker": 1 / sqrt(2) / 2,
        f"{prefix}_nearest_neighbour": 1 / sqrt(2),
        f"{prefix}_mean_neighbour": 1 / sqrt(2) / 3,
        f"{prefix}_answers": 1 / sqrt(2),
        f"{prefix}_neighbours": 1 / sqrt(2) / 2,
    }


def check_similar_words(graph_of, family):
    texts = {"a": ["red", "tan"], "b": ["tan"], "x": ["red", "sky"], "w": ["sky"], "c": ["fog"]}
    scene = hinted(Scene(saying(graph_of(*ALIKE), texts), "a r", "x"), Trait.WORDS)
    return scene.values(family)[0], alike("words") | {
        "word_vote": sqrt(1 / 8) / (sqrt(1 / 8) + 0.2**3),
        "names_cosine": 1,
        "spelling_cosine": 1,
        "name_in_text": 1 / sqrt(2),
        "text_has_name": 1 / sqrt(2),
    }


def with_vectors(graph_of):
    """The network is untrained, so it predicts the vector that it is given, ten times as long."""
    scene, half = Scene(graph_of(*ALIKE), "a r", "x"), sqrt(1 / 2)
    rows = {"a": (half, half, 0), "b": (0, 1, 0), "x": (half, 0, half), "w": (0, 0, 1)}
    text, vocab = scene.view.text, scene.view.snapshot.vocabulary
    text.vectors = torch.tensor([rows.get(name, (0.0, 0, 0)) for name in vocab.names])
    text.net = VectorNet({"own": torch.zeros(4, 3)}, vocab.n_roles, Runtime()).requires_grad_(False)
    text.net.second.weight.zero_()
    return hinted(scene)


def check_similar_vectors(graph_of, family):
    vote = sqrt(1 / 8) / (sqrt(1 / 8) + 0.2**3)
    return with_vectors(graph_of).values(family)[0], alike("vector") | {"vector_vote": vote}


def check_predicted_vectors(graph_of, family):
    return with_vectors(graph_of).values(family)[0], {"vector_logit": 5, "vector_rank": 2}


CHECKS = {
    "MatchingValues": check_matching_values,
    "StatementMatches": check_statement_matches,
    "SimilarWords": check_similar_words,
    "StatementWords": check_statement_words,
    "SimilarVectors": check_similar_vectors,
    "PredictedVectors": check_predicted_vectors,
    "EmbeddingScores": check_embedding_scores,
    "OpenSlotRates": check_open_slots,
    "PathRules": check_path_rules,
    "Lookalikes": check_lookalikes,
    "AnswerSimilarity": check_answer_similarity,
    "QualifierOverlap": check_qualifier_overlap,
    "NearInTime": check_near_in_time,
}


@pytest.mark.parametrize("name", FAMILIES)
def test_every_feature_has_its_value(name, snapshot_of):
    """This fails for a family or a feature that has no expected value above."""
    found, expected = CHECKS[name](snapshot_of, FAMILIES[name])
    assert found == pytest.approx(expected, rel=1e-3)


class SameInitial(Family):
    per_slot = True
    features = (Feature("same_initial", "Whether the two names start alike", gap=True),)

    def fill(self, batch, out):
        initials = np.array([name[0] for name in self.view.snapshot.vocabulary.names])
        queries, _ = batch.queries.context
        of_slots, of_candidates = initials[batch.slots.entities], initials[batch.candidates]
        out["same_initial"] = of_slots[:, None] == of_candidates[queries]


def test_a_new_family_gets_its_derived_forms(snapshot_of, monkeypatch):
    monkeypatch.setattr(registry, "FAMILIES", [SameInitial])
    scene = Scene(snapshot_of("ann r al k bob", "zed r al"), "ann r k bob", "al", "zed")
    extractor = registry.FeatureExtractor(scene.view, QUALIFIED)
    assert dict(zip(extractor.names, extractor(scene.batch)[0].T.tolist(), strict=True)) == {
        "same_initial": [1, 0],
        "same_initial.gap": [0, -1],
        "same_initial.mean": [-0.5, 0],
        "same_initial.lowest": [-1, 0],
    }


def test_names_are_saved_and_a_change_outdates_the_model(trained, monkeypatch):
    tree, names = trained.model.to_tree(), registry.feature_names(QUALIFIED)
    assert tree["ranker"]["features"] == names
    assert len(set(names)) == len(names)
    monkeypatch.setattr(registry, "FAMILIES", registry.FAMILIES[::-1])
    with pytest.raises(OutdatedModelError, match="features have changed"):
        Evidence.from_tree(tree, trained.model.snapshot, Runtime())
