"""Reads the product's Cypher from the `cypher` folder.

`{{name}}` stands for a label, type or key, which is always quoted. `{{>file}}` stands for the
expression or clause in `file.cypher`. Everything else that varies is a parameter.
"""

import re
from functools import cache
from importlib.resources import files

from kgcomplete.library import quote


@cache
def _source(file: str) -> str:
    text = files("kgcomplete.cypher").joinpath(f"{file}.cypher").read_text(encoding="utf-8").strip()
    return re.sub(r"\{\{>([\w/]+)\}\}", lambda match: f"\n{_source(match[1])}\n", text)


def statement(file: str, /, **names: str) -> str:
    return re.sub(r"\{\{(\w+)\}\}", lambda match: quote(names[match[1]]), _source(file))
