"""Statement files: UTF-8 TSV with head, relation, tail, then any number of key, value pairs."""

import gzip
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from kgcomplete.data.builder import SnapshotBuilder
from kgcomplete.data.statements import MAX_QUALIFIERS
from kgcomplete.data.terms import LOADED_LABEL, Value, node_term, value_term
from kgcomplete.errors import InputError

MAX_LINE = 1_000_000  # Characters. A longer line is no statement, and could fill the memory.


class Typed(NamedTuple):
    """A qualifier's value that is no entity's id."""

    value: Value


Row = tuple[str, Sequence[str | Typed]]
"""Where a row came from, for messages, and its fields."""


def read_rows(path: Path) -> Iterator[tuple[str, list[str]]]:
    """The lines that hold something, without the padding that spreadsheets and editors add."""
    for number, line in enumerate(read_lines(path), 1):
        if line := line.rstrip():
            where, fields = f"{path}, line {number}", [field.strip() for field in line.split("\t")]
            if len(fields) > 2 and all(field[:1] == field[-1:] == '"' for field in fields):
                raise InputError(f"{where}: every field is in quotes. Save the file without them.")
            yield where, fields


def read_lines(path: Path) -> Iterator[str]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            for number, line in enumerate(iter(partial(file.readline, MAX_LINE + 1), ""), 1):
                if len(line) > MAX_LINE:
                    raise InputError(f"{path}, line {number}: longer than {MAX_LINE:,} characters.")
                if "\0" in line:
                    raise InputError(
                        f"{path}, line {number}: not UTF-8 text. Save the file as UTF-8."
                    )
                yield line
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not UTF-8 text. Save it as UTF-8; a gzipped file's name must end in .gz."
        ) from error
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", "") or error
        raise InputError(f"Cannot read {path}: {cause}.") from error


def read_names(path: Path) -> dict[str, str]:
    """Display names of entities, relations and keys: an id and a name on each line."""
    names = {}
    for where, fields in read_rows(path):
        if len(fields) == 2 and fields[0]:
            names[fields[0]] = fields[1]
        elif len(fields) > 1 or " " in fields[0] or "," in fields[0]:
            raise InputError(f"{where}: expected an id and a name with one tab between them.")
    return names


def read_texts(path: Path) -> dict[str, str]:
    """An id and "name, description" on each line. A further tab counts as a space."""
    texts: dict[str, str] = {}
    for where, (id, *rest) in read_rows(path):
        if not id or not (rest or len(id.split()) == 1):
            raise InputError(f'{where}: expected an id, a tab, and "name, description".')
        if texts.setdefault(id, text := " ".join(rest)) != text:
            raise InputError(f"{where}: {id[:80]!r} came earlier with another text.")
    return texts


def collect(
    tables: Mapping[str, Iterable[Row]], names: Mapping[str, str] = {}, label: str = LOADED_LABEL
) -> SnapshotBuilder:
    """Check rows and add them to a builder, with the terms that `load` gives them in a graph."""
    builder = SnapshotBuilder()
    builder.predicate_names.update(names)

    spellings: dict[str, str] = {}

    @cache
    def entity(key: str) -> int:
        if not key.isascii() and spellings.setdefault(normalize("NFC", key), key) != key:
            raise InputError(
                f"{where}: {key!r} came earlier with its accents encoded another way. "
                "Save the input in one Unicode form, such as NFC."
            )
        return builder.entity(node_term(label, {"id": key}), names.get(key, key), (label,))

    def value(field: str | Typed) -> int:
        return entity(field) if isinstance(field, str) else builder.entity(value_term(field.value))

    for table, rows in tables.items():
        for where, fields in rows:
            _check(where, fields)
            qualifiers = zip(map(str, fields[3::2]), map(value, fields[4::2]), strict=True)
            builder.add(table, value(fields[0]), str(fields[1]), value(fields[2]), qualifiers)
    return builder


def _check(where: str, fields: Sequence[str | Typed]) -> None:
    if len(fields) < 3:
        raise InputError(
            f"{where}: expected head, relation and tail with tabs between them, "
            f"but found {len(fields)} field{'s' * (len(fields) != 1)}."
        )
    if "" in fields:
        raise InputError(f"{where}: field {fields.index('') + 1} is empty.")
    if len(fields) % 2 == 0:
        raise InputError(f"{where}: the qualifier key {fields[-1][:80]!r} has no value.")
    if len(fields) > 3 + 2 * MAX_QUALIFIERS:
        raise InputError(f"{where}: more than {MAX_QUALIFIERS} qualifiers.")
