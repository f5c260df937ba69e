"""Finds the duplicates in one population."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from kgcomplete.data.arrays import Floats, Hashes, Ints, Mask, among, distinct_pairs, find, mix
from kgcomplete.learn.choice import Choice
from kgcomplete.suggesting.duplicates import groups, scoring, sources
from kgcomplete.suggesting.duplicates.blocking import candidate_pairs
from kgcomplete.suggesting.duplicates.comparison import Comparison, table_of
from kgcomplete.suggesting.duplicates.records import Records

_SUREST = 0.99  # Nothing here was tested on known answers.
_FLOOR = 1e-9  # Only a verdict or a source rules a pair out.
_MOVES = 0.4  # How far verdicts may move a weight, as a share of it, in standard deviations.


class Pairs(NamedTuple):
    """Records by their rows, the lower first, with the chance that they are one."""

    firsts: Ints
    seconds: Ints
    chances: Floats

    def take(self, kept: Ints | Mask) -> Pairs:
        return Pairs(self.firsts[kept], self.seconds[kept], self.chances[kept])


class Known(NamedTuple):
    """Two records by their rows. `teaches` if someone judged that pair by itself."""

    first: int
    second: int
    is_same: bool
    teaches: bool


class Finder:
    """`Records.name` must be set."""

    def __init__(self, records: Records, known: Sequence[Known] | None) -> None:
        """With None, it is blind even to `SAME_AS`."""
        self.records, table = records, np.array(known or [], np.int64).reshape(-1, 4)
        firsts, seconds = np.sort(table[:, :2], axis=1).T
        self._known, self._judged = Pairs(firsts, seconds, 1.0 * table[:, 2]), table[:, 3] > 0
        self._things = members = records.population.members
        if known is not None:
            self._things = records.population.nodes.graph.representatives[members]
        comparison = self._compared(candidate_pairs(records))
        self.sources = sources.sources_of(comparison)
        if self.sources:
            comparison = self._compared(candidate_pairs(records, self.sources.numbers))
            self._candidates = self._matched(comparison, self.sources)
        else:
            self._candidates = self._scored(self._widened(comparison))

    @property
    def is_taught(self) -> bool:
        return bool(self._judged.any())

    def _compared(self, *pairs: tuple[Ints, Ints]) -> Comparison:
        firsts, seconds = np.hstack([self._known[:2], *pairs])
        return Comparison(self.records, *distinct_pairs(firsts, seconds))

    def _widened(self, comparison: Comparison) -> Comparison:
        """Where many share a name, they crowd out those that spell it otherwise."""
        name = self.records.name
        if not name or name.times[name.times > 5].sum() < len(self.records) / 10:
            return comparison
        others = candidate_pairs(self.records, name.numbers)
        return self._compared((comparison.firsts, comparison.seconds), others)

    def _verdicts(self, firsts: Ints, seconds: Ints) -> Floats:
        """1, 0 or NaN. What holds for a node holds for all that are the same as it."""

        def keys(ones: Ints, others: Ints) -> Hashes:
            return (mix(self._things[ones]) + mix(self._things[others]))[: len(ones)]

        refused = self._known.take(self._known.chances == 0)
        verdicts = np.where(among(keys(firsts, seconds), keys(*refused[:2])), 0, np.nan)
        return np.where(self._things[firsts] == self._things[seconds], 1, verdicts)

    def _matched(self, comparison: Comparison, found: sources.Sources) -> Pairs:
        ends, verdicts = (comparison.firsts, comparison.seconds), self._verdicts(*comparison.ends)
        return Pairs(*ends, sources.matched(comparison, found, verdicts))

    def _scored(self, comparison: Comparison) -> Pairs:
        features, sorts = comparison.features(), scoring.sorts_of(comparison.names)
        columns = table_of(features)
        weights = np.array([each.weight for each in features], np.float64)
        is_soft = np.array([each.is_soft for each in features])
        hard, soft = (columns @ (weights * side) for side in (~is_soft, is_soft))
        self._odds, trust = scoring.priors(sorts, hard, soft, self._verdicts(*comparison.ends))
        weights[is_soft] *= trust
        self._choice = Choice(np.concatenate([weights, self._odds, [0]]))
        if self.is_taught:
            judged = self._known.take(self._judged)
            deviations = _MOVES * np.concatenate([np.abs(weights), np.full(len(self._odds) + 1, 2)])
            examples = (
                self._terms(Comparison(self.records, *judged[:2])),
                np.arange(len(judged.firsts)),
            )
            self._choice = Choice.fit(
                *examples, judged.chances, self._choice.weights, deviations + 0.1
            )
        terms = np.column_stack([columns, np.eye(len(self._odds), dtype=np.float32)[sorts]])
        return Pairs(*comparison.ends, expit(self._choice.log_odds(terms)))

    def _terms(self, comparison: Comparison) -> Floats:
        sorts = np.eye(len(self._odds))[scoring.sorts_of(comparison.names)]
        return np.column_stack([table_of(comparison.features()), sorts])

    def chances(self, firsts: Ints, seconds: Ints) -> Floats:
        """For any pairs, each by itself."""
        if self.sources:
            known = self._candidates
            at = find(known.firsts << 32 | known.seconds, firsts << 32 | seconds)
            ones, others = self.sources.numbers[firsts], self.sources.numbers[seconds]
            chances = np.append(known.chances, 0)[at].clip(_FLOOR) * ((ones != others) | (ones < 0))
        else:
            terms = self._terms(Comparison(self.records, firsts, seconds))
            chances = expit(self._choice.log_odds(terms)).clip(_FLOOR)
        verdicts = self._verdicts(firsts, seconds)
        return np.where(np.isnan(verdicts), chances, verdicts)

    def pairs(self) -> Pairs:
        """Those that are not yet known, the likeliest first: one for each two things."""
        found = self._candidates
        verdicts = self._verdicts(*found[:2])
        found = found._replace(chances=np.where(np.isnan(verdicts), found.chances, verdicts))
        sets = groups.neighbourhoods(*found, len(self.records))
        if sets:
            ends = groups.all_pairs(sets)
            joint = Pairs(*ends, groups.consistent(sets, self.chances(*ends)))
            is_joint = among(mix(*found[:2]), mix(*ends))
            is_set = among(np.arange(len(self.records)), np.concatenate(sets))
            # What leads out of a set was too weak to be weighed with it.
            is_stray = (is_set[found.firsts] | is_set[found.seconds]) & (found.chances >= 0.5)
            alone = found.take(~is_joint & ~is_stray)
            found = Pairs._make(map(np.concatenate, zip(joint, alone, strict=True)))
        found = found.take(np.isnan(self._verdicts(*found[:2])) & (found.chances > 0))
        found = found.take(np.argsort(-found.chances, kind="stable"))
        things = mix(self._things[found.firsts]) + mix(self._things[found.seconds])
        found = found.take(np.sort(np.unique(things[: len(found.firsts)], return_index=True)[1]))
        return found._replace(chances=found.chances * _SUREST)
