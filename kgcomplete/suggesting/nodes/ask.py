"""Answers a question about one node: a property, its labels, or which node is the same."""

import numpy as np

from kgcomplete.config.settings import Settings
from kgcomplete.data import terms
from kgcomplete.data.arrays import find
from kgcomplete.data.magnitudes import within
from kgcomplete.data.node_graph import LABEL
from kgcomplete.data.same_as import SAME_AS
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.errors import InputError, NoDataError
from kgcomplete.learn.runtime import Runtime
from kgcomplete.suggesting.ask import BLANK, Answer
from kgcomplete.suggesting.duplicates import suggest as duplicates
from kgcomplete.suggesting.duplicates.finder import Finder, Pairs
from kgcomplete.suggesting.lookup import Lookup
from kgcomplete.suggesting.nodes.index import NONE, Nodes
from kgcomplete.suggesting.nodes.slots import label_slot, property_slot
from kgcomplete.suggesting.values.completion import Completion


def is_about_node(snapshot: Snapshot, relation: str) -> bool:
    """A relation of the same name comes first."""
    if relation.casefold() == SAME_AS.casefold() or relation == LABEL:
        return True
    return relation in snapshot.nodes.keys and relation not in dict(snapshot.relation_sizes)


class NodeAsker:
    """What it has fitted for one question serves the next."""

    def __init__(self, snapshot: Snapshot, settings: Settings, runtime: Runtime) -> None:
        self.snapshot, self.settings, self.runtime = snapshot, settings, runtime
        self.nodes, self.vocabulary = Nodes(snapshot.nodes), snapshot.nodes.vocabulary
        self.lookup = Lookup(self.vocabulary, lambda _, found: found >= 0)
        self._completions: dict[tuple[str, str], Completion] = {}
        self._finders: dict[str, Finder] = {}

    def ask(self, head: str, relation: str, tail: str, count: int) -> list[Answer]:
        if relation.casefold() == SAME_AS.casefold():
            head, tail = (tail, head) if head == BLANK else (head, tail)
            other = None if tail == BLANK else self.lookup.entity(tail, None)
            return self._doubles(self.lookup.entity(head, None), other)[:count]
        if head == BLANK:
            raise InputError(f"Name a node, and ask for its {relation} with {BLANK} as the tail.")
        node = int(self.snapshot.nodes.representatives[self.lookup.entity(head, None)])
        answers = self._values(self._completion(node, relation), node)
        if tail == BLANK:
            return answers[:count]
        for each in answers:
            is_within = each.key and terms.bounds(each.key) and within(each.key, tail) is not None
            if is_within or (each.key is not None and terms.display(each.key) == tail):
                return [each]
        return [Answer(tail, None, 0.0, False)]

    def _completion(self, node: int, name: str) -> Completion:
        populations = self.nodes.by_widest_label() if name == LABEL else self.nodes.by_main_label()
        everyone = self.nodes.everyone() if name == LABEL else None
        population = next((each for each in populations if node in each.members), everyone)
        if not population or not (name == LABEL or name in population.keys):
            raise InputError(f"No node like {self.vocabulary.names[node]!r} has {name!r}.")
        if (population.label, name) not in self._completions:
            slot = (
                label_slot(population, self.settings)
                if name == LABEL
                else property_slot(population, name, self.settings)
            )
            completion = Completion(slot, self.runtime.rng(slot.title))
            self._completions[population.label, name] = completion
        return self._completions[population.label, name]

    def _values(self, completion: Completion, node: int) -> list[Answer]:
        """Those that it has, and then others, each with its chance if the node should have one."""
        slot = completion.slot
        rows = find(slot.population.members, np.array([node]))
        if slot.refusal:
            raise NoDataError(f"{slot.title} is not predicted, because {slot.refusal}.")
        held = map(slot.value, slot.values[slot.rows == rows[0]].tolist())
        answers = [Answer(terms.display(value), value, 1.0, True) for value in held]
        if slot.has[rows[0]]:
            found = [x for x in completion.further(rows, 0) if x.row == rows[0]]
        elif completion.refusal:
            raise NoDataError(f"The backtest cannot vouch for {slot.title}: {completion.refusal}.")
        else:
            found = list(completion.for_gaps(rows, np.ones(len(slot.has)), 0, any_width=True))
        for proposal in sorted(found, key=lambda each: -each.confidence):
            own = completion.suggestion(proposal)
            answers.append(
                Answer(own.shown, terms.plain(own.answer), own.confidence, False, own.reasons)
            )
        return answers

    def _doubles(self, node: int, other: int | None) -> list[Answer]:
        same = self.snapshot.nodes.representatives
        known = np.setdiff1d(np.flatnonzero(same == same[node]), [node]).tolist()
        answers = [self._named(each, 1.0, True, []) for each in known if other in (None, each)]
        if answers and other is not None:
            return answers
        finder = self._finder(node)
        members = finder.records.population.members
        pairs, ends = finder.pairs(), np.sort(find(members, np.array([node, other or 0])))
        things = same[members[np.stack(pairs[:2])]]
        kept = (things == same[node]).any(0)
        if other is not None:
            if NONE in ends or other == node:
                return [self._named(other, float(other == node), other == node, [])]
            kept &= (things == same[other]).any(0)
        pairs = pairs.take(kept)
        if other is not None and not kept.any():
            pairs = Pairs(ends[:1], ends[1:], finder.chances(ends[:1], ends[1:]))
        for first, second, own in zip(
            *pairs[:2], duplicates.suggestions(finder, pairs), strict=True
        ):
            double = members[second if same[members[first]] == same[node] else first]
            answers.append(self._named(double, own.confidence, False, own.reasons))
        return answers

    def _named(self, node: int, chance: float, is_known: bool, reasons: list[str]) -> Answer:
        key = terms.plain(self.vocabulary.terms[node])
        return Answer(self.vocabulary.distinct_names[node], key, chance, is_known, reasons)

    def _finder(self, node: int) -> Finder:
        for finder in self._finders.values():
            if node in finder.records.population.members:
                return finder
        verdicts = [each for each in self.snapshot.feedback if not each.is_outcome]
        for records in duplicates.searched(Nodes(self.snapshot.nodes, apart=True), self.settings):
            if node in (population := records.population).members:
                finder = Finder(records, duplicates.known_pairs(population, verdicts))
                return self._finders.setdefault(population.label, finder)
        raise NoDataError(
            f"Nodes like {self.vocabulary.names[node]!r} are not searched for duplicates: they are "
            "too few, have no names, or are left out by the settings."
        )
