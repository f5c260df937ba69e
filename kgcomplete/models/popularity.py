"""The baseline: answer every blank with whatever fills that role most often."""

import torch
from torch import Tensor

from kgcomplete.data.queries import Queries
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.learn.open_slots import role_counts


class Popularity:
    def __init__(self, snapshot: Snapshot) -> None:
        self.counts = role_counts(snapshot.vocabulary, snapshot.facts).T.tocsr()

    def score(self, queries: Queries) -> Tensor:
        return torch.from_numpy(self.counts[queries.roles].toarray())
