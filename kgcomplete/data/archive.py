"""The one container for files in the state folder: a zip of numpy arrays and a JSON header.

The content is a tree of dicts whose leaves are arrays or JSON values. Nothing is pickled, the
zip's checksums expose damage, and a file is replaced only once its successor is complete.
"""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from hashlib import blake2b
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from kgcomplete.errors import StateError, UnreadableError

Tree = dict[str, Any]

VERSIONS = {"snapshot": 6, "model": 5, "suggestions": 7, "runs": 1, "predicates": 1, "encodings": 1}
_MADE_BY = {
    "snapshot": "export",
    "model": "train",
    "suggestions": "suggest",
    "runs": "sync",
    "predicates": "ask",
    "encodings": "train",
}


def _split(content: Tree) -> tuple[bytes, dict[str, Any]]:
    """JSON, and the arrays that it names."""
    arrays: dict[str, Any] = {}

    def set_aside(array: np.ndarray[Any, Any]) -> dict[str, str]:
        name = f"a{len(arrays)}"
        arrays[name] = array
        return {"$array": name}

    return json.dumps(content, default=set_aside).encode(), arrays


def _joined(arrays: Mapping[str, Any], node: Tree) -> Any:
    """A user may call something "$array" too, but never with an array's name as its value."""
    return arrays[name] if isinstance(name := node.get("$array"), str) and name in arrays else node


def digest(content: Tree) -> str:
    text, arrays = _split(content)
    state = blake2b(text, digest_size=10)
    for array in arrays.values():
        state.update(f"{array.dtype}{array.shape}".encode())
        state.update(np.ascontiguousarray(array).data)
    return state.hexdigest()


def dump(file: BinaryIO, kind: str, content: Tree) -> None:
    text, arrays = _split({"kind": kind, "version": VERSIONS[kind], "content": content})
    np.savez(file, allow_pickle=False, header=np.frombuffer(text, np.uint8), **arrays)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that only its owner can read, and that takes the place of `path` once it is whole."""
    draft = path.with_name(f"{path.name}.partial")
    try:
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError:
        with suppress(OSError):
            draft.unlink()
        raise


def save(path: Path, kind: str, content: Tree) -> None:
    with StateError.on_os_error(f"Cannot write {path}"), replacing(path) as file:
        dump(file, kind, content)


def load(
    path: Path | BinaryIO, kind: str, upgrades: Mapping[int, Callable[[Tree], Tree]] = {}
) -> Tree:
    """`upgrades` turn a version's tree into the next one's. A version without one needs none."""
    advice = f"Run `kgcomplete {_MADE_BY[kind]}`"
    try:
        with (
            path.open("rb") if isinstance(path, Path) else path as file,
            np.load(file, allow_pickle=False) as arrays,
        ):
            header = json.loads(arrays["header"].tobytes(), object_hook=partial(_joined, arrays))
    except FileNotFoundError as error:
        raise UnreadableError(f"There is no {kind} file at {path}. {advice} first.") from error
    except MemoryError:
        raise
    except Exception as error:  # zipfile and numpy meet damage with errors of a dozen kinds.
        raise UnreadableError(f"{path} is damaged or unreadable. {advice} again.") from error
    if header["kind"] != kind:
        found = header["kind"]
        raise UnreadableError(f"{path} is a {found} file, not a {kind} file. {advice} again.")
    if header["version"] > VERSIONS[kind]:
        raise StateError(
            f"{path} has format version {header['version']}, and this release reads up to "
            f"{VERSIONS[kind]}. Upgrade kgcomplete."
        )
    tree: Tree = header["content"]
    for version in range(header["version"], VERSIONS[kind]):
        if version in upgrades:
            tree = upgrades[version](tree)
    return tree
