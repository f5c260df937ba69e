"""Turn the likeliest open slots into queries, and the model's answers into candidates.

The backtest and production both call this, so confidence is fitted on what it will be given.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kgcomplete.data.archive import Tree
from kgcomplete.data.arrays import Floats, Ints, Mask, find, mix, rank_within
from kgcomplete.data.queries import KnownAnswers, Queries
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import HEAD, KEY, Statements
from kgcomplete.discovery.constraints import Constraints
from kgcomplete.learn import open_slots
from kgcomplete.learn.ranking import chunk_size
from kgcomplete.learn.rates import RateNet, Rates
from kgcomplete.learn.runtime import Runtime, to_numpy
from kgcomplete.models.base import Model, Proposals
from kgcomplete.progress import chunks

_ANSWERS = 8
_FLOOR = -14.0
_LEAST_RATE = np.log(0.002)


def groups_of(roles: Ints) -> Ints:
    """The relation's head role, or the key's role. Verdicts and missing shares go by these."""
    return np.where(roles % 3 == KEY, roles, roles // 3 * 3)


@dataclass(frozen=True)
class Candidates:
    """Triples that may be missing, or statements whose last qualifier may be."""

    statements: Statements
    features: Floats
    """The first column is the log of the open slot's rate times the answer's chance."""
    asked: Ints
    """The role that the model filled in."""

    def __len__(self) -> int:
        return len(self.asked)

    @property
    def groups(self) -> Ints:
        return groups_of(self.asked)

    def take(self, rows: Ints | Mask) -> "Candidates":
        return Candidates(self.statements.take(rows), self.features[rows], self.asked[rows])

    @classmethod
    def none(cls) -> "Candidates":
        return cls(Statements.build(()), np.zeros((0, 1), np.float32), np.zeros(0, np.int64))


@dataclass(frozen=True)
class OpenSlots:
    roles: RateNet
    keys: RateNet | None

    @classmethod
    def fit(cls, snapshot: Snapshot, missing_share: float, runtime: Runtime) -> Self:
        qualified = snapshot.facts.is_qualifier.any()
        keys = open_slots.fit_keys(snapshot, runtime) if qualified else None
        return cls(open_slots.fit_roles(snapshot, missing_share, runtime), keys)

    def to_tree(self) -> Tree:
        return {"roles": self.roles.to_tree(), "keys": self.keys and self.keys.to_tree()}

    @classmethod
    def from_tree(cls, tree: Tree, runtime: Runtime) -> Self:
        keys = tree["keys"] and RateNet.from_tree(tree["keys"], runtime)
        return cls(RateNet.from_tree(tree["roles"], runtime), keys)


def taken_answers(facts: Statements) -> KnownAnswers:
    """A triple that exists with any qualifiers is no new answer to a bare one."""
    return KnownAnswers(
        Statements.concat([facts, Statements.build(facts.triples[facts.sizes > 2])])
    )


class Finder:
    """Finds candidates in the snapshot that a model has in view."""

    def __init__(self, model: Model, slots: OpenSlots, groups: Ints, limit: int = 0) -> None:
        """Searches only the relations and keys in `groups`, more widely for a high `limit`."""
        self.model, self.slots, self.groups = model, slots, groups
        self.snapshot = model.snapshot
        self.constraints = Constraints(self.snapshot)
        self.role_rates = slots.roles.read(
            open_slots.entity_bags(self.snapshot.vocabulary, self.snapshot.facts)
        )
        self._known = taken_answers(self.snapshot.facts)
        size = len(self.snapshot.facts)
        self.budget = max(min(size // 2, 5000), min(size // 6, 100_000), 2 * limit, 2000)

    def facts(self) -> Candidates:
        roles = self.slots.roles.outcomes
        wanted = (roles % 3 != KEY) & np.isin(groups_of(roles), self.groups)
        entities, roles = _likeliest(self.role_rates, wanted, self.budget)
        # A missing mirror is easy to restore, however complete its ends look.
        mirrors = self.constraints.mirrors(self.snapshot.facts)
        mirrors = mirrors.take(np.isin(3 * mirrors.relations, self.groups))
        mirrors = mirrors.take(self.constraints.allow_facts(mirrors))
        entities = np.concatenate([entities, mirrors.heads[: self.budget // 4]])
        roles = np.concatenate([roles, 3 * mirrors.relations[: self.budget // 4] + HEAD])
        entities, roles = np.unique(np.column_stack([entities, roles]), axis=0).T
        fitting = self.constraints.fit(roles, entities)
        found = self.facts_at(entities[fitting], roles[fitting], _ANSWERS, 2 * self.budget)
        return found.take(self.constraints.allow_facts(found.statements))

    def facts_at(self, entities: Ints, roles: Ints, answers: int, most: int) -> Candidates:
        """Candidates in which these entities play these roles, each from its more telling end."""
        if not len(entities):
            return Candidates.none()
        blanks = Statements.build(np.column_stack([entities, roles // 3, entities]))
        queries = Queries(blanks, blanks.starts + (roles % 3 == HEAD))
        rates = to_numpy(self.role_rates.at(entities[:, None], roles))[:, 0]
        rows, answer, features = self._answer("Finding facts", queries, rates, answers, most)
        triples, asked = queries[rows].filled(answer), queries.roles[rows]

        keys = triples.triple_keys()
        turn = rank_within(keys)
        order = np.flatnonzero(turn == 1)[np.argsort(keys[turn == 1])]
        second = find(keys[order], keys)
        other_prior = np.append(features[order, 0], _FLOOR)[second]
        other_rate = to_numpy(self.role_rates.at(answer[:, None], asked))[:, 0].clip(_FLOOR)
        other_asked = np.isin(mix(answer, asked), mix(entities, roles))
        extra = [other_prior, other_rate, other_asked, other_asked & (second < 0)]
        features = np.column_stack([features, *extra]).astype(np.float32)
        return Candidates(triples, features, asked).take(turn == 0)

    def qualifiers(self) -> Candidates:
        if self.slots.keys is None:
            return Candidates.none()
        facts = self.snapshot.facts.take(open_slots.qualified_relations(self.snapshot.facts))
        rates = self.slots.keys.read(open_slots.statement_bags(self.snapshot.vocabulary, facts))
        wanted = np.isin(3 * self.slots.keys.outcomes + KEY, self.groups)
        rows, keys = _likeliest(rates, wanted, self.budget // 2)
        if not len(rows):
            return Candidates.none()
        blanks = facts.take(rows).with_qualifier(keys, facts.heads[rows])
        queries = Queries(blanks, blanks.offsets[1:] - 1)
        rate = to_numpy(rates.at(rows[:, None], keys))[:, 0]
        at, values, features = self._answer(
            "Finding qualifiers", queries, rate, _ANSWERS // 2, self.budget
        )
        features = np.column_stack([features, np.log1p(rates.had(rows[at], keys[at]))])
        found = Candidates(
            queries[at].filled(values), features.astype(np.float32), queries.roles[at]
        )
        return found.take(self.constraints.allow_qualifiers(found.statements))

    def _answer(
        self, task: str, queries: Queries, rates: Floats, answers: int, most: int
    ) -> tuple[Ints, Ints, Floats]:
        """The `most` likeliest answers overall, best first: query number, entity and features."""
        found = Proposals.concat([
            self.model.propose(queries[part], answers, self._known)
            for part in chunks(len(queries), 2048, task, self.model.runtime.progress)
        ])  # fmt: skip
        priors = rates[:, None] + found.log_chances
        best = np.argsort(-priors, axis=None, kind="stable")[:most]
        rows, ranks = np.unravel_index(best[np.isfinite(priors.ravel()[best])], priors.shape)
        own = [priors[rows, ranks], rates[rows], found.log_chances[rows, ranks], np.log1p(ranks)]
        features = np.hstack(
            [np.column_stack(own).clip(_FLOOR), found.features[rows, ranks]], dtype=np.float32
        )
        return rows, found.entities[rows, ranks], features


def _likeliest(rates: Rates, wanted: Mask, budget: int) -> tuple[Ints, Ints]:
    """The items and outcomes of the highest rates, among the wanted outcomes."""
    columns = np.flatnonzero(wanted)
    codes, values, least = np.zeros(0, np.int64), np.zeros(0, np.float32), _LEAST_RATE
    for part in chunks(len(rates.hidden) if len(columns) else 0, chunk_size(len(wanted))):
        block = to_numpy(rates.rows(part))[:, columns].ravel()
        above = np.flatnonzero(block > least)
        codes = np.concatenate([codes, above + part.start * len(columns)])
        values = np.concatenate([values, block[above]])
        if len(values) > 2 * budget or (len(values) > budget and part.stop == len(rates.hidden)):
            best = np.argsort(-values, kind="stable")[:budget]
            codes, values, least = codes[best], values[best], values[best[-1]]
    items, column = np.divmod(codes, max(len(columns), 1))
    return items, rates.net.outcomes[columns[column]]
