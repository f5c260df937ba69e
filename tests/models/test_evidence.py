import numpy as np

from kgcomplete.data.queries import KnownAnswers, Queries
from kgcomplete.models.evidence.csr import EdgeIndex
from kgcomplete.models.evidence.gather import Gatherer
from kgcomplete.models.evidence.view import GraphView


def test_a_hidden_statement_leaves_no_trace_in_the_evidence(trained):
    """The ranker's examples come from a masked index. It must equal one built without them."""
    parts, snapshot = trained.model.components, trained.model.snapshot
    facts, size = snapshot.facts, snapshot.vocabulary.n_entities
    visible = np.arange(len(facts)) % 9 > 0
    queries, known = Queries.every(facts.take(~visible))[::3], KnownAnswers(facts.take(visible))

    def shortlist(graph, mask):
        learned = parts.retriever, parts.rules, parts.open_roles
        view = GraphView(graph, EdgeIndex(graph.facts, size), *learned, mask)
        return Gatherer(view, parts.ranker.traits).shortlist(queries, known)

    without = snapshot.with_facts(facts.take(visible))
    shortlists = shortlist(snapshot, visible), shortlist(without, visible[visible])
    assert np.array_equal(shortlists[0].candidates, shortlists[1].candidates)
    assert np.allclose(shortlists[0].features, shortlists[1].features, atol=1e-4)


def test_a_shortlist_has_no_repeats_and_no_known_answers(trained):
    queries = Queries.every(trained.model.snapshot.facts)[::40]
    shortlist = trained.model.gatherer.shortlist(queries, trained.model.known)
    for candidates, real, known in zip(
        shortlist.candidates, shortlist.real, queries.answers, strict=True
    ):
        assert len(set(candidates)) == len(candidates)
        assert known not in candidates[real]
