"""The models, by the name that `--model` takes."""

from kgcomplete.models.base import Model
from kgcomplete.models.evidence.model import Evidence
from kgcomplete.models.neuinfer.model import NeuInfer
from kgcomplete.models.ntn.model import Ntn

REGISTRY: dict[str, type[Model]] = {model.name: model for model in (Evidence, NeuInfer, Ntn)}
