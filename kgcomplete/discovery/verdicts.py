"""Which relations and keys the backtest can vouch for."""

from dataclasses import dataclass

import numpy as np

from kgcomplete.data.arrays import rank_within
from kgcomplete.data.queries import KnownAnswers, Queries
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import KEY, Statements
from kgcomplete.learn.ranking import filtered_ranks
from kgcomplete.learn.split import Withheld, unlinked
from kgcomplete.models.base import Model
from kgcomplete.models.popularity import Popularity

MIN_HIDDEN = 8
_QUERIES = 12_000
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
    mrr: float | None = None
    popularity_mrr: float | None = None
    refusal: str = ""

    @property
    def kind(self) -> str:
        return "qualifier" if self.group % 3 == KEY else "fact"


def untested(snapshot: Snapshot) -> list[Verdict]:
    roles = snapshot.facts.roles
    groups, counts = np.unique(roles[roles % 3 != 1], return_counts=True)
    return [
        Verdict(int(g), int(n), 0, refusal=TOO_THIN) for g, n in zip(groups, counts, strict=True)
    ]


def judge(model: Model, whole: Snapshot, withheld: Withheld) -> list[Verdict]:
    """Ask the model and the popularity baseline for what was hidden, and compare their ranks."""
    visible, vocabulary = withheld.visible, whole.vocabulary
    triples = Statements.build(np.unique(withheld.facts.triples, axis=0))
    hidden = Statements.concat([triples, withheld.qualifiers])
    slots = np.concatenate([np.arange(2 * len(triples)), hidden.offsets[len(triples) + 1 :] - 1])
    roles = hidden.roles[slots]
    groups = np.where(roles % 3 == KEY, roles, roles // 3 * 3)
    counts = np.bincount(roles, minlength=vocabulary.n_roles)

    # Every group gets its turn before a large one gets a second.
    chosen = model.runtime.rng("verdicts").permutation(np.flatnonzero(counts[groups] >= MIN_HIDDEN))
    chosen = chosen[np.argsort(rank_within(groups[chosen]), kind="stable")[:_QUERIES]]
    queries, groups = Queries(hidden, slots[chosen]), groups[chosen]
    known = KnownAnswers(
        Statements.concat([Statements.build(whole.facts.triples), hidden, visible.facts])
    )
    size, progress = vocabulary.n_entities, model.runtime.progress
    ours = 1 / filtered_ranks(model.score, queries, known, size, "Testing relations", progress)
    theirs = 1 / filtered_ranks(Popularity(visible).score, queries, known, size)
    fair = (unlinked(hidden, visible.facts) | (hidden.sizes > 2))[queries.rows]

    verdicts = []
    for blank in untested(whole):
        mine, tested = groups == blank.group, int(counts[blank.group])
        if np.count_nonzero(mine) < MIN_HIDDEN:
            verdicts.append(Verdict(blank.group, blank.examples, tested, refusal=TOO_THIN))
            continue
        gains = (ours - theirs)[mine]
        better = gains.mean() > _STANDARD_ERRORS * gains.std(ddof=1) / np.sqrt(len(gains))
        shown = mine & fair
        mrr, baseline = (float(rr[shown].mean()) if shown.any() else None for rr in (ours, theirs))
        refusal = "" if better else NO_BETTER
        verdicts.append(Verdict(blank.group, blank.examples, tested, mrr, baseline, refusal))
    return verdicts
