"""The suggestions about nodes: their properties, their labels and their duplicates.

Nothing of this is stored with the model. It is fitted afresh from each snapshot.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kgcomplete.config.settings import Settings
from kgcomplete.data import terms
from kgcomplete.data.arrays import Ints
from kgcomplete.data.node_graph import Decided
from kgcomplete.data.plural import counted, listed
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.learn.runtime import Runtime
from kgcomplete.progress import chunks
from kgcomplete.suggesting.attempt import REFUSALS
from kgcomplete.suggesting.confidence.recalibration import Recalibration
from kgcomplete.suggesting.duplicates import suggest as duplicates
from kgcomplete.suggesting.duplicates.finder import Finder, Pairs
from kgcomplete.suggesting.gaps.account import Row
from kgcomplete.suggesting.kinds import MissingLabel, MissingProperty, Suggestion, statement_kinds
from kgcomplete.suggesting.nodes import gaps
from kgcomplete.suggesting.nodes.index import Nodes
from kgcomplete.suggesting.nodes.slots import Slot, slots_of
from kgcomplete.suggesting.values.completion import Completion, Proposal

_LEAST_ASKED, _ASKED_PER_SUGGESTION = 50_000, 5  # Nodes in one slot, to bound the time.
_MARGIN = 0.5  # Verdicts may lift a proposal from this share of the least confidence.
_HOPELESS = 0.001  # Less is never suggested, since any two nodes have some chance.
_NO_TIME = "the time budget ran out"


@dataclass
class NodeResults:
    suggestions: list[Suggestion] = field(default_factory=list)
    gaps: list[Row] = field(default_factory=list)
    quality: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def suggest(snapshot: Snapshot, settings: Settings, runtime: Runtime) -> NodeResults:
    results = NodeResults()
    if len(snapshot.nodes):
        _Values(snapshot, settings, runtime).add_to(results)
        _add_duplicates(snapshot, settings, runtime, results)
    verdicts = sum(x.kind not in statement_kinds() and not x.is_outcome for x in snapshot.feedback)
    if verdicts:
        results.notes.append(
            f"Suggestions about nodes learned from {counted(verdicts, 'verdict')}."
        )
    return results


def _least(settings: Settings) -> float:
    return max(settings.min_confidence, _HOPELESS)


class _Values:
    """One slot's models are dropped before the next one's are made, to spare memory.

    So a proposal is put into words at once, if it is among the best so far.
    """

    def __init__(self, snapshot: Snapshot, settings: Settings, runtime: Runtime) -> None:
        self.nodes, self.settings, self.runtime = Nodes(snapshot.nodes), settings, runtime
        kinds = MissingProperty.kind, MissingLabel.kind
        self.recalibration = Recalibration([x for x in snapshot.feedback if x.kind in kinds])
        self.decided, self.least = set(snapshot.nodes.decided), _least(settings)
        self.best: dict[str, list[tuple[Suggestion, Slot, int]]] = {kind: [] for kind in kinds}

    def add_to(self, results: NodeResults) -> None:
        tried: list[tuple[Slot, str, Ints, Ints]] = []
        for slot in self._slots():
            refusal, asked, found = slot.refusal, self._asked(slot), list[Proposal]()
            if not refusal and (len(asked) or self._has_lists(slot)):
                if self.runtime.budget.left > 0:
                    completion = Completion(slot, self.runtime.rng(slot.title))
                    found, refusal = self._proposals(completion, asked), completion.refusal
                    results.quality.append(completion.quality())
                    self._keep_best(completion, found)
                else:
                    refusal = _NO_TIME
            tried.append((slot, refusal, asked, np.array([each.row for each in found], np.int64)))
        chosen = [*own for own in self.best.values()]
        results.suggestions += [suggestion for suggestion, _, _ in chosen]
        for slot, refusal, asked, answered in tried:
            suggested = np.array([row for _, own, row in chosen if own is slot], np.int64)
            why = REFUSALS.get(refusal, refusal)
            attempt = gaps.Attempt(why, self.least, asked, answered, suggested)
            results.gaps += gaps.slot_rows(slot, attempt)

    def _slots(self) -> Iterator[Slot]:
        slots, task = list(slots_of(self.nodes, self.settings)), "Finding properties and labels"
        return (slots[part.start] for part in chunks(len(slots), 1, task, self.runtime.progress))

    @property
    def _most_asked(self) -> int:
        return max(_LEAST_ASKED, _ASKED_PER_SUGGESTION * self.settings.limit)

    def _asked(self, slot: Slot) -> Ints:
        """The gaps that could reach the least confidence, the likeliest losses first."""
        rows = np.flatnonzero((slot.lost > 0) & (slot.lost >= self.least))
        return np.sort(rows[np.argsort(-slot.lost[rows], kind="stable")[: self._most_asked]])

    @staticmethod
    def _has_lists(slot: Slot) -> bool:
        return (
            slot.own.is_list and slot.required is not False and len(slot.rows) > int(slot.has.sum())
        )

    def _proposals(self, completion: Completion, asked: Ints) -> list[Proposal]:
        """Those that may be suggested, the most confident first."""
        slot, kind, node_terms = completion.slot, completion.kind.kind, self.nodes.vocabulary.terms
        floor = self.least * (_MARGIN if self.recalibration.corrects(kind, slot.title) else 1)
        found = list(completion.for_gaps(asked, slot.lost, floor))
        if self._has_lists(slot):
            found += completion.further(np.flatnonzero(slot.has)[: self._most_asked], floor)
        found = [
            each
            for each in completion.corrected(found, self.recalibration)
            for node in [node_terms[completion.node(each)]]
            if each.confidence >= self.least and not terms.is_ambiguous(node)
            if Decided(kind, node, slot.name, each.claim) not in self.decided
        ]
        found.sort(key=lambda each: -each.confidence)
        if slot.own.is_list:
            return found
        firsts = {each.row: each for each in reversed(found)}
        return [each for each in found if firsts[each.row] is each]

    def _keep_best(self, completion: Completion, found: list[Proposal]) -> None:
        limit, best = self.settings.limit, self.best[completion.kind.kind]
        to_beat = best[limit - 1][0].confidence if 0 < limit <= len(best) else -1
        good = [each for each in found[:limit] if each.confidence > to_beat]
        best += [(completion.suggestion(each), completion.slot, each.row) for each in good]
        best[:] = sorted(best, key=lambda each: -each[0].confidence)[:limit]


def _add_duplicates(
    snapshot: Snapshot, settings: Settings, runtime: Runtime, results: NodeResults
) -> None:
    """Under the limit, the pairs that join a group come before those that repeat it."""
    searched = list(duplicates.searched(Nodes(snapshot.nodes, apart=True), settings))
    verdicts = [each for each in snapshot.feedback if not each.is_outcome]
    found: list[tuple[Finder, Pairs]] = []
    passed: list[str] = []
    for _ in chunks(len(searched), 1, "Finding duplicates", runtime.progress):
        records = searched.pop(0)
        if runtime.budget.left <= 0:
            passed.append(records.population.label)
            continue
        finder = Finder(records, duplicates.known_pairs(records.population, verdicts))
        pairs = duplicates.placeable(finder, finder.pairs())
        if len((pairs := pairs.take(pairs.chances >= _least(settings))).chances):
            found.append((finder, pairs))
    if passed:
        results.notes.append(f"Not searched for duplicates, because {_NO_TIME}: {listed(passed)}.")
    ranks = [own.chances + duplicates.is_spanning(own, len(x.records)) for x, own in found]
    owners = np.repeat(np.arange(len(found)), list(map(len, ranks)))
    best = np.argsort(-np.concatenate([np.zeros(0), *ranks]), kind="stable")[: settings.limit]
    counts = Counter(owners[best].tolist())
    for number, (finder, pairs) in enumerate(found):
        chosen = pairs.take(np.argsort(-ranks[number], kind="stable")[: counts[number]])
        results.suggestions += duplicates.suggestions(finder, chosen)
        surest = np.zeros(len(finder.records))
        np.maximum.at(surest, np.append(*pairs[:2]), np.tile(pairs.chances, 2))
        having, shown = (len(np.union1d(*each[:2])) for each in (pairs, chosen))
        results.gaps += gaps.duplicate_rows(finder.records.population, having, shown, surest.sum())
