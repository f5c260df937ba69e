"""The Cypher queries for users, and the files that bring them into Neo4j's own tools."""

import csv
from dataclasses import dataclass
from importlib.resources import files
from itertools import takewhile
from pathlib import Path

from kgcomplete.config.settings import SUGGESTION_TYPE
from kgcomplete.errors import InputError, require_known

_FOLDER = files("kgcomplete.cypher") / "library"
_STYLE = "kgcomplete.grass"
_SAVED = "kgcomplete-queries.csv"


@dataclass(frozen=True)
class Query:
    name: str
    text: str

    @property
    def description(self) -> str:
        """Its opening comment."""
        lines = takewhile(lambda line: line.startswith("//"), self.text.splitlines())
        return " ".join(line.removeprefix("//").strip() for line in lines)


def quote(name: str) -> str:
    """Any name as a Cypher identifier. The parser decodes `\\\\u` escapes even inside backticks."""
    return "`" + name.replace("\\", "\\u005C").replace("`", "``") + "`"


def queries(suggestion_type: str = SUGGESTION_TYPE) -> dict[str, Query]:
    found = {}
    for file in sorted(_FOLDER.iterdir(), key=lambda file: file.name):
        if file.name.endswith(".cypher"):
            name, text = file.name.removesuffix(".cypher"), file.read_text("utf-8")
            if suggestion_type != SUGGESTION_TYPE:
                text = text.replace(f":{SUGGESTION_TYPE}", f":{quote(suggestion_type)}")
            found[name] = Query(name, text)
    return found


def query(name: str, suggestion_type: str = SUGGESTION_TYPE) -> str:
    """The text of one of the library's queries."""
    found = queries(suggestion_type)
    require_known([name], found, "There is no query named")
    return found[name].text


def export(folder: Path, suggestion_type: str = SUGGESTION_TYPE) -> list[Path]:
    """Saved queries for the Query tool; a file for each query, and a style, for Browser."""
    found = queries(suggestion_type).values()
    style = (_FOLDER / _STYLE).read_text("utf-8").replace(SUGGESTION_TYPE, suggestion_type)
    texts = {f"{each.name}.cypher": each.text for each in found} | {_STYLE: style}
    rows = [(each.name, each.description, each.text) for each in found]
    with InputError.on_os_error(f"Cannot write to {folder}"):
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in texts.items():
            (folder / name).write_text(text, "utf-8")
        with (folder / _SAVED).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([
                ("name", "description", "query", "id", "parentId", "isFolder", "isProtected"),
                ("kgcomplete", "", "", 1, "", "true", "false"),
                *((*row, n, 1, "false", "false") for n, row in enumerate(rows, 2)),
            ])  # fmt: skip
    return [folder / name for name in (_SAVED, *texts)]
