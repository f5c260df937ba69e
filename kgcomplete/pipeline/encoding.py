"""Vectors for nodes' texts, from the encoder that the settings name. Only new texts are encoded."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np

from kgcomplete.data import archive, terms
from kgcomplete.data.arrays import Floats, Hashes, among, distinct, find, hash_texts
from kgcomplete.data.contents import Contents, Texts, Vectors
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.errors import InputError, StateError
lazy from kgcomplete.learn.encoder import encode
lazy from kgcomplete.learn.runtime import Runtime

_ENCODER = "kgc_encoder:"
"""Starts the name of its vectors, as no property's name can. Its source follows."""
_LONGEST = 1000  # Characters: more than an encoder reads.


def encoded(
    snapshot: Snapshot, source: str | None, runtime: Runtime, cache: Path | None = None
) -> Snapshot:
    """With a vector for each node that has a name or words. Those that it has already stay."""
    if not source:
        return snapshot
    return replace(snapshot, contents=with_encodings(snapshot.contents, source, runtime, cache))


def encoder_of(snapshot: Snapshot) -> str | None:
    """The text model that its vectors are from, if any are."""
    names = (each.name for each in snapshot.contents.vectors)
    return next((x.removeprefix(_ENCODER) for x in names if x.startswith(_ENCODER)), None)


def with_encodings(
    contents: Contents, source: str, runtime: Runtime, cache: Path | None = None
) -> Contents:
    texts, name = contents.texts, _ENCODER + source
    earlier = [each for each in contents.vectors if each.name == name]
    others = [each for each in contents.vectors if each.name != name]
    is_read = texts.are("name", "words") & ~texts.of_statements
    if not is_read.any():
        raise InputError(
            "A text model is set, but no node has a name or a description. "
            "For statement files, give those with --texts."
        )
    for each in earlier:
        is_read &= ~among(texts.holders, each.holders)
    if not is_read.any():
        return contents
    holders = distinct(texts.holders[is_read])
    rows = _vectors_of(list(_passages(texts, np.flatnonzero(is_read))), source, runtime, cache)
    for each in earlier:
        at = each.holders.searchsorted(holders)
        holders, rows = np.insert(each.holders, at, holders), np.insert(each.rows, at, rows, 0)
    return Contents(texts, [*others, Vectors(name, rows.shape[1], holders, rows)])


def _passages(texts: Texts, rows: np.ndarray) -> Iterator[str]:
    """Each holder's name, and then its other texts, the longest first."""
    is_name = texts.are("name")
    for _, own in groupby(rows.tolist(), texts.holders.__getitem__):
        ordered = sorted(own, key=lambda row: (not is_name[row], -row))
        yield ", ".join(texts[row] for row in ordered)[:_LONGEST]


def _vectors_of(passages: list[str], source: str, runtime: Runtime, cache: Path | None) -> Floats:
    """The cache then holds just these, so that no vector outlives its text."""
    keys, first, key_of = np.unique(hash_texts(passages), return_index=True, return_inverse=True)
    cached, rows = _cached(cache, stamp := _stamp(source))
    at = find(cached, keys)
    if (new := np.flatnonzero(at < 0)).size:
        wanted = [passages[each] for each in first[new].tolist()]
        fresh = encode(source, wanted, "a text model", runtime)
        at[new] = len(cached) + np.arange(len(new))
        rows = np.concatenate([rows, fresh]) if len(cached) else fresh
    rows = rows[at]
    if cache and not np.array_equal(keys, cached):
        with suppress(StateError):  # A folder that may only be read can still answer.
            archive.save(cache, "encodings", {"stamp": stamp, "keys": keys, "rows": rows})
    return rows[key_of]


def _cached(cache: Path | None, stamp: str) -> tuple[Hashes, Floats]:
    with suppress(StateError):
        if cache and (kept := archive.load(cache, "encodings"))["stamp"] == stamp:
            return kept["keys"], kept["rows"]
    return np.zeros(0, np.uint64), np.zeros((0, 0), np.float16)


def _stamp(source: str) -> str:
    """Differs for another model, and for a folder once its files have changed."""
    with suppress(OSError):
        found = [path.stat() for path in sorted(Path(source).glob("*"))]
        return terms.digest([source, [(each.st_size, each.st_mtime_ns) for each in found]])
    return source
