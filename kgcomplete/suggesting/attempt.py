"""What a run's ranked and chosen candidates mean for each gap."""

from functools import partial

import numpy as np

from kgcomplete.config.settings import Settings
from kgcomplete.data.arrays import Floats, Hashes, among, find
from kgcomplete.data.roles import predicate_of, target_of
from kgcomplete.data.schema import role_parts
from kgcomplete.data.vocabulary import Vocabulary
from kgcomplete.suggesting import quality
from kgcomplete.suggesting.gaps.account import Attempt
from kgcomplete.suggesting.gaps.census import Slot, filled_keys
from kgcomplete.suggesting.generator import CandidateGenerator
from kgcomplete.suggesting.selection import Ranked
from kgcomplete.suggesting.trained import Trained

_CLOSED = f"it is {quality.CLOSED}"
_KEYED = "a new one needs qualifiers that tell it from its parallels"
_UNTESTED = "the backtest could not vouch for its answers"
REFUSALS = {
    quality.TOO_THIN: "there are too few examples to test on",
    quality.NO_BETTER: "the model does no better than popularity",
    quality.CLOSED: _CLOSED,
    quality.IGNORED: "this model ignores qualifiers",
}


def attempt_of(
    trained: Trained,
    settings: Settings,
    generator: CandidateGenerator,
    rankings: list[Ranked],
    chosen: list[Ranked],
) -> Attempt:
    vocabulary = generator.snapshot.vocabulary
    refusals = {each.target: each.refusal for each in trained.quality}
    suggested, _ = _best(chosen, vocabulary)
    as_gaps = [ranked.take(np.flatnonzero(ranked.is_gap)) for ranked in rankings]
    unasked = trained.scorer.unasked(generator)

    def relation_of(slot: Slot) -> str:
        is_fact = slot.sort == "relationship"
        return vocabulary.predicates[predicate_of(slot.role)] if is_fact else slot.holders.name

    def refusal(slot: Slot) -> str:
        names, target = (
            (relation_of(slot), role_parts(slot.name)[0]),
            target_of(np.array(slot.role)),
        )
        if not all(settings.relation(name).complete for name in names):
            return _CLOSED
        if trained.scorer.can_fill(slot):
            return ""
        if slot.sort == "end":
            return _UNTESTED
        if target in trained.model.snapshot.identity.keyed_targets:
            return _KEYED
        return REFUSALS.get(refusals.get(int(target), ""), _UNTESTED)

    def best(answered: Hashes, confidence: Floats, keys: Hashes) -> Floats:
        found = np.append(confidence, 0)[find(answered, keys)]
        return np.where(among(keys, unasked), np.nan, found)

    return Attempt(
        refusal,
        lambda keys: find(suggested, keys) >= 0,
        partial(best, *_best(rankings, vocabulary)),
        partial(best, *_best(as_gaps, vocabulary)),
        lambda slot: settings.least_confidence(relation_of(slot)),
    )


def _best(rankings: list[Ranked], vocabulary: Vocabulary) -> tuple[Hashes, Floats]:
    """The sorted keys of all that some candidate would fill, with the highest confidence."""
    keys: list[Hashes] = [np.zeros(0, np.uint64)]
    confidences: list[Floats] = [np.zeros(0)]
    for ranked in rankings:
        if len(ranked.candidates):
            own = filled_keys(ranked.candidates, ranked.kind, vocabulary)
            keys.append(own.ravel())
            confidences.append(ranked.confidence.repeat(own.shape[1]))
    distinct, first = np.unique(np.concatenate(keys), return_index=True)
    return distinct, np.concatenate(confidences)[first]
