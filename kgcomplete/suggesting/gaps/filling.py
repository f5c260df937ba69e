"""Filling gaps that can be seen. Only the value is in question, so its chance is measured directly.

The backtest empties the same slots on holders that have them, and learns what right answers are
like. No missing share comes into it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit, logit

from kgcomplete.data.arrays import Floats, Ints, Mask, among, mix, rank_within, runs
from kgcomplete.data.queries import Queries
from kgcomplete.data.roles import predicate_of, target_of
from kgcomplete.data.statements import Statements
from kgcomplete.learn.classifier import Classifier
from kgcomplete.learn.split import Splitter
from kgcomplete.suggesting import quality
from kgcomplete.suggesting.candidates import ANSWERS, PRIOR, Candidates
from kgcomplete.suggesting.confidence.open_ended import MIN_HITS
from kgcomplete.suggesting.constraints import Constraints, slot_keys
from kgcomplete.suggesting.gaps.census import Slot
from kgcomplete.suggesting.generator import CandidateGenerator
from kgcomplete.suggesting.holdout import Holdout

_TASK = "Filling gaps"
_KEPT = 3  # Answers for each gap: spares, in case a better one is taken.
_TESTED, _LEAST_TESTED = 10_000, 1500  # Questions: without a time budget, and under any.
_A_SECOND = 800  # Questions, on two cores.
_SUREST_SHARE, _EXACT_GRAPHS, _ERROR_RATES = 0.8, 0.2, (0.001, 0.03)
"""Of the answers that show exactness; its prior; and how often they err with it, and without."""
_EDGE = 1e-4  # Keeps log odds finite.

type Check = Callable[[Statements, Constraints], Mask]


@dataclass(frozen=True)
class Questions:
    """Queries, each with the number of the slot that it is about."""

    slots: list[Slot]
    queries: Queries
    numbers: Ints

    @classmethod
    def of(cls, parts: list[tuple[Slot, Queries]]) -> Self:
        none = Queries(Statements.build(()), np.zeros(0, np.int64))
        queries = Queries.concat([none, *(own for _, own in parts)])
        numbers = np.repeat(np.arange(len(parts)), [len(own) for _, own in parts])
        return cls([slot for slot, _ in parts], queries, numbers)

    def take(self, rows: Ints | Mask) -> Questions:
        return Questions(self.slots, self.queries[rows], self.numbers[rows])


@dataclass(frozen=True)
class GapFiller:
    """
    Attributes:
        right: Whether an answer is the right one.
        roles: Those that it was tested on, and in which the model beat popularity.
        exactness: The chance that this graph's patterns tend to have no exceptions. Only here can
            that be seen, since every answer is known to be right or wrong.
        knows_new_nodes: Whether it was tested on nodes with no relationships. Its chances for
            those then take in that such a node may not have the slot at all.
    """

    right: Classifier
    roles: Ints
    exactness: float
    knows_new_nodes: bool = False

    @classmethod
    def fit(
        cls,
        generator: CandidateGenerator,
        slots: list[Slot],
        holdout: Holdout,
        ends: Statements,
        is_new: Mask,
    ) -> Self | None:
        """`ends` are what `hide_for_ends` took out, and `is_new` is from `hide_nodes`."""
        runtime = generator.model.runtime
        parts = [(slot, _emptied(slot, generator, holdout, ends)) for slot in slots]
        tests = Questions.of(parts)
        truth = mix(tests.queries.keys(), tests.queries.answers)
        tests = Questions.of([(slot, _with_new(slot, own, is_new)) for slot, own in parts])
        tests = tests.take(
            np.unique(mix(tests.queries.keys(), tests.numbers), return_index=True)[1]
        )
        tests = tests.take(runtime.rng(_TASK).permutation(len(tests.numbers)))
        # Every slot gets its turn before a large one gets a second.
        most = runtime.budget.affordable(_TESTED, _A_SECOND, _LEAST_TESTED)
        tests = tests.take(np.argsort(rank_within(tests.numbers), kind="stable")[:most])

        roles = tests.queries.roles
        is_tested = np.bincount(roles)[roles] >= quality.MIN_HIDDEN
        is_end = np.array([slot.sort == "end" for slot in slots], bool)[tests.numbers]
        if np.any(is_tested & is_end):
            *_, better = quality.compare(generator.model, tests.queries, roles, is_tested & is_end)
            is_tested &= ~is_end | among(roles, list(better))
        tests = tests.take(is_tested)
        # The backtest has ruled out the very statements whose ends it asks for.
        rows, found = _answers(generator, tests, is_new, lambda found, limits: limits.fits(found))
        keys = tests.queries.keys()[rows]
        hits = among(mix(keys, found.queries.answers), truth)
        if hits.sum() < MIN_HITS:
            return None
        examples = found.features, found.asked, generator.snapshot.vocabulary.n_roles, hits
        right, odds = Classifier.fit(_TASK, *examples, runtime, keys)
        odds = right.adjust_groups(odds, found.asked, hits)
        # That a foreign key has no exceptions says nothing of the graph's other patterns.
        referring = np.array([each.role for each in generator.model.references()], np.int64)
        is_pattern = ~among(target_of(found.asked), target_of(referring))
        exactness = _exactness(odds[is_pattern], hits[is_pattern])
        return cls(right, np.unique(tests.queries.roles), exactness, bool(is_new.any()))

    def answer(
        self, generator: CandidateGenerator, questions: Questions, is_new: Mask
    ) -> tuple[Ints, Candidates, Floats]:
        """The best answers: each one's question, and the chance that it is right if one is due."""
        rows, found = _answers(generator, questions, is_new & self.knows_new_nodes, _can_end)
        odds = self.right.log_odds(found.features, found.asked) if len(rows) else np.zeros(0)
        return rows, found, expit(odds)


def _exactness(odds: Floats, hits: Mask) -> float:
    """By Bayes' rule, from the errors among the surest answers."""
    surest = hits[np.argsort(-odds, kind="stable")[: int(_SUREST_SHARE * hits.sum())]]
    errors = np.array([np.sum(~surest), np.sum(surest)])
    if_exact, if_not = (errors @ np.log([rate, 1 - rate]) for rate in _ERROR_RATES)
    return float(expit(logit(_EXACT_GRAPHS) + if_exact - if_not))


def hide_for_ends(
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


def _emptied(
    slot: Slot, generator: CandidateGenerator, holdout: Holdout, ends: Statements
) -> Queries:
    """The queries for what was hidden, wherever that left this slot empty."""
    hidden, visible = ends if slot.sort == "end" else holdout.hidden[slot.kind], holdout.visible
    if slot.sort == "relationship":
        hidden = visible.identity.of(hidden.take(hidden.relations == predicate_of(slot.role)))
        queries, kept = (
            Queries(table, np.flatnonzero(table.roles == slot.role))
            for table in (hidden, visible.facts)
        )
        holders, having = (each.other_ends().answers for each in (queries, kept))
        is_own = among(holders, slot.holders.members) & slot.takes(queries.answers)
        return queries[is_own & ~among(holders, having[slot.takes(kept.answers)])]
    relation = visible.vocabulary.predicate_numbers[slot.holders.name]
    hidden = hidden.take(hidden.relations == relation)
    queries = Queries.at_roles(hidden, np.full(len(hidden), slot.role))
    if slot.sort == "end":
        return queries
    queries = queries[queries.roles == slot.role]
    vacant = generator.constraints.vacancies(hidden, queries.slots)
    return queries[among(slot_keys(hidden)[queries.slots], vacant)]


def _with_new(slot: Slot, emptied: Queries, is_new: Mask) -> Queries:
    """Nodes that were made to look new are asked too, whether or not they had the slot."""
    if slot.sort != "relationship":
        return emptied
    return Queries.concat([emptied, slot.blanks(np.flatnonzero(is_new[slot.holders.members]))])


def _answers(
    generator: CandidateGenerator, questions: Questions, is_new: Mask, can_end: Check
) -> tuple[Ints, Candidates]:
    """The best that are allowed. The first feature is the model's own odds among those."""
    queries = questions.queries
    if not len(queries):
        return np.zeros(0, np.int64), Candidates.none()
    rates, most = np.zeros(len(queries)), ANSWERS * len(queries)
    rows, answers, features = generator.answer(_TASK, queries, rates, ANSWERS, most)
    statements, is_allowed = queries[rows].filled(answers), np.zeros(len(rows), bool)
    for number, at in runs(questions.numbers[rows]):
        slot = questions.slots[number]
        allowed = can_end if slot.sort == "end" else slot.kind.allowed
        is_allowed[at] = allowed(statements.take(at), generator.constraints) & slot.takes(
            answers[at]
        )
    of_new = is_new[queries.statements.entities[queries.context[1]]]
    of_new = np.bincount(queries.context[0], of_new) > 0
    chances = np.exp(features[:, PRIOR])
    left = 1 - np.bincount(rows, chances * ~is_allowed)[rows]
    guess = logit((chances / np.maximum(left, _EDGE)).clip(_EDGE, 1 - _EDGE))
    columns = [guess, features, np.log(left.clip(_EDGE)), of_new[rows]]
    found = Candidates.of(statements, columns, queries.roles[rows])
    kept = np.flatnonzero(is_allowed)
    kept = kept[rank_within(rows[kept]) < _KEPT]
    return rows[kept], found.take(kept)


def _can_end(statements: Statements, constraints: Constraints) -> Mask:
    """Whether an intermediate node can take the head or tail that makes it each statement."""
    decided, keys = constraints.snapshot.decided_facts, constraints.snapshot.identity.keys
    is_ruled = among(*(keys(each) + each.all_places for each in (statements, decided)))
    # What was decided for a node with neither end has the answer at both.
    loops = decided.take((decided.heads == decided.tails) & constraints.snapshot.is_node(decided))
    for ends in (statements.heads, statements.tails) if len(loops) else ():
        is_ruled |= among(mix(ends, statements.all_places), mix(loops.heads, loops.all_places))
    return constraints.fits(statements) & ~is_ruled & ~constraints.is_negated(statements)
