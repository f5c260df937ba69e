"""Turn the likeliest open slots into queries, and the model's answers into candidates.

The backtest and production both call this, so confidence is fitted on what it will be given.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from kgcomplete.data.archive import Tree
from kgcomplete.data.arrays import (
    Floats,
    Hashes,
    Ints,
    Mask,
    among,
    distinct_pairs,
    find,
    mix,
    rank_within,
)
from kgcomplete.data.queries import Queries, taken_answers
from kgcomplete.data.roles import HEAD, KEY, is_key, position_of, predicate_of, role_of, target_of
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.data.suggestions import Kind
from kgcomplete.learn import open_slots
from kgcomplete.learn.ranking import chunk_size
from kgcomplete.learn.rates import RateNet, Rates
from kgcomplete.learn.runtime import Runtime, to_numpy
from kgcomplete.learn.split import Splitter
from kgcomplete.models.base import Model, Proposals
from kgcomplete.progress import chunks
from kgcomplete.suggesting.constraints import Constraints

SEARCHES: dict[str, Kind] = {"fact": "fact", "keyed": "fact", "qualifier": "qualifier"}
"""Each has a confidence of its own. A keyed fact is one that qualifiers help to identify."""
_ANSWERS = 8
_LEAST_BUDGET = 2000
_TIMED = 512
_FLOOR = -14.0
_LEAST_RATE = np.log(0.002)


@dataclass(frozen=True)
class Candidates:
    """Facts that may be missing, or statements whose last qualifier may be."""

    statements: Statements
    features: Floats
    """The first column is the log of the open slot's rate times the answer's chance."""
    asked: Ints
    """The role that the model filled in."""
    is_mirror: Mask | None = None
    """Whether each would restore the twin of a fact in the graph. None if none does."""

    def __len__(self) -> int:
        return len(self.asked)

    @property
    def groups(self) -> Ints:
        """Mirrors go missing at a rate of their own, so they go by their relation's tail role."""
        return target_of(self.asked) + (0 if self.is_mirror is None else self.is_mirror)

    def take(self, rows: Ints | Mask) -> "Candidates":
        is_mirror = None if self.is_mirror is None else self.is_mirror[rows]
        return Candidates(
            self.statements.take(rows), self.features[rows], self.asked[rows], is_mirror
        )

    @classmethod
    def concat(cls, parts: Sequence["Candidates"]) -> "Candidates":
        """Searches have different features, so only the first is kept."""
        return cls(
            Statements.concat([part.statements for part in parts]),
            np.concatenate([part.features[:, :1] for part in parts]),
            np.concatenate([part.asked for part in parts]),
        )

    @classmethod
    def none(cls) -> "Candidates":
        return cls(Statements.build(()), np.zeros((0, 1), np.float32), np.zeros(0, np.int64))


@dataclass(frozen=True)
class OpenSlots:
    roles: RateNet
    keys: RateNet | None

    @classmethod
    def fit(cls, snapshot: Snapshot, splitter: Splitter, runtime: Runtime) -> Self:
        qualified = snapshot.facts.is_qualifier.any()
        keys = open_slots.fit_keys(snapshot, splitter, runtime) if qualified else None
        return cls(open_slots.fit_roles(snapshot, splitter, runtime), keys)

    def to_tree(self) -> Tree:
        return {"roles": self.roles.to_tree(), "keys": self.keys and self.keys.to_tree()}

    @classmethod
    def from_tree(cls, tree: Tree, runtime: Runtime) -> Self:
        keys = tree["keys"] and RateNet.from_tree(tree["keys"], runtime)
        return cls(RateNet.from_tree(tree["roles"], runtime), keys)


class CandidateGenerator:
    """Finds candidates in the snapshot that a model has in view."""

    def __init__(self, model: Model, slots: OpenSlots, groups: Ints, limit: int = 0) -> None:
        """Searches only the relations and keys in `groups`, more widely for a high `limit`."""
        self.model, self.slots, self.groups = model, slots, groups
        self.snapshot = model.snapshot
        self.constraints = Constraints(self.snapshot)
        self.role_rates = slots.roles.read(
            open_slots.entity_bags(self.snapshot.vocabulary, self.snapshot.facts)
        )
        self.known = taken_answers(self.snapshot.facts, self.snapshot.identity)
        size = int(np.sum(~self.snapshot.is_given))
        self.max_queries = max(
            min(size // 2, 5000), min(size // 6, 100_000), 2 * limit, _LEAST_BUDGET
        )

    def fit_to_budget(self, share: float) -> None:
        """Under a time budget, time some queries, and ask as many as fit this share of it."""
        runtime, facts = self.model.runtime, self.snapshot.facts
        if not runtime.budget.is_limited:
            return
        queries = Queries(facts, runtime.rng("pace").choice(len(facts.roles), _TIMED))
        queries = queries[self.known.affordable(queries)]
        self.model.propose(queries[:1], 1, self.known)
        before = runtime.budget.left
        self.model.propose(queries, _ANSWERS, self.known)
        pace = len(queries) / max(before - runtime.budget.left, 1e-3)
        load = (
            1.25 + 0.5 * (self.slots.keys is not None) + 3 * bool(len(self.snapshot.identity.pairs))
        )
        self.max_queries = runtime.budget.affordable(
            self.max_queries, share * pace / load, _LEAST_BUDGET
        )

    def search(self, name: str) -> Candidates:
        return {"fact": self.facts, "keyed": self.keyed, "qualifier": self.qualifiers}[name]()

    @cached_property
    def _mirrors(self) -> Statements:
        return self.constraints.mirrors(self.snapshot.facts)

    @cached_property
    def _mirror_keys(self) -> Hashes:
        return np.sort(self.snapshot.identity.keys(self._mirrors))

    def _are_mirrors(self, facts: Statements) -> Mask:
        return find(self._mirror_keys, self.snapshot.identity.keys(facts)) >= 0

    def _missing_mirrors(self, groups: Ints) -> Statements:
        """These are easy to restore, however complete their ends look."""
        mirrors = self._mirrors.take(among(role_of(self._mirrors.relations, HEAD), groups))
        return mirrors.take(
            np.flatnonzero(self.constraints.allow_facts(mirrors))[: self.max_queries // 4]
        )

    def facts(self) -> Candidates:
        roles = self.slots.roles.outcomes
        groups = np.setdiff1d(self.groups, role_of(self.snapshot.identity.pairs[:, 0], HEAD))
        wanted = ~is_key(roles) & among(target_of(roles), groups)
        entities, roles = _likeliest(self.role_rates, wanted, self.max_queries)
        mirrors = self._missing_mirrors(groups)
        entities = np.concatenate([entities, mirrors.heads])
        roles = np.concatenate([roles, role_of(mirrors.relations, HEAD)])
        entities, roles = distinct_pairs(entities, roles)
        fitting = self.constraints.fit(roles, entities)
        found = self.facts_at(entities[fitting], roles[fitting], _ANSWERS, 2 * self.max_queries)
        return found.take(self.constraints.allow_facts(found.statements))

    def facts_at(self, entities: Ints, roles: Ints, answers: int, most: int) -> Candidates:
        """Candidates in which these entities play these roles, each from its more telling end."""
        if not len(entities):
            return Candidates.none()
        blanks = Statements.build(np.column_stack([entities, predicate_of(roles), entities]))
        queries = Queries(blanks, blanks.starts + (position_of(roles) == HEAD))
        rates = to_numpy(self.role_rates.at(entities[:, None], roles))[:, 0]
        rows, answer, features = self.answer("Finding facts", queries, rates, answers, most)
        triples, asked = queries[rows].filled(answer), queries.roles[rows]

        keys = triples.triple_keys()
        turn = rank_within(keys)
        order = np.flatnonzero(turn == 1)[np.argsort(keys[turn == 1])]
        second = find(keys[order], keys)
        other_prior = np.append(features[order, 0], _FLOOR)[second]
        other_rate = to_numpy(self.role_rates.at(answer[:, None], asked))[:, 0].clip(_FLOOR)
        other_asked = among(mix(answer, asked), mix(entities, roles))
        extra = [other_prior, other_rate, other_asked, other_asked & (second < 0)]
        features = np.column_stack([features, *extra]).astype(np.float32)
        return Candidates(triples, features, asked, self._are_mirrors(triples)).take(turn == 0)

    def keyed(self) -> Candidates:
        """Ask for further ends wherever an end and identifying qualifiers already go together."""
        identity, facts = self.snapshot.identity, self.snapshot.facts
        groups = np.intersect1d(self.groups, role_of(identity.pairs[:, 0], HEAD))
        if not len(groups):
            return Candidates.none()
        mirrors = self._missing_mirrors(groups)
        known = identity.of(facts.take(among(role_of(facts.relations, HEAD), groups)))
        queries = Queries.every(Statements.concat([mirrors, known]))
        is_whole = identity.is_whole(queries.statements)[queries.rows]
        queries = queries[is_whole & ~is_key(queries.roles)]
        queries = queries[np.unique(queries.keys(), return_index=True)[1]]
        order = np.lexsort((-self._keyed_rates(queries), queries.rows >= len(mirrors)))
        max_queries = min(self.max_queries, max(len(known), _LEAST_BUDGET))
        found = self.keyed_at(queries[order[:max_queries]], 2 * _ANSWERS, max_queries)
        return found.take(self.constraints.allow_facts(found.statements))

    def _keyed_rates(self, queries: Queries) -> Floats:
        """The given end's open rate, times the share of its facts that have these qualifiers."""
        slots = 2 * queries.statements.starts[queries.rows] + 1 - queries.slots
        entities, roles = queries.statements.entities[slots], queries.statements.roles[slots]
        alike = np.bincount(self.known.of(queries)[0], minlength=len(queries))
        share = (alike + 0.3) / (self.role_rates.had(entities, roles) + 1)
        rates = to_numpy(self.role_rates.at(entities[:, None], roles))[:, 0]
        return np.asarray(rates + np.log(share))

    def keyed_at(self, queries: Queries, answers: int, most: int) -> Candidates:
        """Candidates for blank ends, each weighed again from its other end and its qualifier."""
        if not len(queries):
            return Candidates.none()
        rates = self._keyed_rates(queries)
        rows, answer, features = self.answer("Finding facts", queries, rates, answers, most)
        facts, asked = queries[rows].filled(answer), queries.roles[rows]
        first = rank_within(self.snapshot.identity.keys(facts)) == 0
        facts, asked, columns = facts.take(first), asked[first], [features[first]]
        if not len(facts):
            return Candidates.none()
        backwards = Queries(facts, facts.starts + (position_of(asked) == HEAD))
        for blanks in (backwards, Queries(facts, facts.lasts)):
            weighed = Proposals.concat([
                self.model.weigh(blanks[part], self.known)
                for part in chunks(len(facts), 2048, "Weighing facts", self.model.runtime.progress)
            ])  # fmt: skip
            columns += [weighed.log_chances.clip(_FLOOR), weighed.features[:, 0]]
        columns.append(self._keyed_rates(backwards).clip(_FLOOR))
        features = np.column_stack(columns).astype(np.float32)
        return Candidates(facts, features, asked, self._are_mirrors(facts))

    def qualifiers(self) -> Candidates:
        if self.slots.keys is None:
            return Candidates.none()
        facts = self.snapshot.facts.take(open_slots.qualified_relations(self.snapshot.facts))
        rates = self.slots.keys.read(open_slots.statement_bags(self.snapshot.vocabulary, facts))
        wanted = among(role_of(self.slots.keys.outcomes, KEY), self.groups)
        rows, keys = _likeliest(rates, wanted, self.max_queries // 2)
        if not len(rows):
            return Candidates.none()
        blanks = facts.take(rows).with_qualifier(keys, facts.heads[rows])
        queries = Queries(blanks, blanks.lasts)
        rate = to_numpy(rates.at(rows[:, None], keys))[:, 0]
        at, values, features = self.answer(
            "Finding qualifiers", queries, rate, _ANSWERS // 2, self.max_queries
        )
        features = np.column_stack([features, np.log1p(rates.had(rows[at], keys[at]))])
        found = Candidates(
            queries[at].filled(values), features.astype(np.float32), queries.roles[at]
        )
        return found.take(self.constraints.allow_qualifiers(found.statements))

    def answer(
        self, task: str, queries: Queries, rates: Floats, answers: int, most: int
    ) -> tuple[Ints, Ints, Floats]:
        """The `most` likeliest answers overall, best first: query number, entity and features."""
        order = queries.by_role()
        found = Proposals.concat([
            self.model.propose(queries[order[part]], answers, self.known)
            for part in chunks(len(queries), 2048, task, self.model.runtime.progress)
        ])  # fmt: skip
        rates = rates[order]
        priors = rates[:, None] + found.log_chances
        best = np.argsort(-priors, axis=None, kind="stable")[:most]
        rows, ranks = np.unravel_index(best[np.isfinite(priors.ravel()[best])], priors.shape)
        own = [priors[rows, ranks], rates[rows], found.log_chances[rows, ranks], np.log1p(ranks)]
        features = np.hstack(
            [np.column_stack(own).clip(_FLOOR), found.features[rows, ranks]], dtype=np.float32
        )
        return order[rows], found.entities[rows, ranks], features


def _likeliest(rates: Rates, wanted: Mask, max_queries: int) -> tuple[Ints, Ints]:
    """The items and outcomes of the highest rates, among the wanted outcomes."""
    columns = np.flatnonzero(wanted)
    codes, values, least = np.zeros(0, np.int64), np.zeros(0, np.float32), _LEAST_RATE
    for part in chunks(len(rates) if len(columns) else 0, 4 * chunk_size(len(wanted))):
        block = to_numpy(rates.rows(part))[:, columns].ravel()
        above = np.flatnonzero(block > least)
        codes = np.concatenate([codes, above + part.start * len(columns)])
        values = np.concatenate([values, block[above]])
        if len(values) > 2 * max_queries or (len(values) > max_queries and part.stop == len(rates)):
            best = np.argsort(-values, kind="stable")[:max_queries]
            codes, values, least = codes[best], values[best], values[best[-1]]
    items, column = np.divmod(codes, max(len(columns), 1))
    return items, rates.net.outcomes[columns[column]]
