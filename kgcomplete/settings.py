"""The choices that a user can make. Every default is meant to be left alone."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

from kgcomplete.errors import InputError

STATE = Path(".kgcomplete")
MODELS = ("evidence",)
DEVICES = ("auto", "cpu", "cuda")
TASKS = ("entity", "relation", "flexible-entity", "flexible-relation", "classify", "discover")
DEMO_STATEMENTS = 4000
MISSING_SHARE = 0.1
SUGGESTION_TYPE = "SUGGESTED"


def did_you_mean(word: str, options: list[str] | tuple[str, ...]) -> str:
    close = get_close_matches(word, options, n=5)
    return f" Did you mean {', '.join(map(repr, close))}?" if close else ""


def require_one_of(setting: str, value: str, options: tuple[str, ...]) -> None:
    if value not in options:
        raise InputError(f"Unknown {setting} {value!r}. Choose from: {', '.join(options)}.")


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
        suggestion_type: The relationship type of suggestions.
    """

    model: str = "evidence"
    limit: int = 1000
    min_confidence: float = 0.5
    missing_share: float | None = None
    missing_shares: Mapping[str, float] = field(default_factory=dict)
    seed: int = 0
    device: str = "auto"
    suggestion_type: str = SUGGESTION_TYPE

    @property
    def assumed_share(self) -> float:
        return self.missing_share or MISSING_SHARE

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
            if share is not None and not 0 < share < 1:
                raise InputError(f"A missing share must be above 0 and below 1, not {share}.")
        if not self.suggestion_type:
            raise InputError("The suggestion type cannot be empty.")


DEFAULTS = Settings()
