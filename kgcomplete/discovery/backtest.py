"""Training for suggestions: fit a model on most of the graph, and test it on the rest."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from kgcomplete.data import archive
from kgcomplete.data.arrays import Floats, Ints
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import HEAD, Statements
from kgcomplete.data.vocabulary import Vocabulary
from kgcomplete.data.wording import counted
from kgcomplete.discovery import verdicts
from kgcomplete.discovery.candidates import Finder, OpenSlots
from kgcomplete.discovery.confidence import HIDDEN, MIN_HITS, Confidence
from kgcomplete.discovery.verdicts import Verdict
from kgcomplete.errors import InputError, NoDataError, StateError
from kgcomplete.learn.runtime import Runtime
from kgcomplete.learn.split import Twins, Withheld
from kgcomplete.models.base import Brief, Model
from kgcomplete.models.registry import REGISTRY
from kgcomplete.settings import Settings, did_you_mean

MIN_PAIRS = 30


@dataclass(frozen=True)
class Trained:
    """A model with all that it takes to suggest."""

    model: Model
    vocabulary: Vocabulary
    """What the model was trained on. The snapshot in its view may have more."""
    slots: OpenSlots
    confidence: dict[str, Confidence]
    """For each kind of suggestion that the backtest could fit one for."""
    verdicts: list[Verdict]
    inferred_share: float
    """The missing share of facts if the graph's mirrors set it, or else 0."""

    @property
    def vouched(self) -> Ints:
        return np.array([v.group for v in self.verdicts if not v.refusal], np.int64)

    def save(self, path: Path) -> None:
        content = {
            "name": self.model.name,
            "model": self.model.to_tree(),
            "vocabulary": self.vocabulary.to_tree(),
            "slots": self.slots.to_tree(),
            "confidence": {kind: fitted.to_tree() for kind, fitted in self.confidence.items()},
            "verdicts": [asdict(verdict) for verdict in self.verdicts],
            "inferred_share": self.inferred_share,
        }
        archive.save(path, "model", content)

    @classmethod
    def load(cls, path: Path, snapshot: Snapshot, runtime: Runtime) -> Self:
        """Restore a model with a snapshot in view, which may be later than its training."""
        tree = archive.load(path, "model")
        if tree["name"] not in REGISTRY:
            raise StateError(f"{path} holds a {tree['name']!r} model, which this release lacks.")
        vocabulary = Vocabulary.from_tree(tree["vocabulary"])
        return cls(
            REGISTRY[tree["name"]].from_tree(tree["model"], snapshot.aligned(vocabulary), runtime),
            vocabulary,
            OpenSlots.from_tree(tree["slots"], runtime),
            {kind: Confidence.from_tree(t, runtime) for kind, t in tree["confidence"].items()},
            [Verdict(**verdict) for verdict in tree["verdicts"]],
            tree["inferred_share"],
        )


def require_enough(snapshot: Snapshot) -> None:
    pairs = len(np.unique(np.sort(snapshot.facts.triples[:, ::2]), axis=0))
    if pairs < MIN_PAIRS:
        raise NoDataError(
            f"Too little data to learn from: {counted(pairs, 'pair')} of linked nodes, where a "
            f"test needs at least {MIN_PAIRS}."
        )


def train(snapshot: Snapshot, settings: Settings, runtime: Runtime) -> Trained:
    require_enough(snapshot)
    vocabulary, assumed = snapshot.vocabulary, settings.assumed_share
    inferred = Twins.of(snapshot.facts, vocabulary.n_predicates).least_missing()
    inferred = inferred if settings.missing_share is None and inferred > assumed else 0.0
    own, of_facts = _own_shares(vocabulary, settings), inferred or assumed
    shares = np.where(own > 0, own, np.tile([of_facts, of_facts, assumed], vocabulary.n_predicates))

    withheld = Withheld.drawn(snapshot, HIDDEN, shares[HEAD::3], f"backtest {runtime.seed}")
    model = REGISTRY[settings.model].fit(withheld.visible, Brief(settings, of_facts), runtime)
    slots = OpenSlots.fit(withheld.visible, of_facts, runtime)
    judged = verdicts.judge(model, snapshot, withheld)
    trained = Trained(model, vocabulary, slots, {}, judged, inferred)

    finder = Finder(model, slots, trained.vouched)
    for kind, find, hidden in (
        ("fact", finder.facts, Statements.build(withheld.facts.triples)),
        ("qualifier", finder.qualifiers, withheld.qualifiers),
    ):
        candidates, constraints = find(), finder.constraints
        hits = withheld.confirms(candidates.statements)
        if np.count_nonzero(hits) >= MIN_HITS:
            vacated = constraints.places(hidden)[1][constraints.vacant(hidden)]
            emptied = np.isin(constraints.places(candidates.statements)[1], vacated).any(1) & ~hits
            trained.confidence[kind] = Confidence.fit(
                candidates, constraints, hits, emptied, shares, own > 0, runtime
            )
    for at, verdict in enumerate(judged):
        if not verdict.refusal and verdict.kind not in trained.confidence:
            judged[at] = replace(verdict, refusal=verdicts.TOO_FEW_HITS)
    del finder
    model.absorb(snapshot)
    return trained


def _own_shares(vocabulary: Vocabulary, settings: Settings) -> Floats:
    """For each role: the missing share that was set for its predicate by name, or 0."""
    names, own = vocabulary.predicates, settings.missing_shares
    for name in sorted(own.keys() - set(names)):
        raise InputError(
            f"A missing share is set for {name!r}, but the graph has no such relation or key."
            + did_you_mean(name, names)
        )
    return np.repeat([own.get(name, 0.0) for name in names], 3)
