"""The choices that a user can make. Every default is meant to be left alone."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, fields, replace
from hashlib import blake2b
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, model_validator
from pydantic_core import ArgsKwargs

from kgcomplete.config import file, sensitive
from kgcomplete.config.choices import Gap, Intermediate, Label, Relation
from kgcomplete.config.models import MODELS, OPTION_OWNERS, ModelOptions
from kgcomplete.config.privacy import Privacy
from kgcomplete.config.validation import Amount, Count, Fraction, Names, Share, Text, validated
from kgcomplete.errors import InputError, require_known, require_one_of

STATE = Path(".kgcomplete")
CONFIG = Path("kgcomplete.toml")
TASKS = ("entity", "relation", "flexible-entity", "flexible-relation", "classify", "discover")
NEO4J_VERSIONS = ("5.26.30", "2026.08.1")
"""Those that the local server can be. The first is the usual one."""
STUDIED_SLICES = range(3, 11)  # As in the published study.
DEMO_STATEMENTS = 4000  # Enough to learn from, and quick.
MISSING_SHARE = 0.1  # What the demo withholds, and what splits assume of inverses.
SUGGESTION_TYPE = "SUGGESTED"

_DEFAULT_MODEL = "evidence"
_SCOPE = ("include_labels", "exclude_labels", "include_types", "exclude_types")
_LATER_CHOICES = ("events", "texts")  # Digests in graphs are from before there were these.
_NO_EFFECT_ON_RESULTS = {"device", "max_memory", "suggestion_type"}
_NO_EFFECT_ON_TRAINING = {"limit", "min_confidence", "missing_share", "missing_shares"}


@validated
class Settings:
    """A field's description is its flag's help. A model's own options are keywords too.

    Attributes:
        model_options: Those options, in the chosen model's class from config/models.py.
        missing_share: By default it is estimated, for each relation and qualifier key.
        missing_shares: The same for single relations or qualifier keys, by name.
        time_budget: In seconds.
        max_memory: In gigabytes.
        include_labels, include_types: If given, only nodes and relationships with these are read.
        exclude_labels, exclude_types, exclude_properties: These are never read.
        labels, types, statements: Choices for a label, a type, or a label of intermediate nodes.
        gaps: Choices for a slot, by its holders' label or type, and then by its own name.
    """

    model: str = Field(_DEFAULT_MODEL, description="The model to train.")
    model_options: Any = None
    limit: Count = Field(1000, description="The most suggestions of each kind.")
    min_confidence: Fraction = Field(
        0.5, description="The least confidence that a suggestion needs."
    )
    missing_share: Share | None = Field(
        None, description="The share of true facts that the graph lacks, if not as estimated."
    )
    missing_shares: Mapping[str, Share] = Field(default_factory=dict)
    seed: Count = Field(0, description="Seeds every random choice.")
    device: Literal["auto", "cpu", "cuda"] = Field("auto", description="Where torch runs.")
    time_budget: Amount | None = Field(
        None, description="Finish within this time, such as 90s or 10m, at some cost in quality."
    )
    max_memory: Amount | None = Field(
        None, description="Refuse a graph that needs more. By default the machine's memory."
    )
    suggestion_type: Text = Field(
        SUGGESTION_TYPE, description="The relationship type of suggestions."
    )
    include_labels: Names | None = None
    exclude_labels: Names = Field(default_factory=list)
    include_types: Names | None = None
    exclude_types: Names = Field(default_factory=list)
    exclude_properties: Names = Field(default_factory=list)
    labels: Mapping[str, Label] = Field(default_factory=dict)
    types: Mapping[str, Relation] = Field(default_factory=dict)
    statements: Mapping[str, Intermediate] = Field(default_factory=dict)
    gaps: Mapping[str, Mapping[str, Gap]] = Field(default_factory=dict)

    if TYPE_CHECKING:  # The fields alone would not admit the models' options.

        def __init__(self, **given: Any) -> None: ...

    @classmethod
    def _keywords(cls) -> set[str]:
        return {*(field.name for field in fields(cls)), *OPTION_OWNERS}

    @model_validator(mode="before")
    @classmethod
    def _gather_model_options(cls, arguments: ArgsKwargs) -> ArgsKwargs:
        given = dict(arguments.kwargs or {})
        require_known(given, cls._keywords(), "There is no setting")
        model = given.get("model", _DEFAULT_MODEL)
        require_one_of("model", model, tuple(MODELS))
        earlier = given.get("model_options") or {}  # From `dataclasses.replace` or `asdict`.
        options = vars(earlier) if isinstance(earlier, ModelOptions) else earlier
        options = options | {name: given.pop(name) for name in OPTION_OWNERS if name in given}
        options = {name: value for name, value in options.items() if value is not None}
        for name in options:
            if model not in OPTION_OWNERS[name]:
                raise InputError(
                    f"The {model} model has no setting for {name.replace('_', ' ')}. "
                    f"That is for {' or '.join(OPTION_OWNERS[name])}."
                )
        return ArgsKwargs((), given | {"model_options": MODELS[model].options(**options)})

    def __post_init__(self) -> None:
        if not self.suggestion_type:
            raise InputError("The suggestion type cannot be empty.")
        for label in sorted(self.labels.keys() & self.statements.keys()):
            raise InputError(f"{label!r} is under both labels and statements. Keep one.")

    def __getattr__(self, name: str) -> Any:
        """A model's option reads like a field. Another model's is None."""
        if name not in OPTION_OWNERS:
            raise AttributeError(f"'Settings' object has no attribute {name!r}")
        return getattr(self.model_options, name, None)

    @classmethod
    def read(cls, path: str | Path = CONFIG, **overrides: Any) -> Self:
        """From a `kgcomplete.toml`."""
        given = file.read(Path(path))
        if model := overrides.get("model"):
            require_one_of("model", model, tuple(MODELS))
            # The file's options for its own model do not stand in the way of trying another.
            others = {name for name, owners in OPTION_OWNERS.items() if model not in owners}
            given = {name: given[name] for name in given if name not in others} | {"model": model}
        try:
            require_known(given, cls._keywords() - {"model_options"}, "There is no setting")
            settings = cls(**given)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        return replace(settings, **overrides)

    def relation(self, name: str) -> Relation:
        """The choices for a relationship type, or for a label of intermediate nodes."""
        return self.statements.get(name) or self.types.get(name) or Relation()

    def least_confidence(self, relation: str) -> float:
        own = self.relation(relation).min_confidence
        return self.min_confidence if own is None else own

    @property
    def assumed_share(self) -> float:
        return self.missing_share or MISSING_SHARE

    @property
    def stated_shares(self) -> dict[str, float]:
        """The missing shares that are set: by name, and under "" for all."""
        relations = {**self.types, **self.statements}
        chosen = {name: each.missing_share for name, each in relations.items()}
        stated = {"": self.missing_share, **chosen, **self.missing_shares}
        return {name: share for name, share in stated.items() if share}

    @property
    def required(self) -> dict[str, dict[str, bool]]:
        return {
            holder: {slot: gap.required for slot, gap in slots.items()}
            for holder, slots in self.gaps.items()
        }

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
                    for name in {*key, *chosen.listed, *(chosen.texts or [])} - excluded
                    if sensitive.secret_kind(name, owner) or sensitive.is_contact(name)
                }
        return Privacy(excluded, frozenset(named))

    def _digest(self, names: Iterable[str], release: bool = True) -> str:
        """Some settings in twenty hex digits. One at its default does not count."""
        given, usual = asdict(self), asdict(DEFAULTS)
        for own in given["statements"].values():
            for name in _LATER_CHOICES:
                if own[name] is None:
                    del own[name]
        chosen = {name: given[name] for name in names if given[name] != usual[name]}
        text = json.dumps([chosen, release and version("kgcomplete")], sort_keys=True)
        return blake2b(text.encode(), digest_size=10).hexdigest()

    @property
    def scope_digest(self) -> str:
        """Of the labels and types that are read. Graphs store it, so it must never change."""
        return self._digest(_SCOPE, release=False)

    @property
    def scope_digests(self) -> list[str]:
        """The same as a `KgcRun` may have it. Until format 3, it took in `statements`."""
        return [self.scope_digest, self._digest([*_SCOPE, "statements"], release=False)]

    @property
    def training_digest(self) -> str:
        """Of all that affects a model, apart from the graph."""
        return self._digest(vars(self).keys() - _NO_EFFECT_ON_RESULTS - _NO_EFFECT_ON_TRAINING)

    @property
    def digest(self) -> str:
        """Of all that affects suggestions, apart from the graph."""
        return self._digest(vars(self).keys() - _NO_EFFECT_ON_RESULTS)


DEFAULTS = Settings()
