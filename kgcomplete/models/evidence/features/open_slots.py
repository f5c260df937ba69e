"""Whether a candidate seems to lack the blank's role, and plain counts."""

from kgcomplete.data.arrays import Records
from kgcomplete.learn.runtime import to_numpy
from kgcomplete.models.evidence.features.base import Batch, Family, Feature

_LEAST_LOG = -14  # Differences further down are noise.


class OpenSlotRates(Family):
    is_batched = True
    features = (
        Feature("open_rate", "Log of how many facts in this role it should yet gain", gap=True),
        Feature("times_in_role", "How many it has", 1),
        Feature("mentions", "Its slots in any role", 1),
        Feature("known_answers", "Of the whole query", 1),
        Feature("qualifiers", "In the query's statement", 1),
    )

    def fill(self, batch: Batch, out: Records) -> None:
        rates, mentions = self.view.open_roles, self.view.incidence.mentions
        queries, candidates = batch.queries, batch.candidates
        out["open_rate"] = to_numpy(rates.at(candidates, queries.roles)).clip(_LEAST_LOG)
        out["times_in_role"] = rates.had(candidates, queries.roles[:, None])
        out["mentions"] = mentions[candidates + 1] - mentions[candidates]
        out["known_answers"] = batch.n_known[:, None]
        out["qualifiers"] = queries.statements.sizes[queries.rows, None] - 2
