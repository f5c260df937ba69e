"""Reads `kgcomplete.toml`. `Settings` checks what it says."""

import tomllib
from pathlib import Path
from typing import Any

from kgcomplete.errors import InputError

VERSION = 1
_MAX_BYTES = 4_000_000  # Far more than any config; a larger file was named by mistake.


def read(path: Path) -> dict[str, Any]:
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
    return table


def _require_64_bits(value: Any) -> None:
    if isinstance(value, int) and value.bit_length() >= 64:
        raise ValueError
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _require_64_bits(item)
