"""Dot products of a query's vectors with a candidate's embeddings, learned and derived."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from kgcomplete.data.arrays import Records
from kgcomplete.learn.network import rows_of
from kgcomplete.learn.runtime import to_numpy
from kgcomplete.models.evidence.features.base import Batch, Family, Feature

_LEAST_LOG = -15  # Differences further down are noise.
_ROUNDING = 1e-4  # A candidate is not outranked by its own score, summed in another order.


class EmbeddingScores(Family):
    is_batched = True
    features = (
        Feature("log_probability", "The retriever's softmax, over its best candidates"),
        Feature("rank", "How many of those score higher", 1),
        Feature("score", "The retriever's"),
        Feature("inverse_score", "The same for the context, given the candidate", gap=True),
        Feature("context_score", "The score with aggregated context entities", gap=True),
        Feature("aggregated_score", "The score of the aggregated candidate", gap=True),
        Feature("aggregated_inverse_score", "Its inverse score", gap=True),
        Feature("aggregated_context_score", "Its context score", gap=True),
        Feature("aggregated_to_combined", "Its cosine with the context's combined embeddings"),
        Feature("aggregated_to_smoothed", "Its cosine with their smoothed ones"),
        Feature("smoothed_to_combined", "The first of those for the smoothed candidate"),
        Feature("smoothed_to_smoothed", "The second"),
        Feature("smoothed_to_query", "Its cosine with the query's vector"),
    )

    def fill(self, batch: Batch, out: Records) -> None:
        retriever, tables, queries = self.view.retriever, self.view.embeddings, batch.queries
        tensor, query = self.view.runtime.tensor, retriever.vectors(queries)
        owners, context = tensor(queries.context[0]), tensor(batch.slots.entities)
        combined, smoothed = (
            normalize(torch.zeros_like(query).index_add_(0, owners, rows_of(table, context)))
            for table in (tables.combined, tables.smoothed)
        )

        def multiply(table: Tensor, prefix: str, **vectors: Tensor) -> None:
            rows = rows_of(table, tensor(batch.candidates))
            products = to_numpy(torch.stack(list(vectors.values()), 1) @ rows.mT)
            for at, name in enumerate(vectors):
                out[prefix + name] = products[:, at]

        scores = {
            "score": query,
            "inverse_score": retriever.vectors(queries, backwards=True),
            "context_score": retriever.vectors(queries, table=tables.aggregated),
        }
        cosines = {"to_combined": combined, "to_smoothed": smoothed}
        multiply(retriever.entities.weights, "", **scores)
        multiply(tables.aggregated, "aggregated_", **scores, **cosines)
        multiply(tables.smoothed, "smoothed_", **cosines, to_query=normalize(query))
        score, best = torch.from_numpy(out["score"].copy()), torch.from_numpy(batch.top_scores)
        out["log_probability"] = to_numpy(score - best.logsumexp(1, True)).clip(_LEAST_LOG)
        out["rank"] = to_numpy(torch.searchsorted(-best, -_ROUNDING - score))
