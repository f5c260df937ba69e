"""The trained model in the state folder."""

from pathlib import Path

from kgcomplete.data import archive
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.errors import StateError
from kgcomplete.learn.runtime import Runtime
from kgcomplete.models.registry import REGISTRY
from kgcomplete.suggesting.backtest import Trained


def save(trained: Trained, path: Path) -> None:
    archive.save(path, "model", trained.to_tree())


def load(path: Path, snapshot: Snapshot, runtime: Runtime) -> Trained:
    tree = archive.load(path, "model")
    if tree["name"] not in REGISTRY:
        raise StateError(f"{path} holds a {tree['name']!r} model, which this release lacks.")
    return Trained.from_tree(tree, snapshot, runtime)
