"""Fill in one element of a statement, or say how likely a whole one is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from kgcomplete.data import terms
from kgcomplete.data.arrays import Ints, among, distinct, mix, offsets_of
from kgcomplete.data.queries import Blank, Queries
from kgcomplete.data.roles import HEAD, KEY, TAIL, position_of, predicate_of, role_of
from kgcomplete.data.same_as import representatives
from kgcomplete.data.statements import MAX_QUALIFIERS, Statements
from kgcomplete.data.wording import statement_text
from kgcomplete.errors import InputError, NoDataError
from kgcomplete.learn.ranking import checked
from kgcomplete.learn.runtime import to_numpy
from kgcomplete.suggesting.gaps.census import filled_keys
from kgcomplete.suggesting.kinds.fact import Fact, keyed_at, triples_at
from kgcomplete.suggesting.lookup import Lookup
from kgcomplete.suggesting.trained import Trained

BLANK = "?"
_CONSIDERED = 200  # Answers. Whatever ranks lower has next to no chance.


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
        self.generator = trained.generator()
        self.snapshot = self.generator.snapshot
        fit = self.generator.constraints.can_play
        self.lookup = Lookup(self.snapshot.vocabulary, fit, list(self._doubles()))
        facts, size = self.snapshot.facts, self.snapshot.vocabulary.n_entities
        self._rows = facts.owners[np.argsort(facts.entities)]
        self._mentions = offsets_of(np.bincount(facts.entities, minlength=size))
        self._roles = distinct(facts.roles)

    def _doubles(self) -> Iterator[tuple[int, list[str]]]:
        """A node that the model knows as another is called by that one's number."""
        exact = self.trained.model_input.exact
        standing = representatives(exact.same_as, exact.facts, exact.vocabulary.n_entities)
        spellings = Lookup(exact.vocabulary, self.generator.constraints.can_play).spellings
        for double in np.flatnonzero(standing != np.arange(len(standing))).tolist():
            term = exact.vocabulary.terms[standing[double]]
            if term in self.snapshot.vocabulary.entity_numbers:
                yield self.snapshot.vocabulary.entity_numbers[term], spellings(double)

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
        roles = [role_of(p or 0, min(slot, KEY)) for slot, p in enumerate(predicates)]
        entities = [
            0 if text == BLANK else self._entity(text, None if predicate is None else role)
            for text, predicate, role in zip(elements[::2], predicates, roles, strict=True)
        ]
        return Statements(np.array([0, len(roles)]), np.int32(roles), np.int32(entities))  # type: ignore[arg-type]

    def _entity(self, text: str, role: int | None) -> int:
        """A number or a date under a key with ranges means the range that it falls in."""
        vocab = self.snapshot.vocabulary
        bins = role and self.trained.model_input.binning.get(vocab.predicates[predicate_of(role)])
        if bins and (found := bins.bin_of_text(text)) in vocab.entity_numbers:
            return vocab.entity_numbers[found]
        return self.lookup.entity(text, role)

    def _facts_with(self, entities: Ints) -> Statements:
        """The facts that mention the rarest of these entities."""
        rarest = entities[np.argmin(self._mentions[entities + 1] - self._mentions[entities])]
        rows = self._rows[slice(*self._mentions[rarest : rarest + 2])]
        return self.snapshot.facts.take(distinct(rows))

    def _known(self, query: Queries) -> Ints:
        """The answers given by facts that hold all the rest, and perhaps further qualifiers."""
        asked, slot = query.statements, int(query.slots[0])
        facts = self._facts_with(np.delete(asked.entities, [slot] * (query.blank == "entity")))
        loose = query.blank == "predicate" and slot == TAIL
        holds = np.ones(len(facts), bool)
        for other in np.delete(np.arange(len(asked.roles)), slot):
            roles = position_of(facts.roles) if loose and other == HEAD else facts.roles
            role = HEAD if loose and other == HEAD else asked.roles[other]
            there = (roles == role) & (facts.entities == asked.entities[other])
            holds &= np.bincount(facts.owners[there], minlength=len(facts)) > 0
        holds, role = holds[facts.owners], asked.roles[slot]
        if query.blank == "entity":
            return distinct(facts.entities[holds & (facts.roles == role)])
        holds &= position_of(facts.roles) == position_of(role)
        return distinct(predicate_of(facts.roles[holds & (facts.entities == asked.entities[slot])]))

    def _entities(self, query: Queries, count: int) -> list[Answer]:
        vocab, known = self.snapshot.vocabulary, self._known(query)
        found = self.model.propose(query, _CONSIDERED)
        entities, chances = found.entities[0], np.exp(found.log_chances[0])
        repeated = query[np.zeros(len(entities), int)]
        new = (chances > 0) & ~among(entities, known)
        new &= self.generator.constraints.can_play(repeated.roles, entities)
        new &= ~self.generator.constraints.is_negated(repeated.filled(entities))
        chances = chances / max(chances[new].sum(), 1e-30)
        entities, chances = entities[new][:count], chances[new][:count]
        filled = query[np.zeros(len(entities), int)].filled(entities)
        reasons = self.model.explain(Queries(filled, filled.starts + query.slots))

        def named(entity: int) -> tuple[str, terms.Value]:
            return vocab.names[entity], terms.plain(vocab.terms[entity])

        answers = [Answer(*named(entity), 1.0, True) for entity in known[:count]] + [
            Answer(*named(entity), float(chance), False, [reason.text for reason in why])
            for entity, chance, why in zip(entities, chances, reasons, strict=True)
        ]
        shown = np.concatenate([known[:count], entities])
        return self._with_scores(answers, query[np.zeros(len(shown), int)].filled(shown))

    def _predicates(self, query: Queries, count: int) -> list[Answer]:
        vocab, known = self.snapshot.vocabulary, self._known(query)
        roles = role_of(np.arange(vocab.n_predicates), min(int(query.slots[0]), KEY))
        new = np.setdiff1d(np.flatnonzero(among(roles, self._roles) & ~vocab.is_given), known)
        chances = to_numpy(checked(self.model.score(query))[0, new].softmax(0))
        best = np.argsort(-chances, kind="stable")[:count]
        shown = np.concatenate([known, new[best]])
        answers = [
            Answer(vocab.predicate_names[p], vocab.predicates[p], float(chance), p in known)
            for p, chance in zip(shown, [*np.ones(len(known)), *chances[best]], strict=True)
        ]
        return self._with_scores(answers, query[np.zeros(len(shown), int)].filled(shown))

    def _likelihood(self, statement: Statements) -> Answer:
        """The fact's confidence, times the chance of each value that the graph does not give."""
        text = statement_text(self.snapshot.vocabulary, statement, 0)
        identity = self.snapshot.identity
        fact = identity.of(statement)
        whole, bare = (Queries(each, np.array([TAIL])) for each in (statement, fact))
        if whole.answers[0] in self._known(whole):
            return Answer(text, None, 1.0, True)
        if self.generator.constraints.is_negated(fact)[0]:
            return Answer(text, None, 0.0, False, ["The graph negates it."])
        values = Queries(statement, np.flatnonzero(~identity.marks(statement)))
        if bare.answers[0] in self._known(bare):
            facts, probability = self._facts_with(fact.entities), 1.0
            same = facts.take(identity.keys(facts) == identity.keys(fact))
            had = among(mix(values.roles, values.answers), mix(same.roles, same.entities))
            values = values[~had]
            reasons = [why for each in self.model.explain(values) for why in each]
        else:
            probability, reasons = self._confidence(fact), self.model.explain(bare)[0]
        if len(values):
            probability *= float(np.exp(self.model.weigh(values).log_chances.sum()))
        return Answer(text, None, probability, False, [reason.text for reason in reasons])

    def _confidence(self, fact: Statements) -> float:
        identity, trained = self.snapshot.identity, self.trained
        own = next((each for each in trained.quality if each.target == fact.roles[HEAD]), None)
        if not own or own.refusal:
            raise NoDataError(
                "The backtest cannot vouch for this relation, so there is no probability to give: "
                f"{own.refusal if own else 'the model has no facts of it in this form'}."
            )
        if not identity.is_whole(fact)[0]:
            keys = predicate_of(identity.key_roles[identity.relations == fact.relations[0]])
            needed = " and ".join(f"{self.snapshot.vocabulary.predicates[key]}=…" for key in keys)
            raise InputError(f"This relation has parallel facts. Say which one, with {needed}.")
        generator, counts = self.generator, (_CONSIDERED, 2 * _CONSIDERED)
        if identity.covers(fact)[0]:
            found = keyed_at(generator, Queries(fact, np.array([HEAD, TAIL])), *counts)
        else:
            found = triples_at(generator, fact.entities, fact.roles, *counts)
        found = found.take(identity.keys(found.statements) == identity.keys(fact))
        found = found.take(Fact.allowed(found.statements, generator.constraints))
        if not len(found):
            return 0.0
        scorer, keys = trained.scorer, filled_keys(found, Fact, self.snapshot.vocabulary)
        parts = [(answers, first) for _, answers, first in scorer.filled(generator, keys)]
        if own.search in scorer.open_ended and not scorer.fills_gap(found, Fact)[0]:
            parts.append((found, scorer.of_search(own.search, found)))
        chances = (
            trained.corrected(each, first)[identity.keys(each.statements) == identity.keys(fact)]
            for each, first in parts
        )
        return float(max((chance for own in chances for chance in own), default=0))
