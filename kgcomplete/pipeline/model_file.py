"""The trained model in the state folder, with the settings that it can be refitted under."""

import re
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from kgcomplete.config.models import MODELS
from kgcomplete.config.settings import DEFAULTS, MISSING_SHARE, Settings
from kgcomplete.data import archive
from kgcomplete.data.roles import predicate_of
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.errors import OutdatedModelError, StateError
from kgcomplete.pipeline.encoding import encoded
lazy from kgcomplete.learn.runtime import Runtime
lazy from kgcomplete.suggesting.trained import Trained


def save(trained: Trained, path: Path, settings: Settings = DEFAULTS) -> None:
    archive.save(path, "model", trained.to_tree() | {"settings": asdict(settings)})


def load(
    path: Path, snapshot: Snapshot, runtime: Runtime, encodings: Path | None = None
) -> Trained:
    """Given a cache of `encodings`, it adds the vectors of the text model that it was fitted on."""
    tree = archive.load(path, "model")
    if tree["name"] not in MODELS:
        raise StateError(f"{path} holds a {tree['name']!r} model, which this release lacks.")
    if "fits" not in tree:
        raise OutdatedModelError("the stored one is from an earlier release")
    if encodings:
        source = tree["settings"]["model_options"].get("text_model")
        snapshot = encoded(snapshot, source, runtime, encodings)
    return Trained.from_tree(tree, snapshot, runtime)


def settings_to_refit(path: Path, snapshot: Snapshot, present: Settings) -> Settings:
    """Those that the model was trained under, but for this machine and this snapshot."""
    tree = archive.load(path, "model")
    stored = tree["settings"] if "settings" in tree else _recovered(tree, present)
    names, shares = snapshot.vocabulary.predicates, stored["missing_shares"]
    stored["missing_shares"] = {name: shares[name] for name in shares if name in names}
    return Settings(**stored | {"device": present.device, "max_memory": present.max_memory})


def _recovered(tree: archive.Tree, present: Settings) -> dict[str, Any]:
    """Versions 1 to 3 hold no settings, but show all except the seed and the word vectors."""
    name, model = tree["name"], tree["model"]
    shares = dict(tree.get("stated_shares", []))
    if not tree["inferred_share"] and model.get("missing_share", MISSING_SHARE) != MISSING_SHARE:
        shares.setdefault("", model["missing_share"])  # Version 1 has it nowhere else.
    closed = [
        tree["vocabulary"]["predicates"][predicate_of(row["group"])].removeprefix("<-")
        for row in tree["verdicts"]
        if row["refusal"] == "set not to be completed"
    ]
    types = {each: replace(present.relation(each), complete=False) for each in closed}
    options = {each: getattr(present, each) for each in MODELS[name].option_names}
    return vars(present) | {
        "model": name,
        "model_options": options | _recovered_options(name, model),
        "missing_share": shares.pop("", present.missing_share),
        "missing_shares": {**present.missing_shares, **shares},
        "types": {**present.types, **types},
    }


def _recovered_options(name: str, model: archive.Tree) -> dict[str, Any]:
    if name == "evidence":
        return {}
    recipe = model["recipe"]
    options = {"recipe": "paper" if recipe["paper"] else "fast", "epochs": recipe["epochs"]}
    if name == "ntn":
        return options | {
            "width": model["vectors"].shape[1],
            "slices": model["networks"]["b"].shape[1],
            "slot_share": recipe["slot_share"],
            **({"entity_vectors": "own", "word_vectors": None} if model["own"] else {}),
        }
    for network in ("validity", "compatibility"):
        biases = [key for key in model["layers"] if re.match(rf"{network}( layer \d+)? bias", key)]
        options[f"{network}_layers"] = len(biases)
    return options | {
        "width": model["entities"].shape[1],
        "compatibility_width": len(model["layers"]["compatibility bias"]),
        "validity_weight": model["validity_weight"],
    }
