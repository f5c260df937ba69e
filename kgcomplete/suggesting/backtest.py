"""Training for suggestions: fit a model on most of the graph, and test it on the rest."""

from dataclasses import replace
from functools import partial

import numpy as np

from kgcomplete.config.settings import Settings
from kgcomplete.data.arrays import Ints, Mask, among
from kgcomplete.data.model_input import ModelInput
from kgcomplete.data.roles import HEAD, KEY, predicate_of, role_of, target_of
from kgcomplete.data.schema import role_name, role_parts
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.errors import NoDataError
from kgcomplete.learn.runtime import Runtime
from kgcomplete.learn.split import Splitter
from kgcomplete.models.base import TrainingSetup
from kgcomplete.models.registry import REGISTRY
from kgcomplete.suggesting.confidence.open_ended import MIN_HITS, SearchFit
from kgcomplete.suggesting.constraints import slot_keys
from kgcomplete.suggesting.gaps.census import Slot, census, count_gaps
from kgcomplete.suggesting.gaps.filling import GapFiller, hide_for_ends
from kgcomplete.suggesting.gaps.newcomers import hide_nodes
from kgcomplete.suggesting.generator import CandidateGenerator, OpenSlots
from kgcomplete.suggesting.history import TrainingHistory
from kgcomplete.suggesting.holdout import HIDDEN, Holdout
from kgcomplete.suggesting.kinds import statement_kinds
from kgcomplete.suggesting.quality import CLOSED, EVENTS, TOO_FEW_HITS, judge
from kgcomplete.suggesting.trained import Trained, stated_shares


def require_enough(snapshot: Snapshot) -> None:
    if why := snapshot.too_few_links:
        raise NoDataError(
            f"Too little data to learn from: {why}. `kgcomplete gaps` still lists what the graph "
            "lacks."
        )


def train(exact: Snapshot, settings: Settings, runtime: Runtime) -> Trained:
    """Under a time budget, each stage's share is about what it takes without one."""
    require_enough(exact)
    model_input, budget = ModelInput.of(exact), runtime.budget
    # The backtest must not see decisions. They would take candidates out of the confidence that all
    # relations share, and so a verdict on one would move the others.
    snapshot, vocab = model_input.binned.undecided(), model_input.binned.vocabulary
    stated = stated_shares(vocab, settings)

    splitter, purpose = Splitter(), f"backtest {runtime.seed}"
    holdout = Holdout.drawn(snapshot, HIDDEN, splitter, purpose)
    holdout, ends = hide_for_ends(holdout, HIDDEN, splitter, purpose)
    with_new, is_new = hide_nodes(holdout, snapshot, purpose)
    holdout = replace(holdout, visible=with_new.visible)
    with budget.share(0.62):
        setup = TrainingSetup(settings, splitter)
        model = REGISTRY[settings.model].fit(holdout.visible, setup, runtime)
    with budget.share(0.15):
        slots = OpenSlots.fit(holdout.visible, splitter, runtime)
    with budget.share(0.12):
        quality = judge(model, snapshot, holdout, _closed(snapshot, settings))

    passed = np.array([each.target for each in quality if not each.refusal], np.int64)
    generator = CandidateGenerator(model, model_input, slots, passed)
    counted_slots = census(snapshot, settings.required)
    with budget.share(0.15):
        fillable = [slot for slot in counted_slots if _is_fillable(slot, passed, settings)]
        filler = GapFiller.fit(generator, fillable, with_new, ends, is_new)
    gap_counts = count_gaps(counted_slots, vocab.n_roles)
    del counted_slots, fillable
    generator.fit_to_budget(0.5)
    fits = _fit_searches(generator, holdout, is_new)
    del generator, holdout, with_new
    filled = target_of(filler.roles) if filler else ()
    quality = [
        each
        if each.refusal or each.search in fits or each.target in filled
        else replace(each, refusal=TOO_FEW_HITS)
        for each in quality
    ]
    model.absorb(model_input.binned)
    vouched = [vocab.predicates[predicate_of(each.target)] for each in quality if not each.refusal]
    history = TrainingHistory.of(snapshot, vocab.content_hashes(snapshot.facts), settings, vouched)
    learned = model, model_input, vocab, slots, quality, fits, filler, gap_counts, history
    return Trained(*learned, stated, settings.required, bool(is_new.any()))


def _is_fillable(slot: Slot, passed: Ints, settings: Settings) -> bool:
    """A missing end has a test of its own. A keyed fact takes more than one answer."""
    if slot.sort == "end":
        return settings.relation(role_parts(slot.name)[0]).complete
    target, keyed = target_of(np.array(slot.role)), slot.holders.snapshot.identity.keyed_targets
    return target in passed and target not in keyed


def _fit_searches(
    generator: CandidateGenerator, holdout: Holdout, is_new: Mask
) -> dict[str, SearchFit]:
    """Run each search as production would, and learn which of its candidates are hits.

    The nodes that were made to look new lack more than the hidden share, so they are left out.
    """
    fitted, constraints, runtime = {}, generator.constraints, generator.model.runtime
    n_roles = generator.snapshot.vocabulary.n_roles
    for kind in statement_kinds().values():
        for name in kind.searches():
            found, hidden = generator.search(kind, name), holdout.hidden[kind]
            found = found.take(~found.statements.mention(is_new[found.statements.entities]))
            hits = holdout.confirms(found.statements, kind)
            if np.count_nonzero(hits) < MIN_HITS:
                continue
            vacated = constraints.vacancies(hidden, kind.filled_slots(hidden))
            fills = slot_keys(found.statements)[kind.filled_slots(found.statements)]
            emptied = among(fills, vacated).any(1) & ~hits
            compatible = partial(constraints.compatible, kind=kind)
            with runtime.budget.share(0.2):
                fitted[name] = SearchFit.fit(found, compatible, hits, emptied, n_roles, runtime)
    return fitted


def _closed(snapshot: Snapshot, settings: Settings) -> dict[int, str]:
    """The targets not to be completed, and why: relations, and roles of intermediate nodes."""
    vocab = snapshot.vocabulary
    chosen = {**settings.types, **settings.statements}
    names = [name for name, own in chosen.items() if not own.complete]
    roles = {role_name(name, incoming) for name in names for incoming in (False, True)}
    roles &= {role for each in snapshot.schema.reified.values() for role in each.roles}
    closed = np.append(
        role_of(vocab.numbers_of(names), HEAD), role_of(vocab.numbers_of(roles), KEY)
    )
    events = role_of(vocab.numbers_of(snapshot.schema.events), HEAD)
    return dict.fromkeys(events.tolist(), EVENTS) | dict.fromkeys(closed.tolist(), CLOSED)
