"""Turn chosen candidates into suggestions that a person can read."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from kgcomplete.data import terms
from kgcomplete.data.arrays import find, mix
from kgcomplete.data.queries import Queries
from kgcomplete.data.statements import HEAD, KEY, Statements
from kgcomplete.data.suggestions import Queue, Suggestion, suggestion_id
from kgcomplete.data.vocabulary import ABSENT
from kgcomplete.data.wording import counted, qualifier_words, statement_words
from kgcomplete.discovery.backtest import Trained
from kgcomplete.discovery.candidates import Finder
from kgcomplete.discovery.selection import Ranked, rank
from kgcomplete.learn.open_slots import key_counts
from kgcomplete.learn.rates import tally
from kgcomplete.learn.split import TWIN_SHARE
from kgcomplete.settings import Settings

_LIKELY = 0.5
_NAMED = 5


def suggest(trained: Trained, settings: Settings, run: str) -> Queue:
    finder = Finder(trained.model, trained.slots, trained.vouched, settings.limit)
    suggestions = [
        suggestion
        for ranked in rank(trained, finder)
        for suggestion in _compose(ranked, finder, settings)
    ]
    suggestions.sort(key=lambda suggestion: -suggestion.confidence)
    scope = [
        trained.vocabulary.predicates[verdict.group // 3]
        for verdict in trained.verdicts
        if verdict.kind == "fact"
    ]
    notes = list(_notes(trained))
    if not suggestions and len(trained.vouched) and settings.limit:
        notes.append(f"Nothing reached a confidence of {settings.min_confidence}.")
    return Queue(suggestions, scope, trained.model.name, run, finder.snapshot.source, notes)


def _compose(ranked: Ranked, finder: Finder, settings: Settings) -> Iterator[Suggestion]:
    rows = ranked.top(settings.limit, settings.min_confidence)
    chosen, vocabulary = ranked.candidates.take(rows), finder.snapshot.vocabulary
    statements, is_fact = chosen.statements, ranked.kind == "fact"
    blanks = np.where(chosen.asked % 3 == HEAD, statements.starts, statements.offsets[1:] - 1)
    reasons = finder.model.explain(Queries(statements, blanks))
    twins = finder.constraints.twins
    mirrored = twins.reversed & (twins.share >= TWIN_SHARE)
    if is_fact:
        statements = _with_likely_qualifiers(statements, finder)
    for row, (head, relation, tail) in enumerate(statements.triples):
        slots = list(range(statements.offsets[row] + 2, statements.offsets[row + 1]))
        qualifiers = [
            [
                vocabulary.predicates[statements.roles[slot] // 3],
                vocabulary.terms[statements.entities[slot]],
                qualifier_words(vocabulary, statements, slot),
            ]
            for slot in slots
        ]
        addition = None if is_fact else qualifiers.pop()
        text = statement_words(vocabulary, statements, row, slots[: len(qualifiers)])
        identity = vocabulary.terms[head], vocabulary.predicates[relation], vocabulary.terms[tail]
        yield Suggestion(
            suggestion_id(*identity, *(addition or [])[:2]),
            "fact" if is_fact else "qualifier",
            f"{text} should have {addition[2]}" if addition else text,
            round(float(ranked.confidence[rows[row]]), 6),
            *identity,
            vocabulary.names[head],
            vocabulary.names[tail],
            qualifiers,
            addition,
            vocabulary.predicates[twins.relation[relation]]
            if is_fact and mirrored[relation]
            else None,
            reasons[row],
        )


def _with_likely_qualifiers(triples: Statements, finder: Finder) -> Statements:
    """Add each qualifier whose key and value together are more likely than not."""
    vocabulary, facts = finder.snapshot.vocabulary, finder.snapshot.facts
    has = key_counts(vocabulary, facts, facts.is_qualifier).sign()

    def among_alike(*columns: str) -> tuple[np.ndarray, np.ndarray]:
        """For each triple, count the facts that share these columns: with each key, and in all."""
        ours, theirs = (mix(*(getattr(part, c) for c in columns)) for part in (triples, facts))
        groups, group = np.unique(ours, return_inverse=True)
        member = find(groups, theirs)
        members = tally(member[member >= 0], np.flatnonzero(member >= 0), (len(groups), len(facts)))
        return (members @ has)[group][:, keys].toarray(), members.sum(axis=1)[group, None]

    keys = finder.groups[finder.groups % 3 == KEY] // 3
    having, alike = among_alike("relations")
    usual = having / np.maximum(alike, 1)
    ends = [among_alike("relations", end) for end in ("heads", "tails")]
    shares = np.mean([(having + usual) / (alike + 1) for having, alike in ends], axis=0)
    rows, columns = np.nonzero(shares >= _LIKELY)
    if not len(rows):
        return triples
    blanks = triples.take(rows).with_qualifier(keys[columns], triples.heads[rows])
    queries = Queries(blanks, blanks.offsets[1:] - 1)
    best = finder.model.propose(queries, 1)
    values = best.entities[:, 0]
    likely = shares[rows, columns] * np.exp(best.log_chances[:, 0]) >= _LIKELY
    likely &= finder.constraints.fit(queries.roles, values)
    return Statements.build(triples.triples, np.column_stack([rows, keys[columns], values])[likely])


def _notes(trained: Trained) -> Iterator[str]:
    then, now = trained.vocabulary, trained.model.snapshot.vocabulary
    for reason, count in trained.model.snapshot.left_out.items():
        yield f"Left out of the export: {count:,} {reason}."
    if trained.inferred_share:
        yield (
            f"Every symmetric or inverse relation lacks many of its mirrors, so the missing share "
            f"of facts is taken to be {trained.inferred_share:.2f}."
        )
    refused = sorted((v for v in trained.verdicts if v.refusal), key=lambda v: -v.examples)
    for (kind, refusal), count in Counter((v.kind, v.refusal) for v in refused).items():
        names = [
            now.predicate_names[v.group // 3] or now.predicates[v.group // 3]
            for v in refused
            if (v.kind, v.refusal) == (kind, refusal)
        ]
        noun = "relation" if kind == "fact" else "qualifier key"
        yield f"No suggestions for {counted(count, noun)}, {refusal}: {_listed(names)}."
    for kind, fitted in trained.confidence.items():
        groups = [v.group for v in trained.verdicts if v.kind == kind and not v.refusal]
        if names := [then.predicate_names[group // 3] for group in groups if fitted.lowered[group]]:
            yield (
                f"More complete than the missing share assumes, so confidence is lower: "
                f"{_listed(names)}. If you know better, set it by name."
            )
    if unseen := now.predicates[then.n_predicates :]:
        yield f"Skipped until the next training, because they are new: {_listed(unseen)}."
    if new := now.n_entities - then.n_entities:
        yield f"Nodes and values that are new since training, scored from their links: {new:,}."
    present = np.flatnonzero(now.label_set_of != ABSENT)
    if alike := sum(terms.is_ambiguous(now.terms[entity]) for entity in present):
        yield f"Skipped {counted(alike, 'node')} that no label or property tells from another."


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more
