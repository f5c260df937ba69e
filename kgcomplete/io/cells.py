"""The cells of a table's qualifier columns, as values of Neo4j's types."""

import datetime as dt
import math
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from kgcomplete.data.terms import Value, is_integer

_FLOAT = re.compile(r"-?(0|[1-9]\d{0,14}|(0|[1-9]\d*)?\.\d+)([eE][+-]\d+)?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d(:?\d\d)?)?)?")
_LOCAL = re.compile(
    r"[-+(]?[$€£]? ?[-+\u2212]?\d+([.,' \u00a0\u202f]\d+)* ?[$€£%)-]?"
    r"|(\d{1,4}[./-]\d{1,2}[./-]\d{1,4}|\d{1,2}[ -]\w{3,9}[ -]\d{2,4}|\w{3,9} \d{1,2}, \d{4})"
    r"([ T]\d{1,2}:\d\d.*)?"
)
_NULLS = {"null", "na", "n/a", "#n/a", "nan", "none", "\\n", "-"}


class Ambiguous(ValueError):
    """The cell at `row` should be a number or a date, but cannot be read as just one."""

    def __init__(self, row: int) -> None:
        self.row = row


def parsed(texts: Sequence[str]) -> list[Any]:
    """A column of text as numbers, booleans or dates if every cell is one. Gaps become None."""
    distinct = {text for text in texts if text and text.lower() not in _NULLS}
    values: dict[str, Any] = {}
    if all(map(is_integer, distinct)):
        values = {text: int(text) for text in distinct}
    elif all(map(_FLOAT.fullmatch, distinct)):
        values = {text: float(text) for text in distinct}
    elif {text.lower() for text in distinct} <= {"true", "false"}:
        values = {text: text.lower() == "true" for text in distinct}
    elif all(map(_DATE.fullmatch, distinct)):
        values = _dates(texts, distinct)
    elif all(_LOCAL.fullmatch(text) or _DATE.fullmatch(text) for text in distinct):
        for row, text in enumerate(texts):
            is_plain = text.isdigit() or _FLOAT.fullmatch(text) or _DATE.fullmatch(text)
            if text in distinct and not is_plain:
                raise Ambiguous(row)
    else:
        _refuse_strays([(row, text) for row, text in enumerate(texts) if text in distinct])
    return [values.get(text) if values else text or None for text in texts]


def _refuse_strays(cells: list[tuple[int, str]]) -> None:
    """A bad cell must not turn amounts or dates into text. But codes are often just digits."""
    strays = [row for row, text in cells if not (_FLOAT.fullmatch(text) or _DATE.fullmatch(text))]
    has_amounts = any(_FLOAT.fullmatch(t) and "." in t for _, t in cells)
    has_dates = any(_DATE.fullmatch(text) for _, text in cells)
    if strays and len(strays) <= len(cells) * (0.3 if has_amounts or has_dates else 0.02):
        raise Ambiguous(strays[0])


def _dates(texts: Sequence[str], distinct: set[str]) -> dict[str, Any]:
    values, are_days = {}, max(map(len, distinct)) == len("2020-01-01")
    for row, text in enumerate(texts):
        if text in distinct and text not in values:
            try:
                values[text] = (dt.date if are_days else dt.datetime).fromisoformat(text)
            except ValueError:
                raise Ambiguous(row) from None
    return values


def value_of(cell: Any) -> Value | None:
    """Dates and durations are spelt as Neo4j spells them. Raises TypeError for what it lacks."""
    if pd.isna(cell) is True:
        return None
    if isinstance(cell, np.datetime64 | dt.datetime):
        moment = pd.Timestamp(cell)
        kind = "ZONED DATETIME" if moment.tzinfo else "LOCAL DATETIME"
        return {"type": kind, "value": _tidy(moment.isoformat())}
    if isinstance(cell, dt.date):
        return {"type": "DATE", "value": cell.isoformat()}
    if isinstance(cell, dt.time):
        kind = "ZONED TIME" if cell.tzinfo else "LOCAL TIME"
        return {"type": kind, "value": _tidy(cell.isoformat())}
    if isinstance(cell, np.timedelta64 | dt.timedelta):
        return {"type": "DURATION", "value": _duration(pd.Timedelta(cell).value)}
    cell = cell.item() if isinstance(cell, np.generic) else cell
    if isinstance(cell, Decimal | float):
        return None if math.isnan(cell) else float(cell)
    is_typed = isinstance(cell, dict) and cell.keys() == {"type", "value"}
    if is_typed or isinstance(cell, str) or (isinstance(cell, int) and cell.bit_length() < 64):
        return cell  # type: ignore[no-any-return]
    raise TypeError


def _tidy(text: str) -> str:
    return re.sub(r"(\.\d*[1-9])0+(?!\d)", r"\1", text).replace("+00:00", "Z")


def _duration(nanoseconds: int) -> str:
    minutes, rest = divmod(abs(nanoseconds), 60 * 10**9)
    amounts = *divmod(minutes, 60), f"{Decimal(rest).scaleb(-9).normalize():f}"
    sign = "-" * (nanoseconds < 0)
    parts = [f"{sign}{n}{unit}" for n, unit in zip(amounts, "HMS", strict=True) if str(n) != "0"]
    return "PT" + ("".join(parts) or "0S")
