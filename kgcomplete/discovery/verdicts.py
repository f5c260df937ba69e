"""Which relations and keys the backtest can vouch for."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from kgcomplete.data.arrays import Floats, Ints, Mask, rank_within
from kgcomplete.data.queries import KnownAnswers, Queries, taken_answers
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import KEY, Statements
from kgcomplete.discovery.candidates import groups_of
from kgcomplete.learn.ranking import filtered_ranks
from kgcomplete.learn.split import Withheld, unlinked
from kgcomplete.models.base import Model
from kgcomplete.models.popularity import Popularity

MIN_HIDDEN = 8
_TASK = "Testing relations"
_QUERIES = 6000
_PROPOSED = 80
_STANDARD_ERRORS = 2.0

TOO_THIN = "too few examples to test"
NO_BETTER = "no better than popularity"
SELDOM = "part of an identity and seldom missing"
CLOSED = "set not to be completed"
IGNORED = "because this model ignores qualifiers"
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


def judge(model: Model, whole: Snapshot, withheld: Withheld, closed: Ints) -> list[Verdict]:
    """Ask the model and the popularity baseline for what was hidden, and compare their ranks.

    The `closed` groups are not to be completed.
    """
    facts = whole.identity.of(withheld.facts)
    facts = facts.take(np.sort(np.unique(facts.content_keys(), return_index=True)[1]))
    hidden = Statements.concat([facts, withheld.qualifiers])
    slots = np.concatenate([np.flatnonzero(~facts.is_qualifier), hidden.lasts[len(facts) :]])
    queries, size = Queries(hidden, slots), whole.vocabulary.n_roles
    groups, counts = groups_of(queries.roles), np.bincount(queries.roles, minlength=size)
    ignored = (np.arange(size) % 3 == KEY) & (not model.reads_qualifiers)
    wanted = ((counts >= MIN_HIDDEN) & ~ignored)[groups] & ~np.isin(groups, closed)
    found, better = compare(model, queries, groups, wanted)

    fair = unlinked(hidden, withheld.visible)[queries.rows] | (queries.roles % 3 == KEY)
    examples, verdicts = np.bincount(whole.facts.roles, minlength=size).tolist(), []
    stated = whole.facts.take(~whole.is_given)
    identifying = 3 * whole.identity.pairs[:, 1] + KEY
    for group in np.unique(groups_of(stated.roles)).tolist():
        shown = found[:, fair & (groups == group) & ~np.isnan(found[0])]
        mrr, baseline = shown.mean(1).tolist() if shown.size else (None, None)
        refusal = "" if group in better else TOO_THIN if counts[group] < MIN_HIDDEN else NO_BETTER
        refusal = SELDOM if refusal == TOO_THIN and group in identifying else refusal
        refusal = CLOSED if group in closed else IGNORED if ignored[group] else refusal
        verdicts.append(Verdict(group, examples[group], int(counts[group]), mrr, baseline, refusal))
    return verdicts


def compare(model: Model, queries: Queries, groups: Ints, wanted: Mask) -> tuple[Floats, set[int]]:
    """The model's and popularity's reciprocal ranks, NaN if not asked, and the groups it wins.

    Every group gets its turn before a large one gets a second. Then only the doubtful go on.
    """
    visible, runtime = model.snapshot, model.runtime
    known = taken_answers(Statements.concat([queries.statements, visible.facts]), visible.identity)
    ours, size = (
        partial(_proposed, model, taken_answers(visible.facts, visible.identity)),
        visible.vocabulary.n_entities,
    )
    waiting = runtime.rng("verdicts").permutation(np.flatnonzero(wanted))
    waiting = waiting[np.argsort(rank_within(groups[waiting]), kind="stable")]
    found, theirs = np.full((2, len(queries)), np.nan), Popularity(visible).score
    better: set[int] = set()
    for _ in range(2):
        now, waiting = np.split(waiting, [_QUERIES])
        found[0, now] = 1 / filtered_ranks(ours, queries[now], known, size, _TASK, runtime.progress)
        found[1, now] = 1 / filtered_ranks(theirs, queries[now], known, size)
        gains = found[0] - found[1]
        for group in np.unique(groups[now]):
            own = gains[(groups == group) & ~np.isnan(gains)]
            if len(own) > 1 and own.mean() > _STANDARD_ERRORS * own.std() / np.sqrt(len(own) - 1):
                better.add(group)
        waiting = waiting[~np.isin(groups[waiting], list(better))]
    return found, better


def _proposed(model: Model, taken: KnownAnswers, queries: Queries) -> Tensor:
    """Scores for the answers that the model would propose. All others tie for last."""
    best = model.propose(queries, _PROPOSED, taken)
    scores = np.full((len(queries), model.snapshot.vocabulary.n_entities), -np.inf, np.float32)
    np.put_along_axis(scores, best.entities, best.log_chances, 1)
    return torch.from_numpy(scores)
