"""Step 2 of the default model: shortlist each query's candidates and compute their features."""

import math
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from kgcomplete.data.arrays import Ints, Mask, offsets_of
from kgcomplete.data.queries import KnownAnswers, Queries
from kgcomplete.learn.distributed import Arrays
from kgcomplete.learn.runtime import in_threads, to_numpy
from kgcomplete.models.base import UNSEEN
from kgcomplete.models.evidence.csr import ContextSlots
from kgcomplete.models.evidence.features.base import Batch
from kgcomplete.models.evidence.features.registry import QUERIES_A_JOB, FeatureExtractor
from kgcomplete.models.evidence.retrieval import Retrieval
from kgcomplete.models.evidence.rules import NOMINATED, nominate
from kgcomplete.models.evidence.view import GraphView
from kgcomplete.progress import chunks

RETRIEVED = 48  # Candidates by embeddings, beside those by rules. More would buy recall with time.
QUERIES_AT_ONCE = 512  # Their features take about 20 MB.


@dataclass(frozen=True)
class Shortlist:
    """Each query's candidates, whether each is a real one or padding, and their features."""

    candidates: Ints
    real: Mask
    features: Tensor


class Gatherer:
    def __init__(self, view: GraphView, timed: bool = False) -> None:
        self.view, self.features = view, FeatureExtractor(view, timed)
        labels = view.snapshot.vocabulary.label_set_of
        self.retrieval = Retrieval(view.retriever, view.open_roles.counts, labels)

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
        best = self.retrieval.best(vectors, queries.roles, (owners, known), RETRIEVED + NOMINATED)
        scores, candidates = map(to_numpy, best)
        real, n_known = scores > -np.inf, np.bincount(owners, minlength=len(queries))
        batch = Batch(queries, ContextSlots.of(queries), candidates, scores.clip(UNSEEN), n_known)

        def job(rows: slice) -> None:
            own = slice(*owners.searchsorted([rows.start, rows.stop]))
            self._nominate(batch.part(rows), real[rows], known[own])

        if candidates.shape[1] < self.view.snapshot.vocabulary.n_entities:
            in_threads(job, chunks(len(queries), QUERIES_A_JOB))
        if with_answers:
            there = candidates == queries.answers[:, None]
            at = np.arange(len(queries)), np.where(there.any(1), there.argmax(1), -1)
            candidates[at], real[at] = queries.answers, True
        return candidates, real, self.features(batch)

    def _nominate(self, batch: Batch, real: Mask, known: Ints) -> None:
        """Put the rules' favourites in place of the last retrieved candidates."""
        view, candidates, rows = self.view, batch.candidates, np.arange(len(real))
        owners = np.concatenate([np.repeat(rows, batch.n_known), np.repeat(rows, RETRIEVED)])
        barred = np.append(known, candidates[:, :RETRIEVED])[np.argsort(owners, kind="stable")]
        with view.scratch() as scratch:
            taken = barred, offsets_of(np.bincount(owners))
            nominees = nominate(view.graph, batch.slots, view.rule_table, taken, scratch)
        spare = candidates[:, RETRIEVED:]
        repeated = (spare[:, :, None] == nominees[:, None, :]).any(-1)
        usable = np.hstack([nominees >= 0, ~repeated & real[:, RETRIEVED:]])
        padding = np.hstack([nominees < 0, repeated])
        order = np.argsort(2 * padding + ~usable, axis=1, kind="stable")[:, :NOMINATED]
        candidates[:, RETRIEVED:] = np.take_along_axis(np.hstack([nominees, spare]), order, 1)
        real[:, RETRIEVED:] = np.take_along_axis(usable, order, 1)
