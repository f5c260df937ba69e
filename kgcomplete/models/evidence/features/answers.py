"""Item-based collaborative filtering: how a candidate resembles a context entity's known answers.

A link is a neighbour by one edge type. An asker is an entity that has the candidate as an answer.
"""

import math

import numpy as np

from kgcomplete.data.arrays import Floats, Ints, Records
from kgcomplete.learn.compiled import helper, kernel, search, spaced
from kgcomplete.models.evidence.csr import Adjacency, ContextSlots, all_edges_of, edges_of, inverse
from kgcomplete.models.evidence.features.base import MAIN_SLOTS, Batch, Family, Feature

_SAMPLE = 128  # Of answers and of links, so that hubs take no longer.
_COMPARED = 16  # Fewer for cosines, which cost more.


class AnswerSimilarity(Family):
    per_slot = True
    features = (
        Feature("best_answer_link", "Top share of answers among a link's holders", 0.01, gap=True),
        Feature("second_answer_link", "The next highest", 0.01),
        Feature("mean_answer_link", "The mean over the candidate's links", 0.01),
        Feature("common_answer_link", "Top share of the answers that hold one of them", 0.01),
        Feature("rare_answer_links", "Those shares by 1 / sqrt(holders), summed", 0.01, gap=True),
        Feature("nearest_answer", "The highest 1 + cosine with an answer", 10, gap=True),
        Feature("mean_answer_cosine", "The mean", 10),
        Feature("nearest_asker", "The highest of the context entity with an asker", 10, gap=True),
        Feature("mean_asker_cosine", "The mean", 10),
        Feature("answers", "How many the context entity has", 1),
        Feature("askers", "How many the candidate has", 1),
        Feature("context_degree", "The context entity's edges", 1),
        Feature("is_context", "Whether the candidate is the context entity", 1),
        Feature("is_answer", "Whether it is one of that entity's answers", 1),
        Feature("shared_links", "The share of its links that any answer holds", 0.1),
    )

    def fill(self, batch: Batch, out: Records) -> None:
        graph, vectors = self.view.graph, self.view.embeddings.combined_on_cpu
        with self.view.scratch() as scratch:
            _compare(graph, vectors, batch.slots, batch.candidates, scratch.group_counts, out)


@kernel
def _compare(
    graph: Adjacency,
    vectors: Floats,
    slots: ContextSlots,
    candidates: Ints,
    holding: Ints,
    out: Records,
) -> None:
    """`holding` counts, for each link, the sampled answers that hold it."""
    (_, _, edges, targets, inverse_groups), (offsets, entities, types) = graph, slots
    for query in range(len(candidates)):
        for slot in range(offsets[query], min(offsets[query + 1], offsets[query] + MAIN_SLOTS)):
            entity = entities[slot]
            first_answer, n_answers = edges_of(graph, entity, types[slot])
            sampled = min(n_answers, _SAMPLE)
            _count_links(graph, first_answer, n_answers, holding, 1)
            for place in range(candidates.shape[1]):
                candidate, found = candidates[query, place], out[slot, place]
                first, degree = all_edges_of(graph, candidate)
                n_links, best, second = 0, 0.0, 0.0
                for edge in range(first, first + degree * (sampled > 0), 1 + degree // _SAMPLE):
                    link = inverse_groups[edge]
                    times = float(holding[link])
                    n_links += 1
                    if times > 0 and targets[edge] != entity:
                        holders = edges[link + 1] - edges[link]
                        # Scaled up from the sample, and smoothed.
                        share = min(1.0, (1 + (times - 1) * n_answers / sampled) / (holders + 2))
                        best, second = max(best, share), max(second, min(best, share))
                        common = times / (sampled + 1)
                        found.common_answer_link = max(found.common_answer_link, common)
                        found.rare_answer_links += times / (sampled * math.sqrt(holders))
                        found.mean_answer_link += share
                        found.shared_links += 1
                found.best_answer_link, found.second_answer_link = best, second
                found.mean_answer_link /= max(n_links, 1)
                found.shared_links /= max(n_links, 1)
                first_asker, n_askers = edges_of(graph, candidate, inverse(types[slot]))
                cosines = _cosines(vectors, candidate, targets, first_answer, n_answers)
                found.nearest_answer, found.mean_answer_cosine = cosines
                cosines = _cosines(vectors, entity, targets, first_asker, n_askers)
                found.nearest_asker, found.mean_asker_cosine = cosines
                found.answers, found.askers = n_answers, n_askers
                found.context_degree = all_edges_of(graph, entity)[1]
                found.is_context = candidate == entity
                found.is_answer = search(targets, first_answer, n_answers, candidate) >= 0
            _count_links(graph, first_answer, n_answers, holding, -1)


@helper
def _count_links(graph: Adjacency, first: int, count: int, holding: Ints, step: int) -> None:
    """Add `step` to each link of the targets of some edges."""
    (_, _, _, targets, inverse_groups), taken = graph, min(count, _SAMPLE)
    for number in range(taken):
        start, degree = all_edges_of(graph, targets[first + spaced(number, taken, count)])
        for edge in range(start, start + degree, 1 + degree // _SAMPLE):
            holding[inverse_groups[edge]] += step


@helper
def _cosines(
    vectors: Floats, entity: int, targets: Ints, first: int, count: int
) -> tuple[float, float]:
    """The highest and the mean of 1 + cosine between an entity and the targets of some edges."""
    best, total, taken = 0.0, 0.0, min(count, _COMPARED)
    for number in range(taken):
        other, cosine = targets[first + spaced(number, taken, count)], np.float32(0)
        for axis in range(vectors.shape[1]):
            cosine += vectors[entity, axis] * vectors[other, axis]
        best, total = max(best, 1 + float(cosine)), total + 1 + float(cosine)
    return best, total / max(taken, 1)
