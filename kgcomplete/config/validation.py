"""How settings classes are declared and checked: pydantic does it, and we word its errors."""

from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, cast, dataclass_transform, get_args

import pydantic.dataclasses
from pydantic import BeforeValidator, ConfigDict, Field, Strict, ValidationError, WrapValidator
from pydantic_core import PydanticCustomError

from kgcomplete.errors import InputError, did_you_mean


def must_be(expected: str) -> WrapValidator:
    """Checks a value by the annotations before this one, and says what was `expected` instead."""

    def check(value: Any, validate: Any) -> Any:
        if isinstance(value, Path):
            value = str(value)
        elif hasattr(value, "tolist"):  # From numpy or pandas.
            value = value.tolist()
        try:
            converted = validate(value)
        except ValidationError:
            raise PydanticCustomError("must_be", "", {"expected": expected}) from None
        # The digests that graphs hold tell 1 from 1.0, and () from [].
        return value if isinstance(value, int | tuple) else converted

    return WrapValidator(check)


def up_to(most: int) -> tuple[Any, ...]:
    """The annotations of a whole number from 1 to `most`."""
    return Field(strict=True, ge=1, le=most), must_be(f"a whole number from 1 to {most:,}")


Text = Annotated[str, Strict(), must_be("text in quotes")]
Switch = Annotated[bool, Strict(), must_be("true or false")]
Count = Annotated[int, Field(strict=True, ge=0), must_be("a whole number, 0 or more")]
Amount = Annotated[float, Field(strict=True, gt=0, lt=float("inf")), must_be("a number above 0")]
Fraction = Annotated[float, Field(strict=True, ge=0, le=1), must_be("from 0 to 1")]
Share = Annotated[float, Field(strict=True, gt=0, lt=1), must_be("above 0 and below 1")]
Names = Annotated[
    list[Text],
    must_be("a list of names"),
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
]


@dataclass_transform(kw_only_default=True, frozen_default=True)
def validated[T](cls: type[T]) -> type[T]:
    """Makes a frozen pydantic dataclass that raises an `InputError` for a wrong value."""
    config = ConfigDict(extra="forbid", protected_namespaces=())
    made: Any = pydantic.dataclasses.dataclass(cls, frozen=True, kw_only=True, config=config)
    validate = made.__init__

    @wraps(validate)
    def __init__(self: T, /, **given: Any) -> None:
        try:
            validate(self, **given)
        except ValidationError as error:
            raise InputError(_first_problem(error, made)) from None

    made.__init__ = __init__
    return cast("type[T]", made)


def _first_problem(error: ValidationError, cls: Any) -> str:
    problem = error.errors()[0]
    path = [str(part) for part in problem["loc"]]
    name = ".".join(path)
    if problem["type"] == "unexpected_keyword_argument":
        if len(path) > 1:  # As in types.ROUTE.identity, whose owner is a mapping's value.
            cls = cls.__annotations__[path[0]]
            for _ in path[1:-1]:
                cls = get_args(cls)[1]
        hint = did_you_mean(path[-1], [field.name for field in fields(cls)])
        return f"There is no setting {name!r}.{hint}"
    if problem["type"] == "missing":
        return f"{name} must be set."
    expected = problem.get("ctx", {}).get("expected", f"a table, written [{name}]")
    return f"{name} must be {expected}, not {problem['input']!r}."
