"""Tables with a header. Three columns give the triple, and each other one a qualifier."""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypedDict

import pandas as pd

from kgcomplete.data.terms import Value
from kgcomplete.errors import InputError, did_you_mean
from kgcomplete.io import cells, files
from kgcomplete.io.files import Row, Typed

_ENDS = ("head", "relation", "tail")
_TITLE_LINES = 20  # Spreadsheets often have a title above the header.


class Columns(TypedDict, total=False):
    """
    Attributes:
        head, relation, tail: The columns that hold them, if they are not called so.
        relation_name: The relation of every row, for a table with no column for it.
        text: Columns to keep as text, even if they look like numbers or dates.
    """

    head: str | None
    relation: str | None
    tail: str | None
    relation_name: str | None
    text: Sequence[str] | None


@dataclass(frozen=True)
class Table:
    """`where` names a row for messages. Cells that came as text have yet to be given a type."""

    name: str
    header: list[str]
    columns: list[list[Any]]
    where: Callable[[int], str]
    is_text: bool = False


def of_frame(frame: pd.DataFrame, name: str = "The DataFrame") -> Table:
    series = [frame.iloc[:, at] for at in range(frame.shape[1])]
    columns = [_restored(each).tolist() for each in series]
    header = [str(column) for column in frame.columns]
    return Table(name, header, columns, lambda row: f"{name}, row {frame.index[row]}")


def _restored(column: pd.Series[Any]) -> pd.Series[Any]:
    """Integers with gaps come as floats."""
    return column.convert_dtypes() if column.dtype == "float64" and column.hasnans else column


def read(path: Path, chosen: Columns) -> Table | None:
    """None for a statement file: one with tabs and no header, when no columns are named."""
    endings = [ending.lower() for ending in path.suffixes[-2:]]
    if ".parquet" in endings:
        try:
            return of_frame(pd.read_parquet(path, dtype_backend="numpy_nullable"), str(path))
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or "it is not a whole Parquet file"
            raise InputError(f"Cannot read {path}: {cause}.") from error
    wanted = _wanted(chosen)
    top = list(islice(files.read_lines(path), _TITLE_LINES))
    rows = [(skip, mark, _header(line, mark)) for skip, line in enumerate(top) for mark in ",;\t|"]
    for skip, mark, header in rows:
        if {name.casefold() for name in wanted} <= {name.casefold() for name in header}:
            return _read_text(path, skip, mark, header)
    _, mark, header = max(rows, key=lambda row: len(row[2]), default=(0, "\t", []))
    if not any(chosen.values()) and (mark == "\t" or ".csv" not in endings):
        return None
    return Table(str(path), header, [[] for _ in header], str)


def _header(line: str, mark: str) -> list[str]:
    return [name.strip() for name in next(csv.reader([line[:100_000]], delimiter=mark), [])]


def _read_text(path: Path, skip: int, mark: str, header: list[str]) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), files.MAX_LINE))
    lines = islice(files.read_lines(path), skip + 1, None)
    reader = csv.reader(lines, delimiter=mark, strict=True, skipinitialspace=True)
    rows, numbers, number = [], [], skip + 2
    try:
        for fields in reader:
            row = [field.strip() for field in fields]
            if any(row[len(header) :]):
                raise InputError(
                    f"{path}, line {number}: {len(row)} fields, but the header has {len(header)}."
                )
            if any(row) and row != header:
                rows.append((row + [""] * len(header))[: len(header)])
                numbers.append(number)
            number = skip + 2 + reader.line_num
    except csv.Error as error:
        raise InputError(f"{path}, line {number}: a quote is unclosed or out of place.") from error
    columns = [[row[at] for row in rows] for at in range(len(header))]
    return Table(str(path), header, columns, lambda row: f"{path}, line {numbers[row]}", True)


def _wanted(chosen: Mapping[str, Any]) -> list[str]:
    if chosen.get("relation") and chosen.get("relation_name"):
        raise InputError("Give a column for the relation or a name for it, not both.")
    ends = ("head", "tail") if chosen.get("relation_name") else _ENDS
    return [chosen.get(end) or end for end in ends]


def _column(table: Table, name: str) -> int:
    alike = [at for at, own in enumerate(table.header) if own.casefold() == name.casefold()]
    found = [at for at in alike if table.header[at] == name] or alike
    if not found:
        hint = did_you_mean(name, table.header) or (
            f" Its columns: {', '.join(table.header[:20])[:300]}. "
            "Name them with --head, --tail, and --relation or --relation-name."
        )
        raise InputError(f"{table.name} has no column named {name!r}.{hint}")
    return found[0]


def triples(table: Table, chosen: Columns) -> list[list[str]]:
    """The heads, relations and tails."""
    found = [list(map(_id, table.columns[_column(table, name)])) for name in _wanted(chosen)]
    if name := chosen.get("relation_name"):
        found.insert(1, [name] * len(found[0]))
    for end, column in zip(_ENDS, found, strict=True):
        if "" in column:
            raise InputError(f"{table.where(column.index(''))}: the {end} is empty.")
    return found


def _id(cell: Any) -> str:
    is_whole = isinstance(cell, float) and cell.is_integer()
    return "" if pd.isna(cell) is True else str(int(cell) if is_whole else cell)


def rows_of(table: Table, chosen: Columns, ids: set[str]) -> Iterator[Row]:
    """A column of text holds entities if most of its values are among `ids`."""
    own = {_column(table, name) for name in _wanted(chosen)}
    as_text = {_column(table, name) for name in chosen.get("text") or []}
    columns = {}
    for at, (key, column) in enumerate(zip(table.header, table.columns, strict=True)):
        if at in own or (not key and not any(column)):
            continue
        if not key or table.header.count(key) > 1:
            raise InputError(f"{table.name}: column {at + 1} needs a name of its own.")
        if table.is_text:
            column = [cell or None for cell in column] if at in as_text else _typed(table, at)
        elif at in as_text:
            column = list(map(_id, column))
        columns[key] = column
    pairs = [list(_pairs(table, row, columns)) for row in range(len(table.columns[0]))]
    texts = defaultdict(set)
    for key, value in chain.from_iterable(pairs):
        if isinstance(value, str):
            texts[key].add(value)
    entities = {key for key, values in texts.items() if len(values & ids) >= len(values) / 2}
    for row, triple in enumerate(zip(*triples(table, chosen), strict=True)):
        fields: list[str | Typed] = list(triple)
        for key, value in pairs[row]:
            fields += key, value if key in entities and isinstance(value, str) else Typed(value)
        yield table.where(row), fields


def _typed(table: Table, at: int) -> list[Any]:
    try:
        return cells.parsed(table.columns[at])
    except cells.Ambiguous as error:
        raise InputError(
            f"{table.where(error.row)}: cannot tell what number or date "
            f"{table.columns[at][error.row]!r} is. Write them like 1234.5 and 2024-01-31, or keep "
            f"the column as text with --text {table.header[at]!r}."
        ) from None


def _pairs(table: Table, row: int, columns: dict[str, list[Any]]) -> Iterator[tuple[str, Value]]:
    """A list gives a qualifier an item, and a `qualifiers` column may hold (key, value) pairs."""
    for key, column in columns.items():
        cell = column[row]
        is_list = pd.api.types.is_list_like(cell) and not isinstance(cell, dict)
        for item in cell if is_list else [cell]:
            is_pair = key == "qualifiers" and isinstance(item, tuple) and len(item) == 2
            try:
                value = cells.value_of(item[1] if is_pair else item)
            except TypeError:
                raise InputError(
                    f"{table.where(row)}: Neo4j cannot store {str(item)[:60]} under {key!r}."
                ) from None
            if value is not None and value != "":
                yield str(item[0]) if is_pair else key, value
