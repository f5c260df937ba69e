"""The families of features. A new one takes a file in this package and a line in `FAMILIES`."""

from pkgutil import resolve_name

import numpy as np

from kgcomplete.data.arrays import Floats
from kgcomplete.learn.runtime import in_threads
from kgcomplete.models.evidence.features.base import Batch, Family
from kgcomplete.models.evidence.traits import Trait
from kgcomplete.models.evidence.view import GraphView
from kgcomplete.progress import chunks

FAMILIES: list[type[Family]] = [
    resolve_name(f"{__package__}.{family}")
    for family in (
        "scores:EmbeddingScores",
        "open_slots:OpenSlotRates",
        "paths:PathRules",
        "lookalikes:Lookalikes",
        "answers:AnswerSimilarity",
        "overlap:QualifierOverlap",
        "timing:NearInTime",
        "matches:MatchingValues",
        "matches:StatementMatches",
        "resemblance:SimilarWords",
        "resemblance:StatementWords",
        "resemblance:SimilarVectors",
        "resemblance:PredictedVectors",
    )
]
QUERIES_A_JOB = 32  # Few, so that threads finish together and their arrays stay in the cache.


def _families(traits: frozenset[Trait]) -> list[type[Family]]:
    return [family for family in FAMILIES if family.needs <= traits]


def feature_names(traits: frozenset[Trait]) -> list[str]:
    """The ranker's inputs, in order, for a graph with these traits."""
    return [
        family.features[at].name + suffix
        for family in _families(traits)
        for suffix, chosen in family.forms(Trait.QUALIFIERS in traits).items()
        for at in chosen
    ]


class FeatureExtractor:
    def __init__(self, view: GraphView, traits: frozenset[Trait]) -> None:
        self.names = feature_names(traits)
        self._families = [family(view) for family in _families(traits)]

    def __call__(self, batch: Batch) -> Floats:
        """By query, place in the shortlist and name."""
        out = np.empty((*batch.candidates.shape, len(self.names)), np.float32)
        ready = {each: each.columns(batch) for each in self._families if each.is_batched}

        def job(rows: slice) -> None:
            part = batch.part(rows)
            columns = [ready[f][rows] if f in ready else f.columns(part) for f in self._families]
            out[rows] = np.hstack(columns).transpose(0, 2, 1)

        in_threads(job, chunks(len(out), QUERIES_A_JOB))
        return out
