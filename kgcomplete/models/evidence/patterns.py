"""Rules over whole statements: a statement that shares several entities with a query, in given
roles, has the answer in a given role. A pattern is those roles, known by a hash."""

from dataclasses import dataclass

import numpy as np

from kgcomplete.data.archive import Tree
from kgcomplete.data.arrays import Floats, Ints, find, mix
from kgcomplete.data.queries import Queries
from kgcomplete.learn.runtime import in_threads
from kgcomplete.models.evidence.adjacency import EdgeIndex, Incidence, Probes, kernel
from kgcomplete.progress import chunks

_STATEMENTS = 400
_MATCHES = 256
_QUERIES = 200_000


@dataclass(frozen=True)
class Patterns:
    hashes: Ints
    precisions: Floats

    @classmethod
    def count(cls, index: EdgeIndex, folds: Ints) -> "Patterns":
        """Hide each fold in turn, and ask for its facts. Facts in fold -1 are never hidden."""
        queries = Queries.every(index.facts)
        queries = queries[((folds >= 0) & (index.facts.sizes > 2))[queries.rows]]
        queries = queries[mix(queries.slots).argsort()[:_QUERIES]]
        found = [np.zeros((0, 2), np.int64)]
        for fold in np.unique(folds[queries.rows]):
            facts, asked = index.incidence(folds != fold), queries[folds[queries.rows] == fold]

            def trials(part: slice, facts: Incidence = facts, asked: Queries = asked) -> Ints:
                query, entity, pattern = _matches(facts, Probes.of(asked[part]))
                return np.column_stack([pattern, entity == asked[part].answers[query]])

            found += in_threads(trials, chunks(len(asked), 1024))
        patterns, hits = np.concatenate(found).T
        hashes, pattern, trials_of = np.unique(patterns, return_inverse=True, return_counts=True)
        precisions = (np.bincount(pattern, hits, len(hashes)) + 0.1) / (trials_of + 2)
        return cls(hashes[trials_of > 1], precisions[trials_of > 1].astype(np.float32))

    def features(self, facts: Incidence, probes: Probes, candidates: Ints) -> Floats:
        """For each candidate: its best pattern's precision, and the sum over its matches."""
        query, entity, pattern = _matches(facts, probes)
        precision = np.append(self.precisions, np.float32(0.05))[find(self.hashes, pattern)]
        match, place = np.nonzero(candidates[query] == entity[:, None])
        best, total = np.zeros((2, *candidates.shape), np.float32)
        np.maximum.at(best, (query[match], place), precision[match])
        np.add.at(total, (query[match], place), precision[match])
        both = np.log(np.stack([best, total], -1) * 100 + 1)
        return np.concatenate([both, both - both.max(1, keepdims=True)], -1)

    def to_tree(self) -> Tree:
        return vars(self)


def _matches(facts: Incidence, probes: Probes) -> Ints:
    """Three rows: the query, the entity that a pattern predicts for it, and the pattern."""
    out = np.empty((_MATCHES * (len(probes.offsets) - 1), 3), np.int64)
    return out[: _match(facts, probes, out)].T


@kernel
def _scrambled(value: int) -> int:
    value = (value ^ (value >> 29)) * -0x40A7B892E31B1A47
    return (value ^ (value >> 32)) * -0x6B2FB644ECCEEE15


@kernel
def _match(facts: Incidence, probes: Probes, out: Ints) -> int:
    mentions, rows, offsets, roles, entities = facts
    count = 0
    for query in range(len(probes.offsets) - 1):
        start, stop, limit = probes.offsets[query], probes.offsets[query + 1], count + _MATCHES
        # A statement with two of the entities has one that is not the commonest.
        commonest, most = start, -1
        for probe in range(start, stop):
            size = mentions[probes.entities[probe] + 1] - mentions[probes.entities[probe]]
            if size > most:
                commonest, most = probe, size
        for probe in range(start, stop):
            low, high = mentions[probes.entities[probe]], mentions[probes.entities[probe] + 1]
            for mention in range(low, low if probe == commonest else min(high, low + _STATEMENTS)):
                first, last = offsets[rows[mention]], offsets[rows[mention] + 1]
                pattern, shared, met_before = min(stop - start, 5) + 8 * roles[first], 0, False
                for other in range(start, stop):
                    for slot in range(first, last):
                        if entities[slot] == probes.entities[other]:
                            pattern += _scrambled(_scrambled(probes.types[other]) + roles[slot])
                            shared += 1
                            met_before |= other < probe and other != commonest
                            break
                for slot in range(first, last if shared > 1 and not met_before else first):
                    new = count < limit
                    for other in range(start, stop):
                        new = new and entities[slot] != probes.entities[other]
                    if new:
                        out[count, 0], out[count, 1] = query, entities[slot]
                        out[count, 2] = _scrambled(pattern) + roles[slot]
                        count += 1
    return count
