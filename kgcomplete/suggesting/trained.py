"""A model with all else that it takes to suggest: the result of a backtest."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from kgcomplete.config.settings import Settings
from kgcomplete.data.archive import Tree
from kgcomplete.data.arrays import Floats, Ints
from kgcomplete.data.binning import Bins
from kgcomplete.data.model_input import ModelInput
from kgcomplete.data.roles import predicate_of
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.trees import from_tree, to_tree
from kgcomplete.data.vocabulary import Vocabulary
from kgcomplete.errors import require_known
from kgcomplete.learn.runtime import Runtime
from kgcomplete.models.base import Model
from kgcomplete.models.registry import REGISTRY
from kgcomplete.suggesting.candidates import Candidates
from kgcomplete.suggesting.confidence.open_ended import SearchFit
from kgcomplete.suggesting.confidence.recalibration import Recalibration
from kgcomplete.suggesting.confidence.scorer import Scorer
from kgcomplete.suggesting.gaps.filling import GapFiller
from kgcomplete.suggesting.generator import CandidateGenerator, OpenSlots
from kgcomplete.suggesting.history import TrainingHistory
from kgcomplete.suggesting.kinds import statement_kinds
from kgcomplete.suggesting.quality import Quality


def stated_shares(vocabulary: Vocabulary, settings: Settings) -> dict[str, float]:
    absence = "A missing share is set by name, but the graph has no relation or key"
    require_known(sorted(settings.missing_shares), vocabulary.predicates, absence)
    return settings.stated_shares


@dataclass(frozen=True)
class Trained:
    """
    Attributes:
        vocabulary: What the model was trained on. The snapshot in its view may have more.
        fits: For each search that the backtest could fit a confidence for, by name.
        gap_counts: By role, the gaps that could be seen when the backtest ran.
        stated_shares: The missing shares that were set: by name, and under "" for all.
        required: The slots that were declared required, or not.
        tested_new_nodes: Whether the backtest hid all the relationships of some nodes.
    """

    model: Model
    model_input: ModelInput
    vocabulary: Vocabulary
    slots: OpenSlots
    quality: list[Quality]
    fits: dict[str, SearchFit]
    filler: GapFiller | None
    gap_counts: Ints
    history: TrainingHistory
    stated_shares: dict[str, float]
    required: dict[str, dict[str, bool]]
    tested_new_nodes: bool = False

    def told(self, settings: Settings, keep: bool = False) -> Trained:
        """With what these settings say is missing. To `keep` has it stay where they say nothing."""
        stated, required = (
            stated_shares(self.model.snapshot.vocabulary, settings),
            settings.required,
        )
        if keep:
            stated, required = self.stated_shares | stated, self.required | required
        if (stated, required) == (self.stated_shares, self.required):
            return self
        return replace(self, stated_shares=stated, required=required)

    @cached_property
    def scorer(self) -> Scorer:
        learned = self.fits, self.filler, self.gap_counts, self.model.references()
        return Scorer(self.model.snapshot, *learned, self.stated_shares, self.required)

    def generator(self, limit: int = 0) -> CandidateGenerator:
        return CandidateGenerator(self.model, self.model_input, self.slots, self.vouched, limit)

    def stated_share(self, name: str) -> float | None:
        return self.stated_shares.get(name, self.stated_shares.get(""))

    @cached_property
    def recalibration(self) -> Recalibration:
        """Verdicts on confidences that rested on another missing share say nothing about these."""
        given = [f for f in self.model_input.exact.feedback if f.kind in statement_kinds()]
        return Recalibration([f for f in given if f.missing_share == self.stated_share(f.name)])

    def corrected(self, found: Candidates, confidence: Floats) -> Floats:
        return self.recalibration.of(self.model.snapshot.vocabulary, found, confidence)

    @property
    def vouched(self) -> Ints:
        """The targets that get suggestions."""
        return np.array([each.target for each in self.quality if not each.refusal], np.int64)

    @property
    def vouched_names(self) -> list[str]:
        return [self.vocabulary.predicates[at] for at in predicate_of(self.vouched)]

    def to_tree(self) -> Tree:
        """The model's input is made again from the snapshot, so only its bins are kept."""
        own = {each.name: getattr(self, each.name) for each in fields(self)}
        tree: Tree = to_tree(own | {"model_input": self.model_input.binning})
        return tree | {"name": self.model.name}

    @classmethod
    def from_tree(cls, tree: Tree, snapshot: Snapshot, runtime: Runtime) -> Self:
        """Restore a model with a snapshot in view, which may be later than its training."""
        binning = {key: Bins(**bins) for key, bins in tree["model_input"].items()}
        model_input = ModelInput.of(snapshot, binning)
        in_view = model_input.binned.aligned(Vocabulary(**tree["vocabulary"]))
        model = REGISTRY[tree["name"]].from_tree(tree["model"], in_view, runtime)
        own = {each.name: tree[each.name] for each in fields(cls) if each.name in tree}
        return from_tree(cls, own, runtime, model=model, model_input=model_input)
