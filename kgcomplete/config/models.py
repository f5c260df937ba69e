"""The registry of models, and each model's own options. It imports no torch.

An option declared here is a keyword of `Settings`, a key of the config file and a flag. None
leaves the choice to the model. The upper bounds only catch slips that would exhaust time or memory.
"""

from dataclasses import fields
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from kgcomplete.config.validation import Fraction, Text, up_to, validated
from kgcomplete.errors import InputError

_Epochs = Annotated[int, *up_to(100_000)]
_Width = Annotated[int, *up_to(1024)]
_Layers = Annotated[int, *up_to(8)]
_Units = Annotated[int, *up_to(8192)]
_Slices = Annotated[int, *up_to(100)]


@validated
class ModelOptions:
    """A model's own options."""


@validated
class EvidenceOptions(ModelOptions):
    text_model: Text | None = Field(
        None, description="a sentence encoder for nodes' texts, as a hub name or a folder."
    )


@validated
class NetworkOptions(ModelOptions):
    recipe: Literal["fast", "paper"] | None = Field(
        None, description="paper takes the paper's own loss and negatives."
    )
    epochs: _Epochs | None = Field(None, description="passes over the graph.")
    width: _Width | None = Field(None, description="the length of an embedding.")


@validated
class NeuInferOptions(NetworkOptions):
    validity_layers: _Layers | None = Field(None, description="hidden layers for validity.")
    compatibility_layers: _Layers | None = Field(
        None, description="hidden layers for compatibility."
    )
    compatibility_width: _Units | None = Field(None, description="the units in each of those.")
    validity_weight: Fraction | None = Field(None, description="validity's share of the score.")


@validated
class NtnOptions(NetworkOptions):
    slices: _Slices | None = Field(None, description="the slices of each relation's tensor.")
    slot_share: Fraction | None = Field(
        None, description="the share of negatives from the same slot."
    )
    entity_vectors: Literal["words", "own"] | None = Field(
        None, description="the mean of a name's words, or a vector of its own for each entity."
    )
    word_vectors: Text | None = Field(
        None, description="a pretrained text model to start words from, as a hub name or a folder."
    )

    def __post_init__(self) -> None:
        if self.word_vectors and self.entity_vectors == "own":
            raise InputError("Word vectors need entities made of words, not vectors of their own.")


class Registration(NamedTuple):
    location: str
    """Of the model's class, as `module:name`."""
    options: type[ModelOptions] = ModelOptions

    @property
    def option_names(self) -> list[str]:
        return [field.name for field in fields(self.options)]


MODELS = {
    "evidence": Registration("kgcomplete.models.evidence.model:Evidence", EvidenceOptions),
    "neuinfer": Registration("kgcomplete.models.neuinfer.model:NeuInfer", NeuInferOptions),
    "ntn": Registration("kgcomplete.models.ntn.model:Ntn", NtnOptions),
}
OPTION_OWNERS = {
    option: [name for name, model in MODELS.items() if option in model.option_names]
    for each in MODELS.values()
    for option in each.option_names
}
"""For each option, the models that take it."""


def vector_width(entities: float) -> int:
    """The default model's. Narrower embeddings keep a large graph's tables small."""
    return 128 if entities <= 500_000 else 64 if entities <= 1_000_000 else 32


def text_width(entities: float) -> int:
    """The same for the table of the nodes' own vectors, or an encoder's."""
    return 256 if entities <= 250_000 else 128 if entities <= 1_000_000 else 64
