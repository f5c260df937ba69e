"""Cosines between what a context entity says and what a candidate, or the nodes around it, say.

An asker is a node that has the candidate as an answer. The same features serve words and vectors.
"""

from typing import ClassVar

import numpy as np

from kgcomplete.data.arrays import Floats, Ints, Records
from kgcomplete.learn.compiled import helper, kernel, spaced
from kgcomplete.learn.network import rows_of
from kgcomplete.learn.runtime import to_numpy
from kgcomplete.models.evidence.csr import Adjacency, all_edges_of, edges_of, inverse
from kgcomplete.models.evidence.features.base import Batch, Family, Feature
from kgcomplete.models.evidence.text.tally import Ballots, add_votes
from kgcomplete.models.evidence.text.terms import Space
from kgcomplete.models.evidence.traits import Trait
from kgcomplete.models.evidence.view import GraphView

_POOLED = 16  # Of a context entity's answers and neighbours, so that hubs take no longer.
_LOOKED_UP, _MULTIPLIED = 32, 8  # Of a candidate's. Cosines of words come from the index.
_COSINES = {
    "cosine": "Of the context entity with the candidate",
    "nearest_asker": "The highest with an asker",
    "mean_asker": "The mean",
    "nearest_neighbour": "The highest with any other neighbour of the candidate",
    "mean_neighbour": "The mean",
    "answers": "Of the candidate with the mean of the context entity's answers",
    "neighbours": "With the mean of all its neighbours",
}
_RECORD = np.dtype([(name, "f4") for name in _COSINES], align=True)


def _cosines(prefix: str, unit: float | None) -> tuple[Feature, ...]:
    gapped = ("cosine", "nearest_asker", "mean_asker")
    return tuple(Feature(f"{prefix}_{x}", why, unit, x in gapped) for x, why in _COSINES.items())


def _hint(name: str, meaning: str, unit: float | None = 0.01) -> Feature:
    return Feature(name, meaning, unit, gap=True)


class _Resemblance(Family):
    prefix: ClassVar[str]

    def compare(
        self, space: Space, graph: Adjacency, asked: tuple[Ints, Ints], batch: Batch, out: Records
    ) -> None:
        """`asked` has each query's document, and an edge type from it to its answers."""
        if is_dense := not len(space.terms):
            none = np.zeros(0, np.int32)
            ballots = Ballots.of(len(out), none, (none, none), none.astype(float), none, 0)
        else:
            ballots = self.view.text.terms.ballots(asked[0])
        found, most = np.zeros(out.shape, _RECORD), _MULTIPLIED if is_dense else _LOOKED_UP
        with self.view.scratch() as scratch:
            work = scratch.totals, scratch.touched, np.zeros((3, space.width), np.float32)
            _compare(space, graph, ballots, asked, batch.candidates, most, work, found)
        for name in _COSINES:
            out[f"{self.prefix}_{name}"] = found[name]


def _score_in(hint: str, batch: Batch) -> Floats:
    entities, scores = batch.hints[hint]
    return np.einsum("qch,qh->qc", batch.candidates[:, :, None] == entities[:, None], scores)  # type: ignore[no-any-return]


class SimilarWords(_Resemblance):
    prefix, needs = "words", frozenset([Trait.WORDS])
    features = (
        *_cosines(prefix, 0.03),
        _hint("word_vote", "Its share of the answers of the nodes with the most similar words"),
        Feature("names_cosine", "Of the two names' words", 0.1),
        Feature("spelling_cosine", "Of their character n-grams", 0.1, gap=True),
        Feature("name_in_text", "Of its name with the context entity's text", 0.03, gap=True),
        Feature("text_has_name", "Of its text with that entity's name", 0.03, gap=True),
    )

    def __init__(self, view: GraphView) -> None:
        super().__init__(view)
        self._terms = view.text.terms

    def fill(self, batch: Batch, out: Records) -> None:
        terms, (nodes, _) = self._terms, batch.slots.firsts
        self.compare(terms.texts, self.view.graph, batch.slots.firsts, batch, out)
        out["word_vote"] = _score_in("word_vote", batch)
        for name, own, theirs in (
            ("names_cosine", terms.names, terms.names),
            ("spelling_cosine", terms.spellings, terms.spellings),
            ("name_in_text", terms.texts, terms.names),
            ("text_has_name", terms.names, terms.texts),
        ):
            out[name] = _products(own, nodes, theirs, batch.candidates)


class StatementWords(_Resemblance):
    """In the graph of statements, a node's neighbours are the texts of its relationships."""

    prefix, needs = "statement", frozenset([Trait.STATEMENT_TEXTS])
    features = (
        *_cosines(prefix, 0.03),
        _hint("statement_vote", "Its share of the values of the most similar statements"),
    )

    def __init__(self, view: GraphView) -> None:
        super().__init__(view)
        self._texts, self._statements = view.text.terms.texts, view.statements

    def fill(self, batch: Batch, out: Records) -> None:
        asked = self._statements.subjects(batch.queries, batch.slots)
        self.compare(self._texts, self._statements.graph, asked, batch, out)
        out["statement_vote"] = _score_in("statement_vote", batch)


class SimilarVectors(_Resemblance):
    prefix, needs = "vector", frozenset([Trait.VECTORS])
    features = (
        *_cosines(prefix, None),
        _hint("vector_vote", "Its share of the answers of the nodes with the nearest vectors"),
    )

    def __init__(self, view: GraphView) -> None:
        super().__init__(view)
        self._space = Space.dense(to_numpy(view.text.vectors))

    def fill(self, batch: Batch, out: Records) -> None:
        self.compare(self._space, self.view.graph, batch.slots.firsts, batch, out)
        out["vector_vote"] = _score_in("vector_vote", batch)


class PredictedVectors(Family):
    needs, is_batched = frozenset([Trait.VECTORS]), True
    features = (
        Feature("vector_logit", "By the network that predicts the answer's vector", gap=True),
        Feature("vector_rank", "How many of that network's favourites score higher", 1),
    )

    def fill(self, batch: Batch, out: Records) -> None:
        text, tensor, (nodes, _) = self.view.text, self.view.runtime.tensor, batch.slots.firsts
        assert text.net is not None
        own = rows_of(text.vectors, tensor(nodes))
        asked = text.net(own, batch.queries.roles) * own.any(1, keepdim=True)
        logits = to_numpy(rows_of(text.vectors, tensor(batch.candidates)) @ asked[..., None])
        out["vector_logit"] = logits[..., 0]
        out["vector_rank"] = (batch.hints["vector_answer"].scores[:, None] > logits + 1e-3).sum(-1)


@helper
def _add(space: Space, document: int, weight: float, probe: Floats) -> None:
    """Add a document's vector to a dense one. A `weight` of 0 clears its terms there."""
    (offsets, terms, weights, _), kept = space, np.float32(weight != 0)
    for at in range(offsets[document], offsets[document + 1]):
        term = terms[at] if len(terms) else at - offsets[document]
        probe[term] = kept * probe[term] + weight * weights[at]


@helper
def _dot(space: Space, document: int, probe: Floats) -> float:
    (offsets, terms, weights, width), total = space, np.float32(0)
    if len(terms):
        for at in range(np.uint64(offsets[document]), np.uint64(offsets[document + 1])):
            total += weights[at] * probe[np.uint32(terms[at])]
    elif offsets[-1]:
        for axis in range(np.uint64(width)):
            total += weights[np.uint64(offsets[document]) + axis] * probe[axis]
    return float(total)


@kernel
def _products(own: Space, documents: Ints, theirs: Space, candidates: Ints) -> Floats:
    products, probe = np.empty(candidates.shape, np.float32), np.zeros(own.width, np.float32)
    for query in range(len(documents)):
        _add(own, documents[query], 1.0, probe)
        for place in range(candidates.shape[1]):
            products[query, place] = _dot(theirs, candidates[query, place], probe)
        _add(own, documents[query], 0.0, probe)
    return products


@kernel
def _compare(
    space: Space,
    graph: Adjacency,
    ballots: Ballots,
    asked: tuple[Ints, Ints],
    candidates: Ints,
    most: int,
    work: tuple[Floats, Ints, Floats],
    out: Records,
) -> None:
    """The probes hold the document's vector, the mean of its answers, and of its neighbours."""
    (documents, types), (cosines, touched, probes), targets = asked, work, graph.targets
    own, of_answers, of_neighbours = probes[0], probes[1], probes[2]
    is_dense = len(space.terms) == 0

    def pool(edges: tuple[int, int], sign: float, probe: Floats) -> None:
        taken = min(edges[1], _POOLED)
        for number in range(taken):
            _add(space, targets[edges[0] + spaced(number, taken, edges[1])], sign / taken, probe)

    def nearest_and_mean(edges: tuple[int, int], document: int) -> tuple[float, float]:
        best, total, taken = 0.0, 0.0, min(edges[1], most)
        for number in range(taken):
            other = targets[edges[0] + spaced(number, taken, edges[1])]
            if other != document:
                cosine = _dot(space, other, own) if is_dense else float(cosines[other])
                best, total = max(best, cosine), total + cosine
        return best, total / max(taken, 1)

    for query in range(len(documents)):
        document, n_touched = documents[query], add_votes(ballots, query, cosines, touched)
        answers, neighbours = edges_of(graph, document, types[query]), all_edges_of(graph, document)
        for sign in (1.0, 0.0):
            _add(space, document, sign, own)
            pool(answers, sign, of_answers)
            pool(neighbours, sign, of_neighbours)
            for place in range(candidates.shape[1] if sign else 0):
                candidate, found = candidates[query, place], out[query, place]
                found.cosine = _dot(space, candidate, own)
                found.answers = _dot(space, candidate, of_answers) if answers[1] else 0.0
                found.neighbours = _dot(space, candidate, of_neighbours)
                askers = edges_of(graph, candidate, inverse(types[query]))
                found.nearest_asker, found.mean_asker = nearest_and_mean(askers, document)
                around = nearest_and_mean(all_edges_of(graph, candidate), document)
                found.nearest_neighbour, found.mean_neighbour = around
        for number in range(n_touched):
            cosines[touched[number]] = 0
