"""Which relations and keys the backtest can vouch for."""

from dataclasses import dataclass

import numpy as np

from kgcomplete.data.arrays import Floats, Ints, Mask, among, distinct, mix, rank_within
from kgcomplete.data.queries import KnownAnswers, Queries, taken_answers
from kgcomplete.data.roles import is_key, target_of
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.learn.ranking import mean_rank
from kgcomplete.models.base import Model
from kgcomplete.models.popularity import Popularity
from kgcomplete.progress import chunks
from kgcomplete.suggesting.holdout import Holdout

MIN_HIDDEN = 8  # Fewer hidden examples cannot show that the model beats popularity.
_TASK = "Testing relations"
_QUERIES, _LEAST_QUERIES = 6000, 1500  # In each round: without a time budget, and under any.
_A_SECOND = 800  # Queries, on two cores.
_PROPOSED = 80  # A lower rank adds next to nothing to a reciprocal rank.
_STANDARD_ERRORS = 2.0  # Of a one-sided paired t-test.

TOO_THIN = "too few examples to test"
NO_BETTER = "no better than popularity"
SELDOM = "part of an identity and seldom missing"
CLOSED = "set not to be completed"
EVENTS = "events, which repeat in time"
IGNORED = "because this model ignores qualifiers"
TOO_FEW_HITS = "too few hidden examples found to fit a confidence"


@dataclass(frozen=True)
class Quality:
    """What the backtest found for one target: a relation, or a qualifier key.

    Attributes:
        kind, search: The names of the kind of suggestion that completes it, and of its search.
        hidden: How many of its examples the backtest hid.
        mrr, popularity_mrr: On hidden examples that nothing visible leaks, if there are any.
        refusal: Why it gets no suggestions; empty if it does.
    """

    target: int
    kind: str
    search: str
    examples: int
    hidden: int
    mrr: float | None
    popularity_mrr: float | None
    refusal: str


def judge(model: Model, whole: Snapshot, holdout: Holdout, closed: dict[int, str]) -> list[Quality]:
    """Ask the model and the popularity baseline for what was hidden, and compare their ranks.

    The `closed` targets are not to be completed, each for its reason.
    """
    tests = [kind.test_queries(own, holdout.visible) for kind, own in holdout.hidden.items()]
    queries, size = Queries.concat([asked for asked, _ in tests]), whole.vocabulary.n_roles
    is_fair = np.concatenate([is_fair for _, is_fair in tests])
    targets, counts = target_of(queries.roles), np.bincount(queries.roles, minlength=size).tolist()
    ignored = is_key(np.arange(size)) & (not model.reads_qualifiers)
    wanted = (np.greater_equal(counts, MIN_HIDDEN) & ~ignored)[targets]
    wanted &= ~among(targets, list(closed))
    ours, theirs, better = compare(model, queries, targets, wanted)

    def refusal(target: int) -> str:
        if target in closed or ignored[target]:
            return closed.get(target, IGNORED)
        if counts[target] < MIN_HIDDEN:
            return SELDOM if target in whole.identity.key_roles else TOO_THIN
        return "" if target in better else NO_BETTER

    examples, found = np.bincount(whole.facts.roles, minlength=size).tolist(), []
    for target in distinct(target_of(whole.facts.take(~whole.is_given).roles)).tolist():
        kind = next(kind for kind in holdout.hidden if kind.is_target(np.array(target)))
        shown = is_fair & (targets == target) & ~np.isnan(ours)
        mrr, baseline = (float(x[shown].mean()) if shown.any() else None for x in (ours, theirs))
        names = kind.kind, kind.search_for(target, whole)
        sizes = examples[target], counts[target]
        found.append(Quality(target, *names, *sizes, mrr, baseline, refusal(target)))
    return found


def compare(
    model: Model, queries: Queries, groups: Ints, wanted: Mask
) -> tuple[Floats, Floats, set[int]]:
    """The model's and popularity's reciprocal ranks, NaN if not asked, and the groups it wins.

    Every group gets its turn before a large one gets a second. Then only the doubtful go on.
    """
    visible, runtime = model.snapshot, model.runtime
    taken = taken_answers(visible.facts, visible.identity)
    known = taken_answers(Statements.concat([queries.statements, visible.facts]), visible.identity)
    waiting = runtime.rng("verdicts").permutation(np.flatnonzero(wanted))
    waiting = waiting[np.argsort(rank_within(groups[waiting]), kind="stable")]
    (ours, theirs), popularity = np.full((2, len(queries)), np.nan), Popularity(visible)
    better: set[int] = set()
    for _ in range(2):
        count = runtime.budget.affordable(_QUERIES, _A_SECOND, _LEAST_QUERIES)
        now, waiting = np.split(waiting, [count])
        now = now[known.affordable(queries[now])]
        ours[now] = 1 / proposed_ranks(model, queries[now], taken, known)
        theirs[now] = 1 / popularity.ranks(queries[now], known)
        for group in distinct(groups[now]):
            own = (ours - theirs)[(groups == group) & ~np.isnan(ours)]
            if len(own) > 1 and own.mean() > _STANDARD_ERRORS * own.std() / np.sqrt(len(own) - 1):
                better.add(group)
        waiting = waiting[~among(groups[waiting], list(better))]
    return ours, theirs, better


def proposed_ranks(
    model: Model, queries: Queries, taken: KnownAnswers, known: KnownAnswers
) -> Floats:
    """Filtered ranks among the answers that the model would propose. All others tie for last."""
    ranks, order = np.empty(len(queries)), queries.by_role()
    for part in chunks(len(queries), model.queries_at_once, _TASK, model.runtime.progress):
        asked = queries[order[part]]
        best, (owners, others) = model.propose(asked, _PROPOSED, taken), known.others(asked)
        is_answer = best.entities == asked.answers[:, None]
        true = np.where(is_answer, best.log_chances, -np.inf).max(1, keepdims=True)
        is_known = among(mix(np.arange(len(asked))[:, None], best.entities), mix(owners, others))
        rivals = np.where(is_answer | is_known, -np.inf, best.log_chances)
        everyone = model.size(asked) - 1 - np.bincount(owners, minlength=len(asked))
        level = np.where(np.isfinite(true.ravel()), (rivals >= true).sum(1), everyone)
        ranks[order[part]] = mean_rank((rivals > true).sum(1), level)
    return ranks
