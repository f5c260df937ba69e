"""Turn chosen candidates into suggestions that a person can read."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from kgcomplete.config.settings import Settings
from kgcomplete.data.arrays import Hashes, Ints, among, find, hash_texts, mix
from kgcomplete.data.queries import Queries
from kgcomplete.data.redundancy import REDUNDANT_SHARE
from kgcomplete.data.roles import HEAD, KEY, TAIL, is_key, position_of, predicate_of, role_of
from kgcomplete.data.schema import role_parts
from kgcomplete.data.statements import Statements
from kgcomplete.data.suggestions import Queue, Suggestion
from kgcomplete.data.vocabulary import Vocabulary
from kgcomplete.data.wording import name_text, predicate_text, qualifier_text, statement_text
from kgcomplete.learn.open_slots import key_counts
from kgcomplete.learn.rates import tally
from kgcomplete.models.base import Pattern
from kgcomplete.suggesting.account import account
from kgcomplete.suggesting.backtest import Trained
from kgcomplete.suggesting.candidates import CandidateGenerator
from kgcomplete.suggesting.notes import notes
from kgcomplete.suggesting.selection import Ranked, rank

_LIKELY = 0.5
_ENDS = {"head": HEAD, "tail": TAIL}


def suggest(trained: Trained, settings: Settings, run: str) -> Queue:
    generator = CandidateGenerator(trained.model, trained.slots, trained.vouched, settings.limit)
    generator.fit_to_budget(0.5)
    composer, predicates = _Composer(trained, generator), generator.snapshot.vocabulary.predicates
    found: dict[str, Suggestion] = {}
    for ranked in rank(trained, generator):
        for suggestion in composer.compose(ranked.chosen(settings, predicates)):
            found.setdefault(suggestion.id, suggestion)
    suggestions = sorted(found.values(), key=lambda suggestion: -suggestion.confidence)
    scope = [predicates[predicate_of(v.group)] for v in trained.verdicts if v.kind == "fact"]
    # An earlier run may have read intermediate nodes as ordinary ones.
    for hub in generator.snapshot.schema.hubs.values():
        scope += [role_parts(role)[0] for role in (hub.head, hub.tail, *hub.roles)]
    said = list(notes(trained))
    if not suggestions and len(trained.vouched) and settings.limit:
        said.append(f"Nothing reached a confidence of {settings.min_confidence}.")
    figures = account(trained, composer.patterns)
    origin = trained.model.name, run, generator.snapshot.source
    return Queue(suggestions, scope, *origin, said, figures, privacy=generator.snapshot.privacy)


class _Composer:
    def __init__(self, trained: Trained, generator: CandidateGenerator) -> None:
        self.trained, self.generator, self.view = trained, generator, trained.view
        self.seen, self.vocab = generator.snapshot, generator.snapshot.vocabulary
        self.patterns: Counter[Pattern] = Counter()

    def compose(self, ranked: Ranked) -> Iterator[Suggestion]:
        statements, asked = ranked.candidates.statements, ranked.candidates.asked
        blanks = np.where(is_key(asked), statements.lasts, statements.starts + position_of(asked))
        reasons = self.generator.model.explain(Queries(statements, blanks))
        own = (
            self._facts(statements)
            if ranked.kind == "fact"
            else self._additions(statements, blanks)
        )
        for row, fields in enumerate(own):
            relation, schema = fields["relation"], self.seen.schema
            self.patterns.update(filter(None, dict.fromkeys(r.pattern for r in reasons[row])))
            rows = sorted({cited for reason in reasons[row] for cited in reason.rows})
            suggestion = Suggestion(
                id="",
                kind=ranked.kind,
                confidence=round(float(ranked.confidence[row]), 6),
                first_confidence=round(float(ranked.first_confidence[row]), 6),
                missing_share=self.trained.stated_share(
                    self.vocab.predicates[predicate_of(asked[row])]
                ),
                reasons=[reason.text for reason in reasons[row]],
                evidence=[self._cited(cited) for cited in rows],
                keys=schema.qualifiers.get(relation),
                hub=vars(schema.hubs[relation]) if relation in schema.hubs else None,
                **fields,
            )
            yield replace(
                suggestion, id=suggestion.id_as(suggestion.head, relation, suggestion.tail)
            )

    def _cited(self, row: int) -> list[str]:
        facts, vocab = self.seen.facts, self.vocab
        head, relation, tail = facts.heads[row], facts.relations[row], facts.tails[row]
        named = vocab.names[head], predicate_text(vocab, relation), vocab.names[tail]
        return [vocab.terms[head], vocab.predicates[relation], vocab.terms[tail], *named]

    def _facts(self, statements: Statements) -> Iterator[dict[str, Any]]:
        vocab, schema, redundancy = (
            self.vocab,
            self.seen.schema,
            self.generator.constraints.redundancy,
        )
        single = self.generator.constraints.single
        mirrored = redundancy.reversed & (redundancy.share >= REDUNDANT_SHARE)
        statements = _with_likely_qualifiers(statements, self.generator)
        for row, relation in enumerate(statements.relations):
            name = vocab.predicates[relation]
            yield _described(vocab, statements, row) | {
                "identity": [k for k in schema.identity.get(name, []) if k not in schema.ranged],
                "mirror": vocab.predicates[redundancy.relation[relation]]
                if mirrored[relation]
                else None,
                "addition": None,
                "is_either_way": relation in self._one_way,
                "single": [side for side, end in _ENDS.items() if single[role_of(relation, end)]],
            }

    @cached_property
    def _one_way(self) -> set[int]:
        return set(self.seen.facts.relations[len(self.view.exact.facts) : len(self.view.origins)])

    def _additions(self, statements: Statements, blanks: Ints) -> Iterator[dict[str, Any]]:
        """Each is described with the exact values that its statement has in the graph."""
        seen, exact, vocab = self.seen, self.view.exact, self.vocab
        ends, is_blank = (
            position_of(statements.roles[blanks]),
            np.zeros(len(statements.roles), bool),
        )
        is_blank[blanks] = True
        others = np.where(ends == HEAD, statements.tails, statements.heads)
        before = Queries(statements, blanks).filled(others)
        keys = _row_keys(before.without_qualifiers(is_blank))
        tables = {HEAD: exact.headless, TAIL: exact.tailless, KEY: exact.facts}
        rows = {
            HEAD: _rows(seen.headless, keys),
            TAIL: _rows(seen.tailless, keys),
            KEY: self.view.origins[_rows(seen.facts, keys) % len(self.view.origins)],
        }
        nodes = dict(zip(hash_texts(exact.hub_nodes).tolist(), exact.hub_nodes, strict=True))
        alike = {end: np.sort(t.triple_keys() + t.all_places) for end, t in tables.items()}
        for at, (slot, end) in enumerate(zip(blanks, ends.tolist(), strict=True)):
            own = tables[end].take(rows[end][at : at + 1])
            fields, value = _described(exact.vocabulary, own, 0), statements.entities[slot]
            if end == KEY:
                addition = _qualifier(vocab, statements, slot)
            else:
                side = ("head", "tail")[end]
                role = getattr(exact.schema.hubs[fields["relation"]], side)
                told = f"{name_text(role_parts(role)[0])}: {vocab.distinct_names[value]}"
                addition = [role, vocab.terms[value], told]
                fields |= {side: vocab.terms[value], f"{side}_name": vocab.names[value]}
                fields["text"] = statement_text(exact.vocabulary, own, 0, blank=end)
            key = (own.triple_keys() + own.all_places)[0]
            yield fields | {
                "text": f"{fields['text']} should have {addition[2]}",
                "addition": addition,
                "mirror": None,
                "is_one_of_many": end == KEY
                and not self.generator.constraints.single[statements.roles[slot]],
                "identity": exact.schema.identity.get(fields["relation"], []),
                "node": nodes.get(int(own.all_places[0])),
                "is_alone": bool(
                    alike[end].searchsorted(key, "right") - alike[end].searchsorted(key) == 1
                ),
            }


def _row_keys(statements: Statements) -> Hashes:
    return statements.content_keys() + statements.all_places


def _rows(table: Statements, keys: Hashes) -> Ints:
    """The first row of the table with each key."""
    rows = np.flatnonzero(among(every := _row_keys(table), keys))
    known, first = np.unique(every[rows], return_index=True)
    return np.append(rows[first], 0)[find(known, keys)]


def _qualifier(vocab: Vocabulary, statements: Statements, slot: int) -> list[str]:
    key, value = vocab.predicates[predicate_of(statements.roles[slot])], statements.entities[slot]
    return [key, vocab.terms[value], qualifier_text(vocab, statements, slot)]


def _described(vocab: Vocabulary, statements: Statements, row: int) -> dict[str, Any]:
    start, stop = statements.offsets[row : row + 2]
    head, tail = statements.entities[start : start + 2]
    return {
        "text": statement_text(vocab, statements, row),
        "head": vocab.terms[head],
        "relation": vocab.predicates[predicate_of(statements.roles[start])],
        "tail": vocab.terms[tail],
        "head_name": vocab.names[head],
        "tail_name": vocab.names[tail],
        "qualifiers": [_qualifier(vocab, statements, slot) for slot in range(start + 2, stop)],
    }


def _with_likely_qualifiers(triples: Statements, generator: CandidateGenerator) -> Statements:
    """Add each qualifier whose key and value together are more likely than not."""
    vocabulary, facts = generator.snapshot.vocabulary, generator.snapshot.facts
    keys = predicate_of(generator.groups[is_key(generator.groups)])
    if not len(keys) or not len(triples):
        return triples
    has = key_counts(vocabulary, facts, facts.is_qualifier).sign()

    def among_alike(*columns: str) -> tuple[np.ndarray, np.ndarray]:
        """For each triple, count the facts that share these columns: with each key, and in all."""
        ours, theirs = (mix(*(getattr(part, c) for c in columns)) for part in (triples, facts))
        groups, group = np.unique(ours, return_inverse=True)
        member = find(groups, theirs)
        members = tally(member[member >= 0], np.flatnonzero(member >= 0), (len(groups), len(facts)))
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
    best = generator.model.propose(queries, 1, generator.known)
    values = best.entities[:, 0]
    likely = shares[rows, columns] * np.exp(best.log_chances[:, 0]) >= _LIKELY
    likely &= generator.constraints.fit(queries.roles, values)
    added = np.column_stack([rows, keys[columns], values])[likely]
    return Statements.build(triples.triples, np.concatenate([triples.qualifiers, added]))
