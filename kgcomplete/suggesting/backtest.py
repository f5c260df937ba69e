"""Training for suggestions: fit a model on most of the graph, and test it on the rest."""

from dataclasses import replace
from functools import partial

import numpy as np

from kgcomplete.config.settings import Settings
from kgcomplete.data.arrays import Floats, Ints, Mask, among, distinct_pairs
from kgcomplete.data.model_input import ModelInput
from kgcomplete.data.plural import counted
from kgcomplete.data.redundancy import Redundancy
from kgcomplete.data.roles import HEAD, KEY, is_key, predicate_of, role_of
from kgcomplete.data.schema import role_name
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.vocabulary import Vocabulary
from kgcomplete.errors import NoDataError, require_known
from kgcomplete.learn.runtime import Runtime
from kgcomplete.learn.split import Splitter
from kgcomplete.models.base import TrainingSetup
from kgcomplete.models.registry import REGISTRY
from kgcomplete.suggesting.confidence import HIDDEN, MIN_HITS, Confidence
from kgcomplete.suggesting.constraints import slot_keys
from kgcomplete.suggesting.ends import MissingEnds
from kgcomplete.suggesting.generator import CandidateGenerator, OpenSlots
from kgcomplete.suggesting.history import TrainingHistory
from kgcomplete.suggesting.holdout import Holdout
from kgcomplete.suggesting.kinds import KINDS
from kgcomplete.suggesting.quality import TOO_FEW_HITS, judge
from kgcomplete.suggesting.trained import Trained

MIN_PAIRS = 30  # With fewer, hiding a tenth leaves next to nothing to test on.


def require_enough(snapshot: Snapshot) -> None:
    ends = snapshot.facts.heads, snapshot.facts.tails
    pairs = len(distinct_pairs(np.minimum(*ends), np.maximum(*ends))[0])
    if pairs < MIN_PAIRS:
        raise NoDataError(
            f"Too little data to learn from: {counted(pairs, 'pair')} of linked nodes, where a "
            f"test needs at least {MIN_PAIRS}."
        )


def train(exact: Snapshot, settings: Settings, runtime: Runtime) -> Trained:
    """Under a time budget, each stage's share is about what it takes without one."""
    require_enough(exact)
    model_input, assumed, budget = ModelInput.of(exact), settings.assumed_share, runtime.budget
    # The backtest must not see decisions. They would take candidates out of the confidence that all
    # relations share, and so a verdict on one would move the others.
    snapshot, vocab = model_input.binned.undecided(), model_input.binned.vocabulary
    inferred = Redundancy.of(snapshot).least_missing()
    inferred = inferred if settings.missing_share is None and inferred > assumed else 0.0
    stated, roles = _stated_shares(vocab, settings), np.arange(vocab.n_roles)
    by_name = np.array([stated.get(name, 0.0) for name in vocab.predicates])[predicate_of(roles)]
    shares = np.select([by_name > 0, is_key(roles)], [by_name, assumed], inferred or assumed)

    splitter, purpose = Splitter(inferred or assumed, stated), f"backtest {runtime.seed}"
    holdout = Holdout.drawn(snapshot, HIDDEN, splitter, purpose)
    holdout, for_ends = MissingEnds.hide(holdout, HIDDEN, splitter, purpose)
    with budget.share(0.62):
        setup = TrainingSetup(settings, splitter)
        model = REGISTRY[settings.model].fit(holdout.visible, setup, runtime)
    with budget.share(0.15):
        slots = OpenSlots.fit(holdout.visible, splitter, runtime)
    with budget.share(0.12):
        quality = judge(model, snapshot, holdout, _closed(snapshot, settings))

    passed = np.array([each.target for each in quality if not each.refusal], np.int64)
    generator = CandidateGenerator(model, model_input, slots, passed)
    generator.fit_to_budget(0.5)
    confidence = _confidences(generator, holdout, shares, by_name > 0)
    ends = MissingEnds.fit(generator, for_ends, shares)
    del generator, holdout
    quality = [
        each if each.refusal or each.search in confidence else replace(each, refusal=TOO_FEW_HITS)
        for each in quality
    ]
    model.absorb(model_input.binned)
    vouched = [vocab.predicates[predicate_of(each.target)] for each in quality if not each.refusal]
    history = TrainingHistory.of(snapshot, vocab.content_hashes(snapshot.facts), settings, vouched)
    return Trained(
        model, model_input, vocab, slots, quality, confidence, ends, inferred, stated, history
    )


def _confidences(
    generator: CandidateGenerator, holdout: Holdout, shares: Floats, is_stated: Mask
) -> dict[str, Confidence]:
    """Run each search as production would, and fit its confidence on which candidates are hits."""
    fitted, constraints, runtime = {}, generator.constraints, generator.model.runtime
    for kind in KINDS.values():
        for name in kind.searches():
            found, hidden = generator.search(kind, name), holdout.hidden[kind]
            hits = holdout.confirms(found.statements, kind)
            if np.count_nonzero(hits) < MIN_HITS:
                continue
            vacated = constraints.vacancies(hidden, kind.filled_slots(hidden))
            fills = slot_keys(found.statements)[kind.filled_slots(found.statements)]
            emptied = among(fills, vacated).any(1) & ~hits
            compatible = partial(constraints.compatible, kind=kind)
            with runtime.budget.share(0.2):
                outcomes = found, compatible, hits, emptied
                fitted[name] = Confidence.fit(*outcomes, shares, is_stated, runtime)
    return fitted


def _stated_shares(vocabulary: Vocabulary, settings: Settings) -> dict[str, float]:
    absence = "A missing share is set by name, but the graph has no relation or key"
    require_known(sorted(settings.missing_shares), vocabulary.predicates, absence)
    chosen = {name: settings.relation(name).missing_share for name in vocabulary.predicates}
    stated = {"": settings.missing_share, **chosen, **settings.missing_shares}
    return {name: share for name, share in stated.items() if share}


def _closed(snapshot: Snapshot, settings: Settings) -> Ints:
    """The targets not to be completed: relations, and roles of intermediate nodes."""
    vocab = snapshot.vocabulary
    chosen = {**settings.types, **settings.statements}
    names = [name for name, own in chosen.items() if not own.complete]
    roles = {role_name(name, incoming) for name in names for incoming in (False, True)}
    roles &= {role for each in snapshot.schema.reified.values() for role in each.roles}
    return np.append(role_of(vocab.numbers_of(names), HEAD), role_of(vocab.numbers_of(roles), KEY))
