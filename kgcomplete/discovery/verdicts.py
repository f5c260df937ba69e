"""Which relations and keys the backtest can vouch for."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from kgcomplete.data.arrays import rank_within
from kgcomplete.data.queries import KnownAnswers, Queries
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import KEY, TAIL, Statements
from kgcomplete.discovery.candidates import taken_answers
from kgcomplete.learn.ranking import filtered_ranks
from kgcomplete.learn.split import Withheld, unlinked
from kgcomplete.models.base import Model
from kgcomplete.models.popularity import Popularity

MIN_HIDDEN = 8
_QUERIES = 6000
_PROPOSED = 80
_STANDARD_ERRORS = 2.0

TOO_THIN = "too few examples to test"
NO_BETTER = "no better than popularity"
TOO_FEW_HITS = "too few hidden examples found to fit a confidence"


@dataclass(frozen=True)
class Verdict:
    """
    Attributes:
        group: The relation's head role, or the key's role.
        hidden: How many of its facts or qualifiers the backtest hid.
        mrr, popularity_mrr: On hidden examples that no visible twin gives away, if there are any.
        refusal: Why it gets no suggestions; empty if it does.
    """

    group: int
    examples: int
    hidden: int
    mrr: float | None
    popularity_mrr: float | None
    refusal: str

    @property
    def kind(self) -> str:
        return "qualifier" if self.group % 3 == KEY else "fact"


def judge(model: Model, whole: Snapshot, withheld: Withheld) -> list[Verdict]:
    """Ask the model and the popularity baseline for what was hidden, and compare their ranks."""
    visible, vocabulary = withheld.visible, whole.vocabulary
    triples = Statements.build(np.unique(withheld.facts.triples, axis=0))
    hidden = Statements.concat([triples, withheld.qualifiers])
    slots = np.concatenate([np.arange(2 * len(triples)), hidden.offsets[len(triples) + 1 :] - 1])
    roles = hidden.roles[slots]
    groups = np.where(roles % 3 == KEY, roles, roles // 3 * 3)
    counts = np.bincount(roles, minlength=vocabulary.n_roles)

    queries, size = Queries(hidden, slots), vocabulary.n_entities
    known = taken_answers(Statements.concat([hidden, visible.facts]))
    scorers = partial(_proposed, model, taken_answers(visible.facts)), Popularity(visible).score

    # Every group gets its turn before a large one gets a second. Then only the doubtful go on.
    waiting = model.runtime.rng("verdicts").permutation(
        np.flatnonzero(counts[groups] >= MIN_HIDDEN)
    )
    waiting = waiting[np.argsort(rank_within(groups[waiting]), kind="stable")]
    found = np.full((2, len(slots)), np.nan)
    better: set[int] = set()
    for _ in range(2):
        now, waiting = np.split(waiting, [_QUERIES])
        found[:, now] = [
            1
            / filtered_ranks(
                score, queries[now], known, size, "Testing relations", model.runtime.progress
            )
            for score in scorers
        ]
        for group in np.unique(groups[now]):
            gains = np.subtract(*found[:, (groups == group) & ~np.isnan(found[0])])
            if len(gains) >= MIN_HIDDEN and gains.mean() > _STANDARD_ERRORS * gains.std(
                ddof=1
            ) / np.sqrt(len(gains)):
                better.add(group)
        waiting = waiting[~np.isin(groups[waiting], list(better))]

    fair = (unlinked(hidden, visible.facts) | (hidden.sizes > 2))[queries.rows] & ~np.isnan(
        found[0]
    )
    examples, verdicts = np.bincount(whole.facts.roles), []
    for group in np.flatnonzero((examples > 0) & (np.arange(len(examples)) % 3 != TAIL)).tolist():
        shown = found[:, fair & (groups == group)]
        mrr, baseline = shown.mean(1).tolist() if shown.size else (None, None)
        refusal = "" if group in better else TOO_THIN if counts[group] < MIN_HIDDEN else NO_BETTER
        verdicts.append(
            Verdict(group, int(examples[group]), int(counts[group]), mrr, baseline, refusal)
        )
    return verdicts


def _proposed(model: Model, taken: KnownAnswers, queries: Queries) -> Tensor:
    """Scores for the answers that the model would propose. All others tie for last."""
    best = model.propose(queries, _PROPOSED, taken)
    scores = np.full((len(queries), model.snapshot.vocabulary.n_entities), -np.inf, np.float32)
    np.put_along_axis(scores, best.entities, best.log_chances, 1)
    return torch.from_numpy(scores)
