"""What a reader should know about what was not suggested."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from kgcomplete.data import terms
from kgcomplete.data.plural import counted, listed
from kgcomplete.data.roles import predicate_of
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.vocabulary import ABSENT, GIVEN
from kgcomplete.suggesting.kinds import KINDS
from kgcomplete.suggesting.trained import Trained

NOTHING_LEARNED = (
    "Nothing in this graph proved learnable, so nothing is suggested. A type needs hundreds of "
    "relationships that follow a pattern. Next: `kgcomplete gaps` lists what to fill in by hand; "
    "load more data and sync again; or see suggestions on a larger graph with `kgcomplete demo`."
)
_FAR = 3  # A stated share this many times the estimate is worth a warning.
_COMPLETE, _INCOMPLETE = 0.01, 0.05  # If both shares are plausible, the user may know which holds.


def reading_notes(snapshot: Snapshot) -> Iterator[str]:
    for reason, count in snapshot.left_out.items():
        yield f"Left out of the export: {count:,} {reason}."
    yield from snapshot.remarks
    if snapshot.omitted:
        yield f"Not used: {listed(snapshot.omitted)}. `kgcomplete init` lists them all."


def notes(trained: Trained) -> Iterator[str]:
    then, now = trained.vocabulary, trained.model.snapshot.vocabulary
    yield from reading_notes(trained.model.snapshot)
    yield from _shares(trained)
    if verdicts := trained.recalibration.verdicts:
        yield f"Confidence is corrected by {counted(verdicts, 'verdict')}."
    if outcomes := trained.recalibration.outcomes:
        yield f"Confidence is corrected by a track record of {counted(outcomes, 'suggestion')}."
    refused = sorted((v for v in trained.quality if v.refusal), key=lambda v: -v.examples)
    for (kind, refusal), count in Counter((v.kind, v.refusal) for v in refused).items():
        own = (predicate_of(v.target) for v in refused if (v.kind, v.refusal) == (kind, refusal))
        names = [now.predicate_names[at] or now.predicates[at] for at in own]
        noun = KINDS[kind].completes
        yield f"No suggestions for {counted(count, noun)}, {refusal}: {listed(names)}."
    if unseen := [p for p in now.predicates[then.n_predicates :] if not p.startswith(GIVEN)]:
        yield f"Skipped until the next training, because they are new: {listed(unseen)}."
    if new := now.n_entities - then.n_entities:
        yield f"Nodes and values that are new since training, scored from their links: {new:,}."
    present = np.flatnonzero(now.label_set_of != ABSENT)
    if alike := sum(terms.is_ambiguous(now.terms[entity]) for entity in present):
        yield f"Skipped {counted(alike, 'node')} that no label or property tells from another."


def _shares(trained: Trained) -> Iterator[str]:
    """The missing shares that open-ended suggestions rest on, for the largest targets first."""
    estimate, vocabulary = trained.scorer.estimate, trained.vocabulary
    estimated, undecided, overstated = [], [], []
    for each in sorted(trained.quality, key=lambda each: -each.examples):
        if not each.refusal:
            share, stated = estimate.share(each.target), estimate.stated_share(each.target)
            name = vocabulary.predicate_names[predicate_of(each.target)]
            text = f"{name} {share:.0%}" if share >= _COMPLETE else f"{name} under 1%"
            if stated is None:
                estimated.append(text)
                least, most = estimate.plausible(each.target)
                if least < _COMPLETE and most > _INCOMPLETE:
                    undecided.append(f"{name} (up to {most:.0%})")
            elif stated > _FAR * share:
                overstated.append(text)
    if estimated:
        yield f"Estimated missing share: {listed(estimated)}."
    if undecided:
        yield (
            f"The graph cannot tell whether these are complete, or lack much: {listed(undecided)}. "
            "If you know, set `--missing-share`, which needs no new training."
        )
    if overstated:
        yield (
            "The graph seems to lack much less than the missing share that is set, so confidence "
            f"may be too high: {listed(overstated)}."
        )
