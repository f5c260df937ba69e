"""Go on from the last model after a small change, or say why a full training is due.

The rules, the ranker and the confidence were fitted on statements that the vectors had never seen,
and stay as they are. Only the vectors learn. Evidence is always gathered from the present graph.
"""

import math
from dataclasses import replace

import numpy as np

from kgcomplete.config.settings import Settings
from kgcomplete.data import terms
from kgcomplete.data.arrays import Mask, among
from kgcomplete.data.queries import Queries, taken_answers
from kgcomplete.data.roles import HEAD, TAIL, is_key, predicate_of, role_of, target_of
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.vocabulary import ABSENT, Vocabulary
from kgcomplete.learn.significance import is_clearly_worse
from kgcomplete.learn.split import unlinked
from kgcomplete.suggesting.gaps import newcomers
from kgcomplete.suggesting.history import TrainingHistory
from kgcomplete.suggesting.quality import proposed_ranks
from kgcomplete.suggesting.trained import Trained

_MOST_CHANGED = 0.2  # Beyond this, the rules and the confidence describe another graph.
_MOST_MOVED, _ENOUGH = 0.5, 80
"""One relation or key may grow or shrink by this share, or by fewer than this many examples."""
_TESTED, _LEAST_TESTED = 1000, 100  # Queries: at most in one run, and at least to judge by.


class Outgrown(Exception):
    """The model will not do for this graph. The message says why."""


def update(trained: Trained, settings: Settings) -> Trained:
    """`trained` has the new snapshot in view. Returns it as it is if nothing is left to learn."""
    model, then, earlier = trained.model, trained.history, trained.vocabulary
    snapshot, facts = model.snapshot, model.snapshot.facts
    hashes = snapshot.vocabulary.content_hashes(facts)
    now = TrainingHistory.of(snapshot, hashes, settings, trained.vouched_names)
    if now.recipe != then.recipe:
        raise Outgrown("the settings, the database or the release have changed")
    if now.reading != then.reading:
        raise Outgrown("statements are now told apart in another way, or have other sorts of text")
    is_new = ~among(hashes, then.learned)
    is_due = is_new | _renamed(snapshot, earlier) if model.reads_names else is_new
    changed = int(is_due.sum() + np.sum(~among(then.learned, now.learned)))
    remaining = _without_absent(snapshot.vocabulary, earlier)
    if not changed and remaining.terms == earlier.terms:
        return trained
    if then.changed + changed > _MOST_CHANGED * then.size:
        raise Outgrown(f"over {_MOST_CHANGED:.0%} of the graph has changed since the last one")
    _require_steady(trained, snapshot)
    _require_tested_ends(trained, snapshot)
    if not trained.tested_new_nodes and newcomers.are_many(snapshot):
        raise Outgrown("many nodes are new and have no relationships, which calls for another test")

    is_usable = ~facts.mention(facts.roles >= earlier.n_roles)
    tested = (then.tested + _test(trained, snapshot, is_new & is_usable, ~is_new)).tolist()
    count, found, expected, squares = tested
    if count >= _LEAST_TESTED and is_clearly_worse(found, expected, math.sqrt(squares)):
        raise Outgrown("the model ranks new statements far lower than its backtest promised")

    model.observe(snapshot)
    gone = snapshot.vocabulary.label_set_of == ABSENT
    model.renew(earlier.n_entities, facts.take(is_new & is_usable), gone)
    model.learn(is_due & is_usable, ~is_due & is_usable)
    history = replace(then, learned=now.learned, changed=then.changed + changed, tested=tested)
    return replace(trained, vocabulary=remaining, history=history)


def _renamed(snapshot: Snapshot, earlier: Vocabulary) -> Mask:
    """The facts that mention an entity whose name has changed."""
    facts, pairs = snapshot.facts, zip(earlier.names, snapshot.vocabulary.names, strict=False)
    entities = np.flatnonzero([old != new for old, new in pairs])
    return facts.mention(among(facts.entities, entities))


def _require_steady(trained: Trained, snapshot: Snapshot) -> None:
    """A relation that is new, or of quite another size, needs a backtest of its own."""
    vocab, stated = snapshot.vocabulary, snapshot.facts.take(~snapshot.is_given)
    now = np.bincount(stated.roles, minlength=vocab.n_roles)
    then = np.zeros_like(now)
    then[[v.target for v in trained.quality]] = [v.examples for v in trained.quality]
    moved = np.abs(now - then) >= np.maximum(_MOST_MOVED * then, _ENOUGH)
    for target in np.flatnonzero(moved & (target_of(np.arange(len(now))) == np.arange(len(now)))):
        name = vocab.predicates[predicate_of(int(target))]
        raise Outgrown(f"{name!r} went from {then[target]:,} to {now[target]:,} examples")


def _require_tested_ends(trained: Trained, snapshot: Snapshot) -> None:
    """The backtest asks for the ends of intermediate nodes only where some node lacks one."""
    for relation in np.union1d(snapshot.headless.relations, snapshot.tailless.relations).tolist():
        ends = slice(role_of(relation, HEAD), role_of(relation, TAIL) + 1)
        if not trained.gap_counts[ends].any():
            raise Outgrown(f"some {snapshot.vocabulary.predicates[relation]} nodes now lack an end")


def _test(trained: Trained, snapshot: Snapshot, is_new: Mask, is_old: Mask) -> np.ndarray:
    """Rank new facts between known nodes, as the backtest ranked hidden ones."""
    model, identity = trained.model, snapshot.identity
    before = snapshot.with_facts(snapshot.facts.take(is_old))
    new = identity.of(snapshot.facts.take(is_new))
    is_unseen = new.mention(new.entities >= trained.vocabulary.n_entities)
    new = new.take(unlinked(new, before) & ~is_unseen)
    promised = np.zeros(snapshot.vocabulary.n_roles)
    for each in trained.quality:
        promised[each.target] = 0 if each.refusal else each.mrr or 0
    queries = Queries.every(new)
    queries = queries[~is_key(queries.roles) & (promised[target_of(queries.roles)] > 0)]
    queries = queries[model.runtime.rng("new facts").permutation(len(queries))[:_TESTED]]
    if not len(queries):
        return np.zeros(4)
    model.observe(before)
    taken = taken_answers(before.facts, identity)
    queries = queries[taken.affordable(queries)]
    found = 1 / proposed_ranks(model, queries, taken, taken_answers(new, identity))
    expected = promised[target_of(queries.roles)]
    return np.array([len(found), found.sum(), expected.sum(), np.sum((found - expected) ** 2)])


def _without_absent(vocab: Vocabulary, earlier: Vocabulary) -> Vocabulary:
    """A deleted entity keeps only its number, which weights refer to. New predicates wait."""
    kept = list(vocab.terms)
    for entity in np.flatnonzero(vocab.label_set_of == ABSENT).tolist():
        kept[entity] = terms.gone_term(entity)
    return replace(
        vocab, terms=kept, predicates=earlier.predicates, predicate_names=earlier.predicate_names
    )
