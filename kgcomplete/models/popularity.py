"""The baseline: answer every blank with whatever fills that role most often."""

import numpy as np

from kgcomplete.data.arrays import Floats, find, runs
from kgcomplete.data.queries import KnownAnswers, Queries
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.learn.open_slots import role_counts
from kgcomplete.learn.ranking import mean_rank


class Popularity:
    def __init__(self, snapshot: Snapshot) -> None:
        self.counts = role_counts(snapshot.vocabulary, snapshot.facts).T.tocsr()

    def ranks(self, queries: Queries, known: KnownAnswers) -> Floats:
        """Filtered ranks, from each role's counts in place of a score for every entity."""
        ranks, size = np.empty(len(queries)), self.counts.shape[1]
        for role, rows in runs(queries.roles):
            own, asked = self.counts[[role]].sorted_indices(), queries[rows]
            owners, others = known.others(asked)
            counts = np.append(own.data, 0)
            true, theirs = (counts[find(own.indices, each)] for each in (asked.answers, others))
            ordered = np.sort(own.data)
            above = len(ordered) - ordered.searchsorted(true, "right")
            level = np.where(true > 0, len(ordered) - ordered.searchsorted(true), size) - 1
            ranks[rows] = mean_rank(
                above - np.bincount(owners, theirs > true[owners], len(rows)),
                level - np.bincount(owners, theirs >= true[owners], len(rows)),
            )
        return ranks
