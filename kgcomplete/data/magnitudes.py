"""Where a value lies on its scale: numbers, dates, times, durations and points."""

import math
import re

import numpy as np

from kgcomplete.data.terms import Value, bounds, display, is_integer

_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d+)?")
_CLOCK = r"(\d\d):(\d\d)(?::(\d\d(?:\.\d+)?))?(?:Z|([+-])(\d\d):?(\d\d)?(?::\d\d)?)?"
_MOMENT = re.compile(rf"([+-]?\d{{4,9}}-\d\d-\d\d)(?:[T ]{_CLOCK}(?:\[.*\])?)?")
_DURATION = re.compile(r"P(?=.)(-?\d+[YMD])*(T(-?\d+(\.\d+)?[HMS])+)?")
_DAY = 86_400
_DATE_UNITS = {"Y": 365.2425 * _DAY, "M": 30.436875 * _DAY, "D": _DAY}
_TIME_UNITS = {"H": 3600.0, "M": 60.0, "S": 1.0}

Magnitude = tuple[str, tuple[float, ...]]
"""A family of values that can be compared, and a position on each of its axes."""


def magnitude(value: Value) -> Magnitude | None:
    """None if the value has no scale. Text counts if it is a plain number or an ISO date."""
    if isinstance(value, str):
        is_number = _NUMBER.fullmatch(value)
        return ("number text", (float(value),)) if is_number else _moment(value, "text")
    if isinstance(value, bool):
        return None
    if not isinstance(value, dict):
        return ("number", (float(value),)) if math.isfinite(value) else None
    kind, inner = value["type"], value["value"]
    if kind == "POINT":
        return f"point {inner['srid']}", tuple(inner[axis] for axis in "xyz" if axis in inner)
    if kind == "DURATION":
        if not _DURATION.fullmatch(inner):
            return None
        parts = zip(inner.partition("T")[::2], (_DATE_UNITS, _TIME_UNITS), strict=True)
        amounts = ((re.findall(r"(-?[\d.]+)([A-Z])", text), units) for text, units in parts)
        return kind, (sum(float(n) * units[unit] for found, units in amounts for n, unit in found),)
    return _moment(f"1970-01-01T{inner}" if kind.endswith(" TIME") else inner, kind)


def is_moment(family: str) -> bool:
    return family.endswith(" date")


def is_iso_date(text: str) -> bool:
    return _moment(text, "") is not None


def within(span: Value, given: Value) -> Value | None:
    """What a person gave, in the type of a range's bounds. None unless it lies in the range."""
    (low, high), text = bounds(span) or [span, span], display(given).strip()
    try:
        value: Value = given if isinstance(given, dict) else _like(low, high, text)
        first, found, last = (magnitude(each) for each in (low, value, high))
    except ValueError, KeyError:
        return None
    if not (first and found and last) or found[0] != first[0]:
        return None
    axes = zip(first[1], found[1], last[1], strict=True)
    return value if all(low <= at <= high for low, at, high in axes) else None


def _like(low: Value, high: Value, text: str) -> Value:
    if isinstance(low, str):
        return text
    if not isinstance(low, dict):
        return int(text) if is_integer(str(low)) and is_integer(str(high)) else float(text)
    if low["type"] != "POINT":
        return {"type": low["type"], "value": text.replace(" ", "T")}
    axes = [axis for axis in "xyz" if axis in low["value"]]
    return low | {"value": low["value"] | dict(zip(axes, map(float, text.split(",")), strict=True))}


def _moment(text: str, kind: str) -> Magnitude | None:
    if not (match := _MOMENT.fullmatch(text)):
        return None
    try:
        day = int(np.datetime64(match[1], "D").astype(np.int64))
    except ValueError:
        return None
    hour, minute, second, hours_off, minutes_off = (float(match[n] or 0) for n in (2, 3, 4, 6, 7))
    offset = (hours_off * 60 + minutes_off) * (-60 if match[5] == "-" else 60)
    return f"{kind} date", (day * _DAY + hour * 3600 + minute * 60 + second - offset,)
