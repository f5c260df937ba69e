"""The choices that a user can make. Every default is meant to be left alone."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from hashlib import blake2b
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from kgcomplete.config import file, sensitive
from kgcomplete.config.choices import Intermediate, Label, Relation
from kgcomplete.config.privacy import Privacy
from kgcomplete.errors import InputError, require_one_of, require_share

STATE = Path(".kgcomplete")
CONFIG = Path("kgcomplete.toml")
MODELS = ("evidence", "neuinfer", "ntn")
RECIPES = ("fast", "paper")
ENTITY_VECTORS = ("words", "own")
DEVICES = ("auto", "cpu", "cuda")
TASKS = ("entity", "relation", "flexible-entity", "flexible-relation", "classify", "discover")
NEO4J_VERSIONS = ("5.26.30", "2026.08.1")
"""Those that the local server can be. The first is the usual one."""
STUDIED_SLICES = range(3, 11)
DEMO_STATEMENTS = 4000
MISSING_SHARE = 0.1
SUGGESTION_TYPE = "SUGGESTED"

_EITHER = ("neuinfer", "ntn")
MODEL_SETTINGS = {
    "recipe": _EITHER,
    "epochs": _EITHER,
    "width": _EITHER,
    "validity_layers": ("neuinfer",),
    "compatibility_layers": ("neuinfer",),
    "compatibility_width": ("neuinfer",),
    "validity_weight": ("neuinfer",),
    "slices": ("ntn",),
    "slot_share": ("ntn",),
    "entity_vectors": ("ntn",),
    "word_vectors": ("ntn",),
}
"""The settings that only some models take."""
_SCOPES = (
    "include_labels",
    "exclude_labels",
    "include_types",
    "exclude_types",
    "exclude_properties",
)
_UNSWAYING = ("device", "max_memory", "suggestion_type")
_MOST = {
    "epochs": 100_000,
    "width": 1024,
    "validity_layers": 8,
    "compatibility_layers": 8,
    "compatibility_width": 8192,
    "slices": 100,
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """
    Attributes:
        model: The model to train.
        limit: The most suggestions of each kind.
        min_confidence: The least confidence that a suggestion needs.
        missing_share: The share of true facts and qualifiers that the graph is assumed to lack.
            By default 0.1, or for facts more if the graph's missing mirrors show that.
        missing_shares: The same for single relations or qualifier keys, by name.
        seed: Seeds every random choice.
        device: Where torch runs. `auto` takes a CUDA GPU if there is one.
        time_budget: The seconds that a run may take. Less time gives a worse model.
        max_memory: The gigabytes that a run may need. By default the machine's, or its container's.
        suggestion_type: The relationship type of suggestions.
        include_labels, include_types: If given, only nodes and relationships with these are read.
        exclude_labels, exclude_types, exclude_properties: These are never read.
        labels, types, statements: Choices for a label, a type, or a label of intermediate nodes.

    The rest are for `neuinfer` or `ntn`. None leaves the choice to the model.
        recipe: `fast`, or `paper` for the paper's own loss and negatives.
        epochs: Passes over the graph.
        width: The length of an embedding.
        validity_layers, compatibility_layers: The hidden layers of NeuInfer's two networks.
        compatibility_width: The units in each of the latter.
        validity_weight: Validity's share of a qualified statement's score. 0 is the ablation.
        slices: The slices of each relation's tensor.
        slot_share: The share of negatives drawn from the entities seen in the same slot.
        entity_vectors: `words` for the mean of a name's words, or `own` for one vector each.
        word_vectors: A pretrained text model to start the words from: a hub name or a folder.
    """

    model: str = "evidence"
    limit: int = 1000
    min_confidence: float = 0.5
    missing_share: float | None = None
    missing_shares: Mapping[str, float] = field(default_factory=dict)
    seed: int = 0
    device: str = "auto"
    time_budget: float | None = None
    max_memory: float | None = None
    suggestion_type: str = SUGGESTION_TYPE
    include_labels: list[str] | None = None
    exclude_labels: list[str] = field(default_factory=list)
    include_types: list[str] | None = None
    exclude_types: list[str] = field(default_factory=list)
    exclude_properties: list[str] = field(default_factory=list)
    labels: Mapping[str, Label] = field(default_factory=dict)
    types: Mapping[str, Relation] = field(default_factory=dict)
    statements: Mapping[str, Intermediate] = field(default_factory=dict)
    recipe: str | None = None
    epochs: int | None = None
    width: int | None = None
    validity_layers: int | None = None
    compatibility_layers: int | None = None
    compatibility_width: int | None = None
    validity_weight: float | None = None
    slices: int | None = None
    slot_share: float | None = None
    entity_vectors: str | None = None
    word_vectors: str | None = None

    @classmethod
    def read(cls, path: str | Path = CONFIG, **overrides: Any) -> Self:
        """From a `kgcomplete.toml`."""
        given = file.read(Path(path), cls)
        if "model" in overrides:
            # The file's settings for its own model do not stand in the way of trying another.
            others = {name for name, own in MODEL_SETTINGS.items() if overrides["model"] not in own}
            given = {name: value for name, value in given.items() if name not in others}
        return cls(**given | overrides)

    def relation(self, name: str) -> Relation:
        """The choices for a relationship type, or for a label of intermediate nodes."""
        return self.statements.get(name) or self.types.get(name) or Relation()

    @property
    def assumed_share(self) -> float:
        return self.missing_share or MISSING_SHARE

    @property
    def privacy(self) -> Privacy:
        """Naming a secret lets it be read. Only being a key overrules an exclusion."""
        excluded, named = frozenset(self.exclude_properties) - {"negated"}, set()
        for group in (self.labels, self.types, self.statements):
            for owner, chosen in group.items():
                key = getattr(chosen, "key", None) or []
                named |= {(owner, name) for name in key if name in excluded}
                named |= {
                    (owner, name)
                    for name in {*key, *chosen.listed} - excluded
                    if sensitive.secret_kind(name, owner) or sensitive.is_contact(name)
                }
        return Privacy(excluded, frozenset(named))

    def _digest(self, names: Iterable[str], release: bool = True) -> str:
        """Some settings in twenty hex digits. One at its default does not count."""
        given, usual = asdict(self), asdict(DEFAULTS)
        chosen = {name: given[name] for name in names if given[name] != usual[name]}
        text = json.dumps([chosen, release and version("kgcomplete")], sort_keys=True)
        return blake2b(text.encode(), digest_size=10).hexdigest()

    @property
    def scope_digest(self) -> str:
        """Stands for the labels and types that are read."""
        return self._digest(_SCOPES[:4], release=False)

    @property
    def scope_digests(self) -> list[str]:
        """The same as a `KgcRun` may have it. Until format 3, it took in `statements`."""
        return [self.scope_digest, self._digest([*_SCOPES[:4], "statements"], release=False)]

    @property
    def training_digest(self) -> str:
        """Stands for all that sways a model, apart from the graph."""
        return self._digest(vars(self).keys() - {*_UNSWAYING, "limit", "min_confidence"})

    @property
    def digest(self) -> str:
        """Stands for all that sways suggestions, apart from the graph."""
        return self._digest(vars(self).keys() - set(_UNSWAYING))

    def __post_init__(self) -> None:
        require_one_of("model", self.model, MODELS)
        require_one_of("device", self.device, DEVICES)
        for name, number in (("limit", self.limit), ("seed", self.seed)):
            if not isinstance(number, int) or number < 0:
                raise InputError(f"The {name} must be a whole number, 0 or more, not {number!r}.")
        if not 0 <= self.min_confidence <= 1:
            raise InputError(
                f"The minimum confidence must be from 0 to 1, not {self.min_confidence}."
            )
        for share in (self.missing_share, *self.missing_shares.values()):
            require_share(share)
        for words, amount in (("time budget", self.time_budget), ("memory limit", self.max_memory)):
            if amount is not None and not 0 < amount < math.inf:
                raise InputError(f"The {words} must be a number above 0, not {amount}.")
        if not self.suggestion_type:
            raise InputError("The suggestion type cannot be empty.")
        for label in sorted(self.labels.keys() & self.statements.keys()):
            raise InputError(f"{label!r} is under both labels and statements. Keep one.")
        for name in _SCOPES:
            if isinstance(getattr(self, name), str):
                raise InputError(f"{name} must be a list of names.")
        self._check_model_settings()

    def _check_model_settings(self) -> None:
        for name, models in MODEL_SETTINGS.items():
            value, words = getattr(self, name), name.replace("_", " ")
            if value is None:
                continue
            if self.model not in models:
                raise InputError(
                    f"The {self.model} model has no setting for {words}. "
                    f"That is for {' or '.join(models)}."
                )
            if name in _MOST and not (isinstance(value, int) and 1 <= value <= _MOST[name]):
                raise InputError(
                    f"The {words} must be a whole number from 1 to {_MOST[name]:,}, not {value!r}."
                )
        require_one_of("recipe", self.recipe or RECIPES[0], RECIPES)
        require_one_of("entity vectors", self.entity_vectors or ENTITY_VECTORS[0], ENTITY_VECTORS)
        for words, share in (
            ("validity weight", self.validity_weight),
            ("slot share", self.slot_share),
        ):
            if not 0 <= (share or 0) <= 1:
                raise InputError(f"The {words} must be from 0 to 1, not {share}.")
        if self.word_vectors and self.entity_vectors == "own":
            raise InputError("Word vectors need entities made of words, not vectors of their own.")


DEFAULTS = Settings()
