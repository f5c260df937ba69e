"""The one container for files in the state folder: a zip of numpy arrays and a JSON header.

The content is a tree of dicts whose leaves are arrays or JSON values. Nothing is pickled, the
zip's checksums expose damage, and a file is replaced only once its successor is complete.
"""

import json
import os
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from kgcomplete.errors import StateError

Tree = dict[str, Any]

VERSIONS = {"snapshot": 2, "model": 2, "suggestions": 2}
_MADE_BY = {"snapshot": "export", "model": "train", "suggestions": "suggest"}


def save(path: Path, kind: str, content: Tree) -> None:
    arrays: dict[str, Any] = {}

    def set_aside(array: np.ndarray[Any, Any]) -> dict[str, str]:
        name = f"a{len(arrays)}"
        arrays[name] = array
        return {"$array": name}

    header = {"kind": kind, "version": VERSIONS[kind], "content": content}
    text = json.dumps(header, default=set_aside).encode()
    partial = path.with_name(f"{path.name}.partial")
    try:
        with partial.open("wb") as file:
            np.savez(file, allow_pickle=False, header=np.frombuffer(text, np.uint8), **arrays)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise StateError(f"Cannot write {path}: {error.strerror}.") from error


def load(path: Path, kind: str, upgrades: Mapping[int, Callable[[Tree], Tree]] = {}) -> Tree:
    """`upgrades` has, for each earlier version, a function to the next one."""
    advice = f"Run `kgcomplete {_MADE_BY[kind]}`"
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            header = json.loads(
                arrays["header"].tobytes(),
                object_hook=lambda node: arrays[node["$array"]] if "$array" in node else node,
            )
    except FileNotFoundError as error:
        raise StateError(f"There is no {kind} file at {path}. {advice} first.") from error
    except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile) as error:
        raise StateError(f"{path} is damaged or unreadable. {advice} again.") from error
    if header["kind"] != kind:
        raise StateError(f"{path} is a {header['kind']} file, not a {kind} file. {advice} again.")
    if header["version"] > VERSIONS[kind]:
        raise StateError(
            f"{path} has format version {header['version']}, and this release reads up to "
            f"{VERSIONS[kind]}. Upgrade kgcomplete."
        )
    tree: Tree = header["content"]
    for version in range(header["version"], VERSIONS[kind]):
        tree = upgrades[version](tree)
    return tree
