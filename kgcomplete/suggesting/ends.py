"""Intermediate nodes that lack their head or their tail. Only the filler is in question."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from scipy.special import expit

from kgcomplete.data.arrays import Floats, Ints, Mask, among, rank_within
from kgcomplete.data.queries import Queries
from kgcomplete.data.roles import HEAD, TAIL
from kgcomplete.data.statements import Statements
from kgcomplete.learn.classifier import Classifier
from kgcomplete.learn.split import Splitter
from kgcomplete.suggesting import quality
from kgcomplete.suggesting.candidates import Candidates
from kgcomplete.suggesting.confidence import MIN_HITS
from kgcomplete.suggesting.constraints import Constraints
from kgcomplete.suggesting.generator import CandidateGenerator
from kgcomplete.suggesting.holdout import Holdout
from kgcomplete.suggesting.kinds import Kind, Qualifier

_TASK = "Finding missing roles"
_ANSWERS = 3  # Spares, in case the best is not allowed.
_TESTED = 3000  # For each role: enough to fit on, and quick.
_SUREST = 0.99  # That an end is due at all is never certain.


@dataclass(frozen=True)
class MissingEnds:
    """
    Attributes:
        right: Whether an answer is the right one.
        roles: Those in which the model beat popularity.
        odds: For each of them, missing ends for each one present, by the assumed share.
    """

    kind: ClassVar[Kind] = Qualifier

    right: Classifier
    roles: Ints
    odds: Floats

    @staticmethod
    def hide(
        holdout: Holdout, share: float, splitter: Splitter, purpose: str
    ) -> tuple[Holdout, Statements]:
        """Take out further statements, one by one, of relations in which a node lacks an end."""
        visible, facts = holdout.visible, holdout.visible.facts
        unfinished = np.union1d(visible.headless.relations, visible.tailless.relations)
        if not len(unfinished):
            return holdout, Statements.build(())
        is_drawn = splitter.draw_rows(visible, f"{purpose} ends") < share
        is_drawn &= among(facts.relations, unfinished)
        # They are true, yet not among the hidden facts, so they must not count as misses.
        ruled = Statements.concat([visible.negated, visible.identity.of(facts.take(is_drawn))])
        visible = replace(visible, facts=facts.take(~is_drawn), negated=ruled)
        return replace(holdout, visible=visible), facts.take(is_drawn)

    @classmethod
    def fit(cls, generator: CandidateGenerator, hidden: Statements, shares: Floats) -> Self | None:
        """Learn by asking for the ends of hidden statements, in the roles that some node lacks."""
        if not len(hidden):
            return None
        runtime, queries = generator.model.runtime, Queries.every(hidden)
        queries = queries[among(queries.roles, _unfinished(generator).roles)]
        queries = queries[runtime.rng(_TASK).permutation(len(queries))]
        queries = queries[rank_within(queries.roles) < _TESTED]
        enough = np.bincount(queries.roles)[queries.roles] >= quality.MIN_HIDDEN
        *_, better = quality.compare(generator.model, queries, queries.roles, enough)
        queries = queries[among(queries.roles, list(better))]
        rows, found = _answers(generator, queries)
        hits = found.statements.content_keys() == hidden.content_keys()[queries.rows[rows]]
        if hits.sum() < MIN_HITS:
            return None
        right, _ = Classifier.fit(_TASK, found.features, found.asked, len(shares), hits, runtime)
        roles = np.array(sorted(better))
        return cls(right, roles, shares[roles] / (1 - shares[roles]))

    def find(self, generator: CandidateGenerator) -> tuple[Candidates, Floats]:
        """The best answer for each such node, with its confidence."""
        every = _unfinished(generator)
        wanted = every[among(every.roles, self.roles)]
        rows, found = _answers(generator, wanted[: generator.max_queries])
        if not len(rows):
            return found, np.zeros(0)
        # If more nodes lack a role than the missing share explains, not all should have it.
        have = np.bincount(generator.snapshot.facts.roles, minlength=every.roles.max() + 1)
        missing = self.odds[np.searchsorted(self.roles, found.asked)] * have[found.asked]
        is_due = np.minimum(missing / np.bincount(every.roles)[found.asked], _SUREST)
        confidence = is_due * expit(self.right.log_odds(found.features, found.asked))
        order = np.argsort(-confidence, kind="stable")
        order = order[_allowed(found.statements, generator.constraints)[order]]
        best = order[rank_within(rows[order]) == 0]
        return found.take(best), confidence[best]


def _allowed(statements: Statements, constraints: Constraints) -> Mask:
    """Whether an intermediate node can take the head or tail that makes it each statement."""
    decided, keys = constraints.snapshot.decided_facts, constraints.snapshot.identity.keys
    is_ruled = among(*(keys(each) + each.all_places for each in (statements, decided)))
    return constraints.fits(statements) & ~is_ruled & ~constraints.is_negated(statements)


def _unfinished(generator: CandidateGenerator) -> Queries:
    headless, tailless = generator.snapshot.headless, generator.snapshot.tailless
    both = Statements.concat([headless, tailless])
    return Queries(both, both.starts + np.repeat([HEAD, TAIL], [len(headless), len(tailless)]))


def _answers(generator: CandidateGenerator, queries: Queries) -> tuple[Ints, Candidates]:
    if not len(queries):
        return np.zeros(0, np.int64), Candidates.none()
    rates, most = np.zeros(len(queries)), _ANSWERS * len(queries)
    rows, answers, features = generator.answer(_TASK, queries, rates, _ANSWERS, most)
    return rows, Candidates.of(queries[rows].filled(answers), [features], queries.roles[rows])
