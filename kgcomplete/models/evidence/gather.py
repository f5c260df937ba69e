"""Step 2 of the default model: shortlist each query's candidates and compute their features."""

import math
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from kgcomplete.data.arrays import Ints, Mask, offsets_of
from kgcomplete.data.queries import KnownAnswers, Queries
from kgcomplete.learn.compiled import kernel
from kgcomplete.learn.distributed import Arrays
from kgcomplete.learn.runtime import in_threads, to_numpy
from kgcomplete.models.base import UNSEEN
from kgcomplete.models.evidence.csr import ContextSlots
from kgcomplete.models.evidence.features.base import Batch
from kgcomplete.models.evidence.features.registry import QUERIES_A_JOB, FeatureExtractor
from kgcomplete.models.evidence.retrieval import Retrieval
from kgcomplete.models.evidence.rules import NOMINATED, nominate
from kgcomplete.models.evidence.text.hints import Hinter, Hints, Known
from kgcomplete.models.evidence.text.tally import Ranked
from kgcomplete.models.evidence.traits import Trait
from kgcomplete.models.evidence.view import GraphView
from kgcomplete.progress import chunks

RETRIEVED = 48  # Candidates by embeddings, beside those by rules. More would buy recall with time.
_BESIDE_WORDS, _FOR_VECTORS = 28, 32  # How many of those are sure of a place; further places.
_PACES = {"retriever": 0.5, "rules": 1, "match": 1, "words": 0.5, "word_vote": 0.5}
_PACES |= {"statement_match": 1, "statement_vote": 1}
_PACES |= {"vector_answer": 1.5, "vector_vote": 0.5, "vector_voters": 0.3}
"""The sources take turns at the other places, and this is each one's share of the turns."""
QUERIES_AT_ONCE = 512  # Their features take about 20 MB.


@dataclass(frozen=True)
class Shortlist:
    """Each query's candidates, whether each is a real one or padding, and their features."""

    candidates: Ints
    real: Mask
    features: Tensor


class Gatherer:
    def __init__(self, view: GraphView, traits: frozenset[Trait]) -> None:
        self.view, self.features = view, FeatureExtractor(view, traits)
        self.hinter, labels = Hinter(view, traits), view.snapshot.vocabulary.label_set_of
        table, played = view.retriever.entities.weights, view.open_roles.counts
        self.retrieval = Retrieval(table, view.runtime, played, labels)
        self._size = RETRIEVED + NOMINATED + _FOR_VECTORS * (Trait.VECTORS in traits)
        self._sure = _BESIDE_WORDS if Trait.WORDS in traits else RETRIEVED

    def shortlist(
        self, queries: Queries, barred: KnownAnswers, with_answers: bool = False
    ) -> Shortlist:
        """Known answers are left out: they are not missing, and would crowd out those that are.

        `with_answers` adds whatever now fills each blank, if it did not make the list.
        """
        runtime = self.view.runtime
        results = runtime.workers.map(
            lambda share: self._gather(queries[share], barred, with_answers),
            list(chunks(len(queries), math.ceil(len(queries) / runtime.workers.size))),
            queries.statements.entities[queries.context[1]],
        )
        joined = map(np.concatenate, zip(*results, strict=True))
        candidates, real, features = joined if len(results) > 1 else results[0]
        return Shortlist(candidates, real, runtime.tensor(features))

    def _gather(self, queries: Queries, barred: KnownAnswers, with_answers: bool) -> Arrays:
        vectors, (owners, known) = self.view.retriever.vectors(queries), barred.of(queries)
        best = self.retrieval.best(vectors, queries.roles, (owners, known), self._size)
        scores, candidates = map(to_numpy, best)
        real, n_known = scores > -np.inf, np.bincount(owners, minlength=len(queries))
        slots = ContextSlots.of(queries)
        hints = self.hinter.by_vectors(queries, slots, (owners, known))
        batch = Batch(queries, slots, candidates, scores.clip(UNSEEN), n_known, hints)

        def job(rows: slice) -> Hints:
            own, part = slice(*owners.searchsorted([rows.start, rows.stop])), batch.part(rows)
            pairs = owners[own] - rows.start, known[own]
            found = {**part.hints, **self.hinter.by_text(part.queries, part.slots, pairs)}
            if candidates.shape[1] < self.view.snapshot.vocabulary.n_entities:
                self._nominate(part._replace(hints=found), real[rows], pairs)
            return found

        parts = in_threads(job, chunks(len(queries), 2 * QUERIES_A_JOB))
        hints = {source: Ranked.concat([each[source] for each in parts]) for source in parts[0]}
        batch = batch._replace(hints=hints)
        if with_answers:
            there = candidates == queries.answers[:, None]
            at = np.arange(len(queries)), np.where(there.any(1), there.argmax(1), -1)
            candidates[at], real[at] = queries.answers, True
        return candidates, real, self.features(batch)

    def _nominate(self, batch: Batch, real: Mask, known: Known) -> None:
        """Put the favourites of rules and texts in place of the last retrieved candidates."""
        view, candidates, sure = self.view, batch.candidates, self._sure
        owners = np.concatenate([known[0], np.repeat(np.arange(len(real)), sure)])
        barred = np.append(known[1], candidates[:, :sure])[np.argsort(owners, kind="stable")]
        taken = barred, offsets_of(np.bincount(owners))
        lists = {source: ranked.entities for source, ranked in batch.hints.items()}
        lists["retriever"] = np.where(real, candidates, -1)[:, sure:]
        with view.scratch() as scratch:
            lists["rules"] = nominate(view.graph, batch.slots, view.rule_table, taken, scratch)
            paces = {source: pace for source, pace in _PACES.items() if source in lists}
            turns = {x: np.arange(1, lists[x].shape[1] + 1) / pace for x, pace in paces.items()}
            turns["retriever"] += NOMINATED * (sure == RETRIEVED)  # It has had all its turns.
            order = np.argsort(np.concatenate([*turns.values()]), kind="stable")
            waiting = np.hstack([lists[source] for source in paces])[:, order].copy()
            _admit(waiting, taken, sure, candidates, real, scratch.places)


@kernel
def _admit(
    waiting: Ints, taken: tuple[Ints, Ints], first: int, listed: Ints, real: Mask, marks: Ints
) -> None:
    """Fill the places from `first` on with the first of `waiting` that are not taken.

    Should they run out, the padding that the retriever left stays.
    """
    barred, offsets = taken
    for query in range(len(listed)):
        place = first
        for at in range(offsets[query], offsets[query + 1]):
            marks[barred[at]] = 0
        for entity in waiting[query]:
            if entity >= 0 and marks[entity] < 0 and place < listed.shape[1]:
                listed[query, place], real[query, place], marks[entity] = entity, True, 0
                place += 1
        for at in range(first, place):
            marks[listed[query, at]] = -1
        for at in range(offsets[query], offsets[query + 1]):
            marks[barred[at]] = -1
