"""What a reader should know about what was not suggested."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from kgcomplete.data import terms
from kgcomplete.data.plural import counted, listed
from kgcomplete.data.roles import predicate_of
from kgcomplete.data.vocabulary import ABSENT, GIVEN
from kgcomplete.suggesting.kinds import KINDS
from kgcomplete.suggesting.trained import Trained


def notes(trained: Trained) -> Iterator[str]:
    then, now = trained.vocabulary, trained.model.snapshot.vocabulary
    for reason, count in trained.model.snapshot.left_out.items():
        yield f"Left out of the export: {count:,} {reason}."
    yield from trained.model.snapshot.remarks
    if omitted := trained.model.snapshot.omitted:
        yield f"Not used: {listed(omitted)}. `kgcomplete init` lists them all."
    if not len(trained.vouched) and not trained.ends:
        yield "Nothing in this graph proved learnable, so nothing is suggested."
    if trained.recalibration.count:
        yield f"Confidence is corrected by {counted(trained.recalibration.count, 'verdict')}."
    if trained.inferred_share:
        yield (
            f"Every symmetric or inverse relation lacks many of its mirrors, so the missing share "
            f"of facts is taken to be {trained.inferred_share:.2f}."
        )
    refused = sorted((v for v in trained.quality if v.refusal), key=lambda v: -v.examples)
    for (kind, refusal), count in Counter((v.kind, v.refusal) for v in refused).items():
        own = (predicate_of(v.target) for v in refused if (v.kind, v.refusal) == (kind, refusal))
        names = [now.predicate_names[at] or now.predicates[at] for at in own]
        noun = KINDS[kind].completes
        yield f"No suggestions for {counted(count, noun)}, {refusal}: {listed(names)}."
    for search, fitted in trained.confidence.items():
        targets = [v.target for v in trained.quality if v.search == search and not v.refusal]
        lowered = (predicate_of(target) for target in targets if fitted.lowered[target])
        if names := [then.predicate_names[at] for at in lowered]:
            yield (
                f"More complete than the missing share assumes, so confidence is lower: "
                f"{listed(names)}. If you know better, set it by name."
            )
    if unseen := [p for p in now.predicates[then.n_predicates :] if not p.startswith(GIVEN)]:
        yield f"Skipped until the next training, because they are new: {listed(unseen)}."
    if new := now.n_entities - then.n_entities:
        yield f"Nodes and values that are new since training, scored from their links: {new:,}."
    present = np.flatnonzero(now.label_set_of != ABSENT)
    if alike := sum(terms.is_ambiguous(now.terms[entity]) for entity in present):
        yield f"Skipped {counted(alike, 'node')} that no label or property tells from another."
