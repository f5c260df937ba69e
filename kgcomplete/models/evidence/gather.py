"""Step 2 of the default model: shortlist each query's candidates and describe the evidence."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from kgcomplete.data.arrays import Floats, Ints, Mask, offsets_of
from kgcomplete.data.queries import KnownAnswers, Queries
from kgcomplete.data.vocabulary import Vocabulary
from kgcomplete.learn.compiled import kernel
from kgcomplete.learn.open_slots import entity_bags
from kgcomplete.learn.rates import RateNet
from kgcomplete.learn.runtime import in_threads, to_numpy
from kgcomplete.models.evidence import lookalikes, overlap, paths
from kgcomplete.models.evidence.adjacency import EdgeIndex, Probes
from kgcomplete.models.evidence.geometry import Geometry
from kgcomplete.models.evidence.retrieval import Retrieval
from kgcomplete.models.evidence.retriever import Retriever
from kgcomplete.models.evidence.rules import Rules
from kgcomplete.progress import chunks

RETRIEVED = 48
NOMINATED = 32
QUERIES_AT_ONCE = 512
_PART = 32
_UNITS = np.array([*paths.UNITS, *lookalikes.CONTEXT_UNITS, *lookalikes.ANSWER_UNITS], np.float32)
"""A feature is log(1 + value / unit). Small units suit chances, which span orders of magnitude."""
_CONTESTED = [0, 3, 5, 6, 7, 10, 13, 15, 16, 18, 22, 26, 27, 29]
"""The features that are also given as their distance from the query's best candidate."""


def feature_count(qualified: bool) -> int:
    pooled = len(_UNITS) + len(_CONTESTED)
    return 24 + pooled + (pooled + overlap.FEATURES) * qualified


@dataclass(frozen=True)
class Shortlist:
    """Each query's candidates, whether each is a real one or padding, and their features."""

    candidates: Ints
    real: Mask
    features: Tensor
    """The first is the log of the retriever's chance."""


class _Scratch:
    """Lends arrays with a cell for each entity or group. Kernels leave them as they found them."""

    def __init__(self, n_entities: int, n_groups: int) -> None:
        self._sizes, self._free = (n_entities, n_groups), list[dict[str, np.ndarray]]()

    @contextmanager
    def lent(self) -> Iterator[dict[str, np.ndarray]]:
        n_entities, n_groups = self._sizes
        try:
            arrays = self._free.pop()
        except IndexError:
            arrays = {
                "places": np.full(n_entities, -1, np.int16),
                "shared": np.zeros(n_entities, np.int64),
                "totals": np.zeros(n_entities, np.float32),
                "touched": np.empty(n_entities + lookalikes.TRAITS, np.int32),
                "held": np.zeros(n_groups, np.uint8),
            }
        yield arrays
        self._free.append(arrays)


class Gatherer:
    """Gathers evidence from the visible facts of an edge index."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        index: EdgeIndex,
        retriever: Retriever,
        rules: Rules,
        open_roles: RateNet,
        visible: Mask,
    ) -> None:
        self.vocabulary, self.index, self.n_entities = vocabulary, index, vocabulary.n_entities
        self.open_roles = open_roles.read(entity_bags(vocabulary, index.facts.take(visible)))
        self.graph, self.incidence = index.adjacency(visible), index.incidence(visible)
        self.retriever, self.rules = retriever, rules
        self.geometry = Geometry(retriever, self.graph)
        self.retrieval = Retrieval(
            retriever.entities, self.open_roles.counts, vocabulary.label_set_of
        )
        self._scratch = _Scratch(self.n_entities, len(self.graph.types))
        self._rulebook = rules.table, rules.strengths
        self._degrees = np.log1p(np.diff(self.incidence.mentions)).astype(np.float32)
        self._qualified = retriever.knows_qualifiers

    def shortlist(
        self, queries: Queries, barred: KnownAnswers, with_answers: bool = False
    ) -> Shortlist:
        """Known answers are left out: they are not missing, and would crowd out those that are.

        `with_answers` adds whatever now fills each blank, if it did not make the list.
        """
        tensor, workers = self.retriever.runtime.tensor, self.retriever.runtime.workers
        workers.require_same(queries.statements.entities[queries.context[1]])
        vectors = self.retriever.vectors(queries)
        owners, known = barred.of(queries)
        bounds = offsets_of(np.bincount(owners, minlength=len(queries)))
        count = RETRIEVED + NOMINATED
        values, retrieved = self.retrieval.best(vectors, queries.roles, (owners, known), count)
        candidates, real = to_numpy(retrieved), to_numpy(values > -torch.inf)
        probes, parts = Probes.of(queries), list(chunks(len(queries), _PART))[workers.own]

        def nominate(part: slice) -> None:
            own = bounds[part.start : part.stop + 1]
            self._nominate(probes.part(part), candidates[part], real[part], known, own)

        in_threads(nominate, parts)
        is_own = (np.arange(len(queries)) // _PART % workers.size == workers.rank)[:, None]
        candidates, real = (
            workers.merged(each * is_own, highest=True) for each in (candidates, real)
        )
        if with_answers:
            there = candidates == queries.answers[:, None]
            at = np.arange(len(queries)), np.where(there.any(1), there.argmax(1), -1)
            candidates[at], real[at] = queries.answers, True
        closeness = self.geometry.closeness(probes, candidates)
        width = (len(_UNITS) + len(_CONTESTED)) * (1 + self._qualified)
        evidence = np.zeros(
            (*candidates.shape, width + overlap.FEATURES * self._qualified), np.float32
        )

        def gather(part: slice) -> None:
            close = closeness[probes.offsets[part.start] : probes.offsets[part.stop]]
            self._from_graph(probes.part(part), candidates[part], close, evidence[part])

        in_threads(gather, parts)
        workers.merged(evidence)
        geometry = self.geometry.features(queries, vectors, tensor(candidates))
        score, values = geometry[..., 0], values.clamp(min=-1e4)
        open_rate = self.open_roles.at(candidates, queries.roles)
        sizes = np.diff(bounds), queries.statements.sizes[queries.rows] - 2
        columns = [
            (score - values.logsumexp(1, keepdim=True)).clamp(min=-15),
            torch.searchsorted(-values, -1e-4 - score).log1p(),
            open_rate.clamp(min=-14),
            (open_rate - open_rate.amax(1, keepdim=True)).clamp(min=-14),
            tensor(self.open_roles.had(candidates, queries.roles[:, None])).log1p(),
            tensor(self._degrees[candidates]),
            *(tensor(size).log1p()[:, None].expand_as(score) for size in sizes),
        ]
        behind = geometry[..., 1:6] - geometry[..., 1:6].amax(1, keepdim=True)
        features = [torch.stack(columns, -1), geometry, behind, tensor(evidence)]
        return Shortlist(candidates, real, torch.cat(features, -1))

    def _nominate(
        self, probes: Probes, candidates: Ints, real: Mask, known: Ints, bounds: Ints
    ) -> None:
        """Put the rules' favourites in place of the last retrieved candidates."""
        if candidates.shape[1] == self.n_entities:
            return
        rows = np.arange(len(candidates))
        owners = np.concatenate([np.repeat(rows, np.diff(bounds)), np.repeat(rows, RETRIEVED)])
        barred = np.concatenate([known[bounds[0] : bounds[-1]], candidates[:, :RETRIEVED].ravel()])
        nominees = np.full((len(candidates), NOMINATED), -1)
        with self._scratch.lent() as scratch:
            paths.nominate(
                *(self.graph, probes, paths.Trail.blank(), *self._rulebook),
                barred[np.argsort(owners, kind="stable")],
                offsets_of(np.bincount(owners)),
                *(scratch["totals"], scratch["touched"], nominees),
            )
        spare = candidates[:, RETRIEVED:]
        repeated = (spare[:, :, None] == nominees[:, None, :]).any(-1)
        usable = np.hstack([nominees >= 0, ~repeated & real[:, RETRIEVED:]])
        padding = np.hstack([nominees < 0, repeated])
        order = np.argsort(2 * padding + ~usable, axis=1, kind="stable")[:, :NOMINATED]
        candidates[:, RETRIEVED:] = np.take_along_axis(np.hstack([nominees, spare]), order, 1)
        real[:, RETRIEVED:] = np.take_along_axis(usable, order, 1)

    def _from_graph(self, probes: Probes, candidates: Ints, closeness: Floats, out: Floats) -> None:
        graph, (count, size) = self.graph, candidates.shape
        by_path, by_context, by_answer = (
            np.zeros((len(probes.entities), size, len(units)), np.float32)
            for units in (paths.UNITS, lookalikes.CONTEXT_UNITS, lookalikes.ANSWER_UNITS)
        )
        together = np.zeros((count, size, overlap.FEATURES), np.float32)
        with self._scratch.lent() as scratch:
            places = scratch["places"]
            paths.path_features(
                *(graph, probes, paths.Trail.blank(), *self._rulebook),
                *(candidates, places, np.zeros(size, np.int64), by_path),
            )
            lookalikes.context_features(
                *(graph, probes, candidates, places),
                *(scratch["shared"], scratch["totals"], scratch["touched"]),
                *(np.empty((size + 2, lookalikes.TRAITS), np.float32), by_context),
            )
            lookalikes.answer_features(graph, probes, candidates, scratch["held"], by_answer)
            if self._qualified and len(probes.entities) > count:
                seen = np.zeros(len(self.incidence.offsets), np.uint8)
                overlap.overlap_features(self.incidence, probes, candidates, places, seen, together)
        by_answer[..., lookalikes.CLOSENESS] = closeness
        each = np.log(np.concatenate([by_path, by_context, by_answer], -1) / _UNITS + 1)
        highest, mean, lowest = np.zeros((3, count, size, len(_UNITS)), np.float32)
        _pool(each, probes.offsets, highest, mean, lowest)
        contested = highest[..., _CONTESTED]
        features = [highest, contested - contested.max(1, keepdims=True)]
        if self._qualified:
            features += [mean - highest, lowest[..., _CONTESTED] - contested, np.log(together + 1)]
        np.concatenate(features, -1, out=out)


@kernel
def _pool(each: Floats, offsets: Ints, highest: Floats, mean: Floats, lowest: Floats) -> None:
    """Each feature's highest over a query's context slots; its mean and lowest over the first."""
    for query in range(len(highest)):
        first, contexts = offsets[query], offsets[query + 1] - offsets[query]
        share = np.float32(1 / min(contexts, lookalikes.CONTEXTS))
        for context in range(contexts):
            for place in range(each.shape[1]):
                for column in range(each.shape[2]):
                    value = each[first + context, place, column]
                    highest[query, place, column] = max(highest[query, place, column], value)
                    if context < lookalikes.CONTEXTS:
                        mean[query, place, column] += value * share
                        if context == 0 or value < lowest[query, place, column]:
                            lowest[query, place, column] = value
