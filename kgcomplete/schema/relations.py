"""Relations: which properties are qualifiers, and which of those tell parallel statements apart."""

from dataclasses import replace

import numpy as np

from kgcomplete.config.choices import Relation
from kgcomplete.data import terms
from kgcomplete.data.arrays import Mask, among, distinct, mix, runs
from kgcomplete.data.roles import KEY, predicate_of, role_of
from kgcomplete.data.same_as import says_same
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.data.vocabulary import Vocabulary
from kgcomplete.errors import require_known
from kgcomplete.schema.columns import ENOUGH, FREE_TEXT, IDENTIFIER, NOT_LISTED, SAME, VARIED, judge
from kgcomplete.schema.survey import Finding

NEGATED = "negated"
_USUAL = 0.995  # A value that this share of statements has tells nothing.
_PRESENT = 0.8  # An identifying key is on nearly all statements.
_PARALLEL = 0.05  # Fewer parallel statements may be duplicates.
_UNEXPLAINED = 0.1  # The share of those that the keys may leave alike.
_REPEATED = 0.02  # Of a relation's statements. Among many nodes, even events seldom repeat.
_MOST_KEYS = 3  # More would tell any statements apart.


def split_negated(snapshot: Snapshot) -> Snapshot:
    """Move the facts that are flagged as negated to their own table, and drop all such flags."""
    vocab, facts = snapshot.vocabulary, snapshot.facts
    slots = np.flatnonzero(facts.roles == role_of(vocab.predicate_numbers.get(NEGATED, -1), KEY))
    said = [terms.display(terms.plain(vocab.terms[e])).lower() for e in facts.entities[slots]]
    is_flag, is_negated = np.zeros(len(facts.roles), bool), np.zeros(len(facts), bool)
    is_flag[slots[among(said, ("true", "false"))]] = True
    is_negated[facts.owners[slots[among(said, ["true"])]]] = True
    facts = facts.without_qualifiers(is_flag)
    negated = Statements.concat([snapshot.negated, facts.take(is_negated)])
    return replace(snapshot, facts=facts.take(~is_negated), negated=negated)


def split_same_as(snapshot: Snapshot) -> Snapshot:
    """Move the relationships that say that two nodes are one to their own table."""
    facts = snapshot.facts
    is_same = says_same(facts, snapshot.vocabulary)
    same = facts.take(is_same)
    same = same.without_qualifiers(same.is_qualifier)
    return replace(snapshot, facts=facts.take(~is_same), same_as=same)


def choose(
    name: str,
    vocab: Vocabulary,
    own: Statements,
    chosen: Relation,
    fixed: list[str],
    key: list[str],
) -> Finding:
    """`fixed` keys are an intermediate node's roles, and `key` is that node's own."""
    owners, keys, values = own.qualifiers.T
    finding, slots = Finding(len(own), key=key), {vocab.predicates[k]: at for k, at in runs(keys)}
    listed = chosen.listed
    require_known(
        [*listed, *(chosen.texts or [])], slots, f"No {name} statement in scope has the qualifier"
    )
    times = np.zeros(len(own.roles), bool)
    for qualifier, at in slots.items():
        if qualifier in fixed or (qualifier in key and qualifier not in listed):
            continue
        column = judge(qualifier, values[at], len(distinct(owners[at])), vocab)
        times[np.flatnonzero(own.is_qualifier)[at]] = column.is_time
        flaw = column.flaw or (NOT_LISTED if chosen.qualifiers is not None else "")
        commonest = np.bincount(values[at]).argmax()
        is_usual = np.sum(values[at] == commonest) >= _USUAL * len(at) and vocab.is_value[commonest]
        if is_usual and len(own) >= ENOUGH and column.holders >= _USUAL * len(own):
            flaw = SAME
        finding.add(qualifier, column, "" if qualifier in listed else flaw)
        # An intermediate node's identifier may name an end that it lacks.
        wanted = (FREE_TEXT, IDENTIFIER, VARIED) if key else (FREE_TEXT,)
        is_text = column.is_spelled and finding.left_out.get(qualifier) in wanted
        if is_text if chosen.texts is None else qualifier in chosen.texts:
            finding.use_text(qualifier, column)
    if chosen.identity is None:
        finding.identity = _identity(vocab, own, [*fixed, *finding.used], finding.ordered)
    else:
        finding.identity = sorted(chosen.identity)
    categories = vocab.numbers_of(set(finding.identity) - set(finding.ordered))
    is_category = own.is_qualifier & among(predicate_of(own.roles), categories) & ~times
    repeats = _repeats_in_time(own, times, is_category)
    finding.is_events = repeats if chosen.events is None else chosen.events
    return finding


def _repeats_in_time(own: Statements, times: Mask, is_category: Mask) -> bool:
    """Whether statements repeat between the same nodes, and differ in the slots of `times`.

    Two airlines' routes are no repeat, whatever dates they have: a category tells them apart.
    """
    is_dated, slots = own.mention(times), mix(own.roles, own.entities)
    what, when = own.triple_keys() + own.total(slots * is_category), own.total(slots * times)
    repeats = len(distinct((what + when)[is_dated])) - len(distinct(what[is_dated]))
    return bool(is_dated.mean() >= _PRESENT and repeats >= max(3, _REPEATED * len(own)))


def _identity(vocab: Vocabulary, own: Statements, keys: list[str], ordered: list[str]) -> list[str]:
    """The fewest keys that nearly every statement has once, and that leave few statements alike."""
    hashes = own.triple_keys()
    surplus = first = len(own) - len(distinct(hashes))
    if first < max(3, _PARALLEL * len(own)):
        return []
    owners, numbers, values = own.qualifiers.T
    columns = {}
    for key in sorted(keys, key=lambda key: (key in ordered, key)):
        at = numbers == vocab.predicate_numbers[key]
        holders = len(distinct(owners[at]))
        if holders >= _PRESENT * len(own) and holders >= 0.98 * at.sum():
            columns[key] = np.full(len(own), -1)
            columns[key][owners[at]] = values[at]
    found: list[str] = []
    while columns and surplus > _UNEXPLAINED * first and len(found) < _MOST_KEYS:
        left = {key: len(own) - len(distinct(mix(hashes, each))) for key, each in columns.items()}
        # An amount tells most statements apart by chance, so a category that does is preferred.
        best = min(left, key=lambda key: max(left[key], _UNEXPLAINED * first * (key in ordered)))
        hashes, surplus = mix(hashes, columns.pop(best)), left[best]
        found.append(best)
    return sorted(found) if surplus <= _UNEXPLAINED * first else []
