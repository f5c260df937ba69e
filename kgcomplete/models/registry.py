"""The model classes, by the name that `--model` takes. They are registered in config/models.py."""

from pkgutil import resolve_name

from kgcomplete.config.models import MODELS
from kgcomplete.models.base import Model

REGISTRY: dict[str, type[Model]] = {
    name: resolve_name(model.location) for name, model in MODELS.items()
}
