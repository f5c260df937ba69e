"""The answers that texts and vectors point to, which join each query's shortlist."""

from functools import cached_property

import numpy as np
from torch import Tensor

from kgcomplete.data.arrays import Ints, Mask, offsets_of
from kgcomplete.data.queries import Queries
from kgcomplete.learn.network import rows_of
from kgcomplete.learn.runtime import to_numpy
from kgcomplete.models.evidence.csr import Adjacency, ContextSlots, edge_ranges
from kgcomplete.models.evidence.retrieval import Retrieval
from kgcomplete.models.evidence.text.tally import Ballots, Eligible, Ranked, winners
from kgcomplete.models.evidence.traits import Trait
from kgcomplete.models.evidence.view import GraphView

HINTED = 32  # Answers from each source.
_VOTERS, _ANSWERS = 32, 48  # The most similar nodes, and the answers of each that count.
_POWER = 3  # Of a voter's similarity, so that the nearest decide.

type Hints = dict[str, Ranked]
type Known = tuple[Ints, Ints]
"""Pairs of a query and an answer that it already has, in order of query."""


class Hinter:
    def __init__(self, view: GraphView, traits: frozenset[Trait]) -> None:
        self.view, self.text, self.traits = view, view.text, traits
        played, vocab = view.open_roles.counts.tocoo(), view.snapshot.vocabulary
        self._fitting = np.zeros((vocab.n_roles, len(vocab.label_sets) + 2), bool)
        """By role, the label sets that play it."""
        self._fitting[played.col, vocab.label_set_of[played.row]] = True

    def by_text(self, queries: Queries, slots: ContextSlots, known: Known) -> Hints:
        view, hints = self.view, dict[str, Ranked]()
        if Trait.MATCHES in self.traits:
            hints["match"] = self._answers(view.matches.ballots(slots), queries, known)
        if Trait.STATEMENT_MATCHES in self.traits:
            ballots = view.statement_matches.ballots(view.statements.own_slots(queries))
            hints["statement_match"] = self._answers(ballots, queries, known)
        if Trait.WORDS in self.traits:
            nodes, types = slots.firsts
            ballots = self.text.terms.ballots(nodes)
            hints["words"] = self._answers(ballots, queries, known, nodes)
            hints["word_voters"] = voters = self._most_like(ballots, nodes)
            hints["word_vote"] = self._votes(view.graph, voters, types, queries, known)
        if Trait.STATEMENT_TEXTS in self.traits:
            documents, types = view.statements.subjects(queries, slots)
            ballots = self.text.terms.ballots(documents)
            is_own = documents >= view.snapshot.vocabulary.n_entities
            counts = ballots.counts * is_own.repeat(np.diff(ballots.offsets))
            voters = self._most_like(ballots._replace(counts=counts), documents)
            graph, hints["statement_voters"] = view.statements.graph, voters
            hints["statement_vote"] = self._votes(graph, voters, types, queries, known)
        return hints

    def by_vectors(self, queries: Queries, slots: ContextSlots, known: Known) -> Hints:
        """These take matrix products, so they are for a whole batch."""
        if not self.text.net:
            return {}
        (nodes, types), rows = slots.firsts, np.arange(len(queries))
        own = rows_of(self.text.vectors, self.view.runtime.tensor(nodes))
        has_vector = to_numpy(own.any(1))[:, None]

        def ranked(found: tuple[Tensor, Tensor]) -> Ranked:
            scores, entities = map(to_numpy, found)
            is_real = has_vector & (scores > -np.inf)
            return Ranked(np.where(is_real, entities, -1), np.where(is_real, scores, 0))

        asked = self.text.net(own, queries.roles)
        answers = ranked(self._retrieval.best(asked, queries.roles, known, HINTED))
        roles = queries.statements.roles[queries.context[1][slots.offsets[:-1]]]
        voters = ranked(self._retrieval.best(own, roles, (rows, nodes), _VOTERS))
        votes = self._votes(self.view.graph, voters, types, queries, known)
        return {"vector_answer": answers, "vector_vote": votes, "vector_voters": voters}

    @cached_property
    def _retrieval(self) -> Retrieval:
        view, labels = self.view, self.view.snapshot.vocabulary.label_set_of
        return Retrieval(self.text.vectors, view.runtime, view.open_roles.counts, labels)

    def _elected(self, ballots: Ballots, allowed: Mask, barred: Known, count: int) -> Ranked:
        offsets = offsets_of(np.bincount(barred[0], minlength=len(allowed)))
        eligible = Eligible(self.text.label_sets, allowed, barred[1].astype(np.int64), offsets)
        with self.view.scratch() as scratch:
            return winners(ballots, eligible, count, scratch)

    def _answers(
        self, ballots: Ballots, queries: Queries, known: Known, but: Ints | None = None
    ) -> Ranked:
        if but is not None:
            at = known[0].searchsorted(rows := np.arange(len(queries)))
            known = np.insert(known[0], at, rows), np.insert(known[1], at, but)
        return self._elected(ballots, self._fitting[queries.roles], known, HINTED)

    def _most_like(self, ballots: Ballots, documents: Ints) -> Ranked:
        """Among those with the same labels."""
        rows = np.arange(len(documents))
        alike = np.zeros((len(rows), self._fitting.shape[1]), bool)
        alike[rows, self.text.label_sets[documents]] = True
        return self._elected(ballots, alike, (rows, documents), _VOTERS)

    def _votes(
        self, graph: Adjacency, voters: Ranked, types: Ints, queries: Queries, known: Known
    ) -> Ranked:
        """What similar documents answer here, as a share of those that have any answer."""
        rows, places = np.nonzero(voters.scores > 0)
        firsts, counts = edge_ranges(graph, voters.entities[rows, places], types[rows])
        weights = voters.scores[rows, places] ** _POWER * (counts > 0)
        # A voter of middling similarity abstains, so that a lone weak one does not decide.
        weights /= np.bincount(rows, weights, len(types))[rows] + 0.2**_POWER
        ballots = Ballots.of(len(types), rows, (firsts, counts), weights, graph.targets, _ANSWERS)
        return self._answers(ballots, queries, known)
