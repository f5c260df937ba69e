"""Reads `kgcomplete.toml` into typed settings, and names whatever does not fit."""

import tomllib
from collections.abc import Mapping
from dataclasses import is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from kgcomplete.errors import InputError, did_you_mean

VERSION = 1
_MAX_BYTES = 4_000_000
_KINDS = {str: "text in quotes", int: "a whole number", float: "a number", bool: "true or false"}


def read(path: Path, shape: type) -> dict[str, Any]:
    """The fields that the file gives for a dataclass."""
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise InputError(f"{path} is larger than {_MAX_BYTES:,} bytes.")
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        _require_64_bits(table)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from error
    except ValueError as error:  # Python's own limit on digits, or ours.
        raise InputError(f"{path} has a whole number that is too long for 64 bits.") from error
    except RecursionError as error:
        raise InputError(f"{path} is nested too deeply.") from error
    if (version := table.pop("version", VERSION)) != VERSION:
        raise InputError(f"{path} has version {version!r}; this release reads version = {VERSION}.")
    try:
        return _fields(table, shape, "")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _require_64_bits(value: Any) -> None:
    if isinstance(value, int) and value.bit_length() >= 64:
        raise ValueError
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _require_64_bits(item)


def _fields(table: dict[str, Any], shape: Any, where: str) -> dict[str, Any]:
    hints = get_type_hints(shape)
    for key in table:
        if key not in hints:
            raise InputError(
                f"there is no setting {where + key!r}.{did_you_mean(key, list(hints))}"
            )
    return {key: _value(value, hints[key], where + key) for key, value in table.items()}


def _value(value: Any, hint: Any, where: str) -> Any:
    hint = get_args(hint)[0] if isinstance(hint, UnionType) else hint
    if get_origin(hint) is list:
        items = value if isinstance(value, list) else [value]
        return [_value(item, str, where) for item in items]
    if hint in _KINDS:
        if type(value) is not hint and (hint, type(value)) != (float, int):
            raise InputError(f"{where} must be {_KINDS[hint]}, not {value!r}.")
        return value
    if not isinstance(value, Mapping):
        raise InputError(f"{where} must be a table, written [{where}].")
    if not is_dataclass(hint):
        return {
            key: _value(item, get_args(hint)[1], f"{where}.{key}") for key, item in value.items()
        }
    given = _fields(dict(value), hint, f"{where}.")
    try:
        return hint(**given)  # type: ignore[operator]
    except InputError as error:
        raise InputError(f"in [{where}]: {error}") from None
