"""Which relations and keys the backtest can vouch for."""

from dataclasses import dataclass

import numpy as np

from kgcomplete.data.arrays import Floats, Ints, Mask, among, distinct, mix, rank_within
from kgcomplete.data.queries import KnownAnswers, Queries, taken_answers
from kgcomplete.data.roles import KEY, is_key, role_of, target_of
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.learn.ranking import mean_rank
from kgcomplete.learn.split import Holdout, unlinked
from kgcomplete.models.base import Model
from kgcomplete.models.popularity import Popularity
from kgcomplete.progress import chunks

MIN_HIDDEN = 8
_TASK = "Testing relations"
_QUERIES = 6000
_A_SECOND = 800
_PROPOSED = 80
_STANDARD_ERRORS = 2.0

TOO_THIN = "too few examples to test"
NO_BETTER = "no better than popularity"
SELDOM = "part of an identity and seldom missing"
CLOSED = "set not to be completed"
IGNORED = "because this model ignores qualifiers"
TOO_FEW_HITS = "too few hidden examples found to fit a confidence"


@dataclass(frozen=True)
class Quality:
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
        return "qualifier" if is_key(self.group) else "fact"


def judge(model: Model, whole: Snapshot, withheld: Holdout, closed: Ints) -> list[Quality]:
    """Ask the model and the popularity baseline for what was hidden, and compare their ranks.

    The `closed` groups are not to be completed.
    """
    facts = whole.identity.of(withheld.facts)
    facts = facts.take(np.sort(np.unique(facts.content_keys(), return_index=True)[1]))
    hidden = Statements.concat([facts, withheld.qualifiers])
    slots = np.concatenate([np.flatnonzero(~facts.is_qualifier), hidden.lasts[len(facts) :]])
    queries, size = Queries(hidden, slots), whole.vocabulary.n_roles
    groups, counts = target_of(queries.roles), np.bincount(queries.roles, minlength=size)
    ignored = (is_key(np.arange(size))) & (not model.reads_qualifiers)
    wanted = ((counts >= MIN_HIDDEN) & ~ignored)[groups] & ~among(groups, closed)
    found, better = compare(model, queries, groups, wanted)

    fair = unlinked(hidden, withheld.visible)[queries.rows] | is_key(queries.roles)
    examples, verdicts = np.bincount(whole.facts.roles, minlength=size).tolist(), []
    stated = whole.facts.take(~whole.is_given)
    identifying = role_of(whole.identity.pairs[:, 1], KEY)
    for group in distinct(target_of(stated.roles)).tolist():
        shown = found[:, fair & (groups == group) & ~np.isnan(found[0])]
        mrr, baseline = shown.mean(1).tolist() if shown.size else (None, None)
        refusal = "" if group in better else TOO_THIN if counts[group] < MIN_HIDDEN else NO_BETTER
        refusal = SELDOM if refusal == TOO_THIN and group in identifying else refusal
        refusal = CLOSED if group in closed else IGNORED if ignored[group] else refusal
        verdicts.append(Quality(group, examples[group], int(counts[group]), mrr, baseline, refusal))
    return verdicts


def compare(model: Model, queries: Queries, groups: Ints, wanted: Mask) -> tuple[Floats, set[int]]:
    """The model's and popularity's reciprocal ranks, NaN if not asked, and the groups it wins.

    Every group gets its turn before a large one gets a second. Then only the doubtful go on.
    """
    visible, runtime = model.snapshot, model.runtime
    taken = taken_answers(visible.facts, visible.identity)
    known = taken_answers(Statements.concat([queries.statements, visible.facts]), visible.identity)
    waiting = runtime.rng("verdicts").permutation(np.flatnonzero(wanted))
    waiting = waiting[np.argsort(rank_within(groups[waiting]), kind="stable")]
    found, theirs = np.full((2, len(queries)), np.nan), Popularity(visible)
    better: set[int] = set()
    for _ in range(2):
        now, waiting = np.split(waiting, [runtime.budget.affordable(_QUERIES, _A_SECOND, 1500)])
        now = now[known.affordable(queries[now])]
        found[0, now] = 1 / proposed_ranks(model, queries[now], taken, known)
        found[1, now] = 1 / theirs.ranks(queries[now], known)
        gains = found[0] - found[1]
        for group in distinct(groups[now]):
            own = gains[(groups == group) & ~np.isnan(gains)]
            if len(own) > 1 and own.mean() > _STANDARD_ERRORS * own.std() / np.sqrt(len(own) - 1):
                better.add(group)
        waiting = waiting[~among(groups[waiting], list(better))]
    return found, better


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
        level = np.where(np.isfinite(true[:, 0]), (rivals >= true).sum(1), everyone)
        ranks[order[part]] = mean_rank((rivals > true).sum(1), level)
    return ranks
