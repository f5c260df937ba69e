"""Candidate generation: where the graph seems to lack something, and what the model puts there.

Each kind of suggestion builds its searches from these parts. The backtest and production run the
same searches, so confidence is fitted on what it will be given.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from kgcomplete.data.arrays import Floats, Ints, Mask, among, find, mix, rank_within
from kgcomplete.data.model_input import ModelInput
from kgcomplete.data.queries import Queries, taken_answers
from kgcomplete.data.roles import KEY, is_key, predicate_of, role_of, target_of
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.learn import open_slots
from kgcomplete.learn.open_slots import key_counts
from kgcomplete.learn.ranking import chunk_size
from kgcomplete.learn.rates import Matrix, RateNet, Rates, tally
from kgcomplete.learn.runtime import Runtime, to_numpy
from kgcomplete.learn.split import Splitter
from kgcomplete.models.base import Model, Proposals
from kgcomplete.progress import chunks
from kgcomplete.suggesting.candidates import ANSWERS, LEAST_QUERIES, LOG_FLOOR, Candidates
from kgcomplete.suggesting.constraints import Constraints
from kgcomplete.suggesting.kinds import Kind

_TIMED = 512  # Queries: one batch of the default model.
_BETWEEN_REPORTS = 2048  # Queries.
_LEAST_RATE = np.log(0.002)  # A slot this seldom open cannot give a confident suggestion.
_LIKELY = 0.5  # More likely than not.


@dataclass(frozen=True)
class OpenSlots:
    """Predicts how many facts an entity lacks in each role, and a statement under each key."""

    roles: RateNet
    keys: RateNet | None

    @classmethod
    def fit(cls, snapshot: Snapshot, splitter: Splitter, runtime: Runtime) -> Self:
        qualified = snapshot.facts.is_qualifier.any()
        keys = open_slots.fit_keys(snapshot, splitter, runtime) if qualified else None
        return cls(open_slots.fit_roles(snapshot, splitter, runtime), keys)


class CandidateGenerator:
    """Works on the snapshot that a model has in view."""

    def __init__(
        self, model: Model, model_input: ModelInput, slots: OpenSlots, targets: Ints, limit: int = 0
    ) -> None:
        """Searches only for the `targets`, and more widely for a high `limit`."""
        self.model, self.model_input, self.slots, self.targets = model, model_input, slots, targets
        self.snapshot = snapshot = model.snapshot
        self.constraints = Constraints(snapshot)
        self._rates = slots.roles.read(open_slots.entity_bags(snapshot.vocabulary, snapshot.facts))
        self.known = taken_answers(snapshot.facts, snapshot.identity)
        # Half of a small graph's statements, and a sixth of a large one's, up to a cap for time.
        size = int(np.sum(~snapshot.is_given))
        by_size = max(min(size // 2, 5000), min(size // 6, 100_000))
        self.max_queries = max(by_size, 2 * limit, LEAST_QUERIES)

    def fit_to_budget(self, share: float) -> None:
        """Under a time budget, time some queries, and ask as many as fit this share of it."""
        runtime, facts = self.model.runtime, self.snapshot.facts
        if not runtime.budget.is_limited:
            return
        queries = Queries(facts, runtime.rng("timed queries").choice(len(facts.roles), _TIMED))
        queries = queries[self.known.affordable(queries)]
        self.model.propose(queries[:1], 1, self.known)
        before = runtime.budget.left
        self.model.propose(queries, ANSWERS, self.known)
        a_second = len(queries) / max(before - runtime.budget.left, 1e-3)
        # What the searches for triples, qualifiers and keyed facts ask, in `max_queries`.
        has_keys, has_keyed = self.slots.keys is not None, len(self.snapshot.identity.pairs) > 0
        a_second *= share / (1.25 + 0.5 * has_keys + 3 * has_keyed)
        self.max_queries = runtime.budget.affordable(self.max_queries, a_second, LEAST_QUERIES)

    def search(self, kind: Kind, name: str) -> Candidates:
        """The candidates of one of a kind's searches that its constraints allow."""
        found = kind.searches()[name](self)
        return found.take(kind.allowed(found.statements, self.constraints)) if len(found) else found

    def open_roles(self, targets: Ints) -> tuple[Ints, Ints]:
        """The entities and roles that most likely lack a fact, of these relations."""
        wanted = among(target_of(self.slots.roles.outcomes), targets)
        usual, leads = _likeliest(self._rates, wanted, self.max_queries), self._leads.tocoo()
        led = np.flatnonzero(among(target_of(leads.col), targets))
        led = led[np.argsort(-leads.data[led], kind="stable")[: self.max_queries]]
        return np.append(usual[0], leads.row[led]), np.append(usual[1], leads.col[led])

    @cached_property
    def _leads(self) -> Matrix:
        """By entity and role, the chance of the model's likeliest lead."""
        (entities, roles, chances), vocabulary = self.model.leads(), self.snapshot.vocabulary
        order = np.argsort(-chances, kind="stable")
        best = order[rank_within(entities[order] * vocabulary.n_roles + roles[order]) == 0]
        shape = vocabulary.n_entities, vocabulary.n_roles
        return sparse.csr_array((chances[best], (entities[best], roles[best])), shape=shape)

    def open_rate(self, entities: Ints, roles: Ints) -> Floats:
        """The log of the number of facts that each entity is expected to lack in its role."""
        rates = to_numpy(self._rates.at(entities[:, None], roles)).ravel()
        if not self._leads.nnz or not len(rates):
            return rates
        with np.errstate(divide="ignore"):
            led: Floats = np.log(self._leads[entities, roles], dtype=np.float32)
        return np.asarray(np.maximum(rates, led))

    def times_played(self, entities: Ints, roles: Ints) -> Floats:
        return self._rates.had(entities, roles)

    def open_keys(self, most: int) -> tuple[Statements, Ints, Floats, Floats]:
        """The statements and keys that most likely lack a value: with log rates, and values had."""
        facts, net = self.snapshot.facts, self.slots.keys
        if net:
            facts = facts.take(open_slots.qualified_relations(facts))
            rates = net.read(open_slots.statement_bags(self.snapshot.vocabulary, facts))
            rows, keys = _likeliest(rates, among(role_of(net.outcomes, KEY), self.targets), most)
        if not net or not len(rows):
            return Statements.build(()), np.zeros(0, np.int64), np.zeros(0), np.zeros(0)
        rate = to_numpy(rates.at(rows[:, None], keys)).ravel()
        return facts.take(rows), keys, rate, rates.had(rows, keys)

    def answer(
        self, task: str, queries: Queries, rates: Floats, answers: int, most: int
    ) -> tuple[Ints, Ints, Floats]:
        """The `most` likeliest answers overall, best first: query number, entity and features."""
        order = queries.by_role()
        found = Proposals.concat([
            self.model.propose(queries[order[part]], answers, self.known)
            for part in chunks(len(queries), _BETWEEN_REPORTS, task, self.model.runtime.progress)
        ])  # fmt: skip
        rates = rates[order]
        priors = rates[:, None] + found.log_chances
        best = np.argsort(-priors, axis=None, kind="stable")[:most]
        rows, ranks = np.unravel_index(best[np.isfinite(priors.ravel()[best])], priors.shape)
        own = [priors[rows, ranks], rates[rows], found.log_chances[rows, ranks], np.log1p(ranks)]
        parts = np.column_stack(own).clip(LOG_FLOOR), found.features[rows, ranks]
        return order[rows], found.entities[rows, ranks], np.hstack(parts, dtype=np.float32)

    def weigh(self, task: str, queries: Queries) -> Floats:
        """The model's log chance and features for what now fills each blank."""
        found = Proposals.concat([
            self.model.weigh(queries[part], self.known)
            for part in chunks(len(queries), _BETWEEN_REPORTS, task, self.model.runtime.progress)
        ])  # fmt: skip
        return np.hstack([found.log_chances.clip(LOG_FLOOR), found.features.squeeze(1)])

    def with_likely_qualifiers(self, triples: Statements) -> Statements:
        """Add each qualifier whose key and value together are more likely than not."""
        vocabulary, facts = self.snapshot.vocabulary, self.snapshot.facts
        keys = predicate_of(self.targets[is_key(self.targets)])
        if not len(keys) or not len(triples):
            return triples
        has = key_counts(vocabulary, facts, facts.is_qualifier).sign()

        def among_alike(*columns: str) -> tuple[np.ndarray, np.ndarray]:
            """For each triple, count the facts that share these columns: by key, and in all."""
            ours, theirs = (mix(*(getattr(part, c) for c in columns)) for part in (triples, facts))
            groups, group = np.unique(ours, return_inverse=True)
            rows = np.flatnonzero((member := find(groups, theirs)) >= 0)
            members = tally(member[rows], rows, (len(groups), len(facts)))
            return (members @ has)[group][:, keys].toarray(), members.sum(axis=1)[group, None]

        having, alike = among_alike("relations")
        usual = having / np.maximum(alike, 1)
        ends = [among_alike("relations", end) for end in ("heads", "tails")]
        shares = np.mean([(having + usual) / (alike + 1) for having, alike in ends], axis=0)
        shares[key_counts(vocabulary, triples, triples.is_qualifier)[:, keys].toarray() > 0] = 0
        rows, columns = np.nonzero(shares >= _LIKELY)
        if not len(rows):
            return triples
        blanks = triples.take(rows).with_qualifier(keys[columns], triples.heads[rows])
        queries = Queries(blanks, blanks.lasts)
        best = self.model.propose(queries, 1, self.known)
        values = best.entities.ravel()
        likely = shares[rows, columns] * np.exp(best.log_chances.ravel()) >= _LIKELY
        likely &= self.constraints.can_play(queries.roles, values)
        added = np.column_stack([rows, keys[columns], values])[likely]
        return Statements.build(triples.triples, np.concatenate([triples.qualifiers, added]))


def _likeliest(rates: Rates, wanted: Mask, most: int) -> tuple[Ints, Ints]:
    """The items and outcomes of the highest rates, among the wanted outcomes."""
    columns = np.flatnonzero(wanted)
    codes, values, least = np.zeros(0, np.int64), np.zeros(0, np.float32), _LEAST_RATE
    for part in chunks(len(rates) if len(columns) else 0, 4 * chunk_size(len(wanted))):
        block = to_numpy(rates.rows(part))[:, columns].ravel()
        above = np.flatnonzero(block > least)
        codes = np.concatenate([codes, above + part.start * len(columns)])
        values = np.concatenate([values, block[above]])
        if len(values) > 2 * most or (len(values) > most and part.stop == len(rates)):
            best = np.argsort(-values, kind="stable")[:most]
            codes, values, least = codes[best], values[best], values[best[-1]]
    items, column = np.divmod(codes, max(len(columns), 1))
    return items, rates.net.outcomes[columns[column]]
