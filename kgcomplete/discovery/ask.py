"""Fill in one element of a statement, or say how likely a whole one is."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from kgcomplete.data import terms
from kgcomplete.data.arrays import Ints
from kgcomplete.data.queries import Blank, Queries
from kgcomplete.data.statements import HEAD, KEY, MAX_QUALIFIERS, TAIL, Statements
from kgcomplete.data.wording import statement_words
from kgcomplete.discovery.backtest import Trained
from kgcomplete.discovery.candidates import Finder
from kgcomplete.discovery.lookup import Lookup
from kgcomplete.errors import InputError, NoDataError
from kgcomplete.learn.ranking import checked
from kgcomplete.learn.runtime import to_numpy

BLANK = "?"
_CONSIDERED = 200


@dataclass(frozen=True)
class Answer:
    """
    Attributes:
        answer, key: The display name and the key of what fills the blank, or the whole statement.
        probability: For a blank, the chance that this is the answer if one is missing. For a
            whole statement, the chance that it is true. 1 if the graph has it.
        scores: The model's own scores of the filled statement, if it has any to show.
    """

    answer: str
    key: terms.Value | None
    probability: float
    known: bool
    reasons: list[str] = field(default_factory=list)
    scores: dict[str, float] = field(default_factory=dict)


class Asker:
    def __init__(self, trained: Trained) -> None:
        self.trained, self.model = trained, trained.model
        self.finder = Finder(trained.model, trained.slots, trained.vouched)
        self.snapshot = self.finder.snapshot
        self.lookup = Lookup(self.snapshot.vocabulary, self.finder.constraints.fit)

    def ask(self, elements: Sequence[str], count: int) -> list[Answer]:
        """`elements` is head, relation, tail, then keys and values in turn."""
        if elements.count(BLANK) > 1:
            raise InputError(f"Only one element can be {BLANK}.")
        if len(elements) > 3 + 2 * MAX_QUALIFIERS:
            raise InputError(f"A statement can have at most {MAX_QUALIFIERS} qualifiers.")
        statement = self._statement(elements)
        if len(elements) > 3 and not self.model.reads_qualifiers:
            raise InputError(
                f"The {self.model.name} model ignores qualifiers. Ask about the triple alone, "
                "or train another model."
            )
        if BLANK not in elements:
            return self._with_scores([self._likelihood(statement)], statement)
        position = elements.index(BLANK)
        blank: Blank = "predicate" if position % 2 else "entity"
        query = Queries(statement, np.array([(position + 1) // 2]), blank)
        return (self._predicates if position % 2 else self._entities)(query, count)

    def _with_scores(self, answers: list[Answer], statements: Statements) -> list[Answer]:
        details = self.model.details(statements)
        return [
            replace(answer, scores={name: float(each[row]) for name, each in details.items()})
            for row, answer in enumerate(answers)
        ]

    def _statement(self, elements: Sequence[str]) -> Statements:
        """A blank becomes entity or predicate 0."""
        names = [elements[1], *elements[1::2]]
        predicates = [None if name == BLANK else self.lookup.predicate(name) for name in names]
        for name, predicate in zip(names, predicates, strict=True):
            if predicate is not None and predicate >= self.trained.vocabulary.n_predicates:
                raise InputError(f"{name!r} is newer than the model. Run `kgcomplete train` first.")
        roles = [3 * (p or 0) + min(slot, KEY) for slot, p in enumerate(predicates)]
        entities = [
            0 if text == BLANK else self.lookup.entity(text, None if predicate is None else role)
            for text, predicate, role in zip(elements[::2], predicates, roles, strict=True)
        ]
        return Statements(np.array([0, len(roles)]), np.int32(roles), np.int32(entities))  # type: ignore[arg-type]

    def _known(self, query: Queries) -> Ints:
        """The answers given by facts that hold all the rest, and perhaps further qualifiers."""
        facts, asked, slot = self.snapshot.facts, query.statements, int(query.slots[0])
        loose = query.blank == "predicate" and slot == TAIL
        holds = np.ones(len(facts), bool)
        for other in np.setdiff1d(np.arange(len(asked.roles)), slot):
            roles = facts.roles % 3 if loose and other == HEAD else facts.roles
            role = HEAD if loose and other == HEAD else asked.roles[other]
            there = (roles == role) & (facts.entities == asked.entities[other])
            holds &= np.bincount(facts.owners[there], minlength=len(facts)) > 0
        if query.blank == "entity":
            return np.unique(
                facts.entities[holds[facts.owners] & (facts.roles == asked.roles[slot])]
            )
        same = (facts.roles % 3 == min(slot, KEY)) & (facts.entities == asked.entities[slot])
        return np.unique(facts.roles[holds[facts.owners] & same] // 3)

    def _entities(self, query: Queries, count: int) -> list[Answer]:
        words, known = self.snapshot.vocabulary, self._known(query)
        found = self.model.propose(query, _CONSIDERED)
        entities, chances = found.entities[0], np.exp(found.log_chances[0])
        repeated = query[np.zeros(len(entities), int)]
        new = (chances > 0) & ~np.isin(entities, known)
        new &= self.finder.constraints.fit(repeated.roles, entities)
        new &= ~self._denied(repeated.filled(entities))
        chances = chances / max(chances[new].sum(), 1e-30)
        entities, chances = entities[new][:count], chances[new][:count]
        filled = query[np.zeros(len(entities), int)].filled(entities)
        reasons = self.model.explain(Queries(filled, filled.starts + query.slots))

        def named(entity: int) -> tuple[str, terms.Value]:
            return words.names[entity], terms.plain(words.terms[entity])

        answers = [Answer(*named(entity), 1.0, True) for entity in known[:count]] + [
            Answer(*named(entity), float(chance), False, why)
            for entity, chance, why in zip(entities, chances, reasons, strict=True)
        ]
        shown = np.concatenate([known[:count], entities])
        return self._with_scores(answers, query[np.zeros(len(shown), int)].filled(shown))

    def _predicates(self, query: Queries, count: int) -> list[Answer]:
        words, known = self.snapshot.vocabulary, self._known(query)
        roles = 3 * np.arange(words.n_predicates) + min(int(query.slots[0]), KEY)
        new = np.setdiff1d(np.flatnonzero(np.isin(roles, self.snapshot.facts.roles)), known)
        chances = to_numpy(checked(self.model.score(query))[0, new].softmax(0))
        best = np.argsort(-chances, kind="stable")[:count]
        shown = np.concatenate([known, new[best]])
        answers = [
            Answer(words.predicate_names[p], words.predicates[p], float(chance), p in known)
            for p, chance in zip(shown, [*np.ones(len(known)), *chances[best]], strict=True)
        ]
        return self._with_scores(answers, query[np.zeros(len(shown), int)].filled(shown))

    def _denied(self, statements: Statements) -> np.ndarray:
        return np.isin(statements.triple_keys(), self.snapshot.negated.triple_keys())

    def _likelihood(self, statement: Statements) -> Answer:
        """The triple's confidence, times the chance of each value that the graph does not give."""
        text = statement_words(self.snapshot.vocabulary, statement, 0)
        triple = Statements.build(statement.triples)
        whole, bare = (Queries(each, np.array([TAIL])) for each in (statement, triple))
        if whole.answers[0] in self._known(whole):
            return Answer(text, None, 1.0, True)
        if self._denied(triple)[0]:
            return Answer(text, None, 0.0, False, ["The graph negates it."])
        values = Queries(statement, np.arange(2, len(statement.roles)))
        if bare.answers[0] in self._known(bare):
            facts, probability = self.snapshot.facts, 1.0
            values = values[~np.isin(statement.qualifier_keys()[2:], facts.qualifier_keys())]
            reasons = [why for each in self.model.explain(values) for why in each]
        else:
            probability, reasons = self._confidence(triple), self.model.explain(bare)[0]
        if len(values):
            probability *= float(np.exp(self.model.weigh(values).log_chances.sum()))
        return Answer(text, None, probability, False, reasons)

    def _confidence(self, triple: Statements) -> float:
        if triple.roles[HEAD] not in self.trained.vouched:
            why = [v.refusal for v in self.trained.verdicts if v.group == triple.roles[HEAD]]
            raise NoDataError(
                "The backtest cannot vouch for this relation, so there is no probability to give: "
                f"{why[0] if why else 'it has no facts'}."
            )
        found = self.finder.facts_at(triple.entities, triple.roles, _CONSIDERED, 2 * _CONSIDERED)
        found = found.take(found.statements.triple_keys() == triple.triple_keys())
        allowed = self.finder.constraints.allow_facts(found.statements)
        return float(self.trained.confidence["fact"].of(found.take(allowed)).sum())
