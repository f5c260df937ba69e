"""Training for suggestions: fit a model on most of the graph, and test it on the rest."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from kgcomplete.config.settings import Settings
from kgcomplete.data import archive
from kgcomplete.data.arrays import Floats, Ints, among, distinct_pairs
from kgcomplete.data.model_input import Binning, ModelInput
from kgcomplete.data.plural import counted
from kgcomplete.data.redundancy import Redundancy
from kgcomplete.data.roles import HEAD, KEY, predicate_of, role_of
from kgcomplete.data.schema import role_name
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.vocabulary import Vocabulary
from kgcomplete.errors import NoDataError, require_known
from kgcomplete.learn.runtime import Runtime
from kgcomplete.learn.split import Holdout, Splitter
from kgcomplete.models.base import Model, TrainingSetup
from kgcomplete.models.registry import REGISTRY
from kgcomplete.suggesting import quality
from kgcomplete.suggesting.candidates import SEARCHES, CandidateGenerator, Candidates, OpenSlots
from kgcomplete.suggesting.confidence import HIDDEN, MIN_HITS, Confidence
from kgcomplete.suggesting.ends import MissingEnds
from kgcomplete.suggesting.history import TrainingHistory
from kgcomplete.suggesting.quality import Quality
from kgcomplete.suggesting.recalibration import Recalibration

MIN_PAIRS = 30


@dataclass(frozen=True)
class Trained:
    """A model with all that it takes to suggest."""

    model: Model
    vocabulary: Vocabulary
    """What the model was trained on. The snapshot in its view may have more."""
    slots: OpenSlots
    confidence: dict[str, Confidence]
    """For each search that the backtest could fit one for."""
    verdicts: list[Quality]
    inferred_share: float
    """The missing share of facts if the graph's mirrors set it, or else 0."""
    view: ModelInput
    ends: MissingEnds | None
    stated_shares: dict[str, float]
    """The missing shares that were set: by name, and under "" for all."""
    history: TrainingHistory | None

    def stated_share(self, name: str) -> float | None:
        return self.stated_shares.get(name, self.stated_shares.get(""))

    def search_of(self, verdict: Quality) -> str:
        return (
            "keyed"
            if verdict.group in role_of(self.model.snapshot.identity.pairs[:, 0], HEAD)
            else verdict.kind
        )

    @cached_property
    def recalibration(self) -> Recalibration:
        """Verdicts on confidences that rested on another missing share say nothing about these."""
        judged = self.view.exact.judged
        return Recalibration([j for j in judged if j.missing_share == self.stated_share(j.name)])

    def corrected(self, found: Candidates, confidence: Floats) -> Floats:
        vocab = self.model.snapshot.vocabulary
        return self.recalibration.of(vocab, found.statements, found.asked, confidence)

    @property
    def vouched(self) -> Ints:
        return np.array([v.group for v in self.verdicts if not v.refusal], np.int64)

    @property
    def vouched_names(self) -> list[str]:
        return [self.vocabulary.predicates[predicate_of(group)] for group in self.vouched]

    def to_tree(self) -> archive.Tree:
        return {
            "name": self.model.name,
            "model": self.model.to_tree(),
            "vocabulary": self.vocabulary.to_tree(),
            "slots": self.slots.to_tree(),
            "confidence": {kind: fitted.to_tree() for kind, fitted in self.confidence.items()},
            "verdicts": [asdict(verdict) for verdict in self.verdicts],
            "inferred_share": self.inferred_share,
            "scales": self.view.scales.to_tree(),
            "ends": self.ends and self.ends.to_tree(),
            "stated_shares": list(self.stated_shares.items()),
            "history": self.history and vars(self.history),
        }

    @classmethod
    def from_tree(cls, tree: archive.Tree, snapshot: Snapshot, runtime: Runtime) -> Self:
        """Restore a model with a snapshot in view, which may be later than its training."""
        vocabulary = Vocabulary.from_tree(tree["vocabulary"])
        view = ModelInput.of(snapshot, Binning.from_tree(tree["scales"]))
        return cls(
            REGISTRY[tree["name"]].from_tree(tree["model"], view.seen.aligned(vocabulary), runtime),
            vocabulary,
            OpenSlots.from_tree(tree["slots"], runtime),
            {kind: Confidence.from_tree(t, runtime) for kind, t in tree["confidence"].items()},
            [Quality(**verdict) for verdict in tree["verdicts"]],
            tree["inferred_share"],
            view,
            tree["ends"] and MissingEnds.from_tree(tree["ends"], runtime),
            dict(tree["stated_shares"]),
            tree["history"] and TrainingHistory(**tree["history"]),
        )


def require_enough(snapshot: Snapshot) -> None:
    ends = snapshot.facts.heads, snapshot.facts.tails
    pairs = len(distinct_pairs(np.minimum(*ends), np.maximum(*ends))[0])
    if pairs < MIN_PAIRS:
        raise NoDataError(
            f"Too little data to learn from: {counted(pairs, 'pair')} of linked nodes, where a "
            f"test needs at least {MIN_PAIRS}."
        )


def train(exact: Snapshot, settings: Settings, runtime: Runtime) -> Trained:
    require_enough(exact)
    view, assumed, budget = ModelInput.of(exact), settings.assumed_share, runtime.budget
    # The backtest must not see decisions. They would take candidates out of the confidence that all
    # relations share, and so a verdict on one would move the others.
    snapshot, vocabulary = view.seen.undecided(), view.seen.vocabulary
    inferred = Redundancy.of(snapshot).least_missing()
    inferred = inferred if settings.missing_share is None and inferred > assumed else 0.0
    stated, of_facts = _stated_shares(vocabulary, settings), inferred or assumed
    own = np.repeat([stated.get(name, 0.0) for name in vocabulary.predicates], 3)
    shares = np.where(own > 0, own, np.tile([of_facts, of_facts, assumed], vocabulary.n_predicates))

    splitter = Splitter(of_facts, stated)
    withheld = Holdout.drawn(snapshot, HIDDEN, splitter, f"backtest {runtime.seed}")
    with budget.share(0.62):
        model = REGISTRY[settings.model].fit(
            withheld.visible, TrainingSetup(settings, splitter), runtime
        )
    with budget.share(0.15):
        slots = OpenSlots.fit(withheld.visible, splitter, runtime)
    with budget.share(0.12):
        judged = quality.judge(model, snapshot, withheld, _closed(snapshot, settings))
    trained = Trained(model, vocabulary, slots, {}, judged, inferred, view, None, stated, None)

    generator = CandidateGenerator(model, slots, trained.vouched)
    generator.fit_to_budget(0.5)
    for search, kind in SEARCHES.items():
        candidates, constraints = generator.search(search), generator.constraints
        hits = withheld.confirms(candidates.statements, kind)
        if np.count_nonzero(hits) >= MIN_HITS:
            hidden = withheld.facts if kind == "fact" else withheld.qualifiers
            vacated = constraints.places(hidden, kind)[1][constraints.vacant(hidden, kind)]
            emptied = among(constraints.places(candidates.statements, kind)[1], vacated).any(1)
            with budget.share(0.2):
                trained.confidence[search] = Confidence.fit(
                    candidates,
                    partial(constraints.compatible, kind=kind),
                    hits,
                    emptied & ~hits,
                    shares,
                    own > 0,
                    runtime,
                )
    for at, verdict in enumerate(judged):
        if not verdict.refusal and trained.search_of(verdict) not in trained.confidence:
            judged[at] = replace(verdict, refusal=quality.TOO_FEW_HITS)
    ends = MissingEnds.fit(generator, withheld.singly, shares)
    del generator, constraints, candidates, withheld
    model.absorb(view.seen)
    hashes = vocabulary.content_hashes(snapshot.facts)
    history = TrainingHistory.of(snapshot, hashes, settings, trained.vouched_names)
    return replace(trained, ends=ends, history=history)


def _stated_shares(vocabulary: Vocabulary, settings: Settings) -> dict[str, float]:
    absence = "A missing share is set by name, but the graph has no relation or key"
    require_known(sorted(settings.missing_shares), vocabulary.predicates, absence)
    chosen = {name: settings.relation(name).missing_share for name in vocabulary.predicates}
    stated = {"": settings.missing_share, **chosen, **settings.missing_shares}
    return {name: share for name, share in stated.items() if share}


def _closed(snapshot: Snapshot, settings: Settings) -> Ints:
    """The groups of the relations, and intermediate nodes' roles, not to be completed."""
    vocab = snapshot.vocabulary
    names = [
        name
        for name in {*settings.types, *settings.statements}
        if not settings.relation(name).complete
    ]
    roles = {role_name(name, incoming) for name in names for incoming in (False, True)}
    roles &= {role for hub in snapshot.schema.hubs.values() for role in hub.roles}
    return np.concatenate(
        [role_of(vocab.numbers_of(names), HEAD), role_of(vocab.numbers_of(roles), KEY)]
    )
