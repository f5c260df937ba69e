"""Reads the product's Cypher from the `cypher` folder.

`{{name}}` is a label, type or key, always quoted. `{{>name(a, b)}}` is `fragments/name.cypher`,
whose variables all start with `@`: those in its opening brackets become a and b, and the rest get
names that no caller has. All else that varies is a $parameter.
"""

import re
from functools import cache
from importlib.resources import files

from kgcomplete.library import quote


@cache
def _source(file: str) -> str:
    text = files("kgcomplete.cypher").joinpath(f"{file}.cypher").read_text(encoding="utf-8").strip()
    return re.sub(r"\{\{>(.*?)\}\}", lambda match: f"\n{_expand(match[1])}\n", text)


def _expand(call: str) -> str:
    name, *arguments = re.split(r"\(|, ", call.removesuffix(")"))
    text = _source(f"fragments/{name}")
    parameters = re.findall(r"@(\w+)", text.partition(")")[0])
    if len(arguments) != len(parameters) or not all(re.fullmatch(r"@?\w+", a) for a in arguments):
        raise TypeError(f"{call} needs a variable for each of {parameters}.")
    bound = dict(zip(parameters, arguments, strict=True))
    return re.sub(r"@(\w+)", lambda match: bound.get(match[1], f"`{name}.{match[1]}`"), text)


def statement(file: str, /, **names: str) -> str:
    return re.sub(r"\{\{(\w+)\}\}", lambda match: quote(names[match[1]]), _source(file))
