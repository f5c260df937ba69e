"""Property values on their way into the graph, in the types that it uses."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from kgcomplete.data import terms
from kgcomplete.data.magnitudes import magnitude
from kgcomplete.errors import ConflictError, MissingValueError
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Run
from kgcomplete.io.cells import value_of

Property = tuple[str, list[terms.Value], bool]
"""A key, its values, and whether they are stored as a list."""

_TYPES = {str: "STRING", int: "INTEGER", float: "FLOAT", bool: "BOOLEAN"}
_NAMES = ["name", "title"]
_LEAST_FELLOWS = 5  # That fewer statements all have a property shows no convention.


def properties_of(
    pairs: Iterable[tuple[str, terms.Value]], lists: Collection[str]
) -> list[Property]:
    grouped: dict[str, list[terms.Value]] = {}
    for key, value in pairs:
        grouped.setdefault(key, []).append(value)
    return [(key, values, key in lists or len(values) > 1) for key, values in grouped.items()]


def as_type(given: Any, kind: str) -> terms.Value | None:
    """None if it cannot be a value of that Cypher type. With no type, text stays text."""
    try:
        value = value_of(given.to_native() if hasattr(given, "to_native") else given)
    except TypeError:
        return None
    if value is None or not kind:
        return value
    text = terms.display(value)
    if kind == "STRING":
        return text
    text = text.strip()
    if kind == "BOOLEAN":
        return {"true": True, "false": False}.get(text.lower())
    if kind == "INTEGER":
        return int(text) if terms.is_integer(text) else None
    if kind == "FLOAT":
        try:
            return float(text) if magnitude(float(text)) else None
        except ValueError:
            return None
    if kind == "POINT":
        return value if isinstance(value, dict) and value["type"] == kind else None
    typed = {"type": kind, "value": text.replace(" ", "T")}
    return typed if magnitude(typed) else None


def spelled(run: Run, value: terms.Value) -> terms.Value:
    """As the server spells it. A type that cannot be written must not turn into null."""
    rows = run(statement("edit/spell_value"), given={"value": value}, whole=True)
    found: terms.Value | None = rows[0][0]
    if found is None:
        raise ConflictError(f"kgcomplete cannot write {terms.display(value)} in its type")
    return found


def writable(run: Run, term: str) -> terms.Value:
    value = terms.plain(term)
    return spelled(run, value) if isinstance(value, dict) else value


def value_like(run: Run, term: str, given: Any) -> str:
    """The term of what a curator gave, in the type of another term's value."""
    like = terms.plain(term)
    kind = like["type"] if isinstance(like, dict) else _TYPES[type(like)]
    if (value := as_type(given, kind)) is None:
        text = terms.display(given)
        raise MissingValueError("value", f"it needs a value of type {kind}, which {text!r} is not")
    return terms.value_term(spelled(run, value))


def node_called(run: Run, like: str, text: str) -> tuple[str, str] | None:
    """The term and element id of the one node labelled as `like` that has this key or name."""
    labels, keys = terms.labels_of(like), list(terms.key_of(like))
    for sought in (keys, _NAMES):
        given = {"labels": labels, "sought": sought, "keys": keys, "text": text}
        if len(found := run(statement("nodes/find_called"), **given)) == 1:
            element, values = found[0]
            if keys and all(isinstance(value, str | int) for value in values):
                return terms.node_term(labels[0], dict(zip(keys, values, strict=True))), element
            return terms.print_term(labels, {"element": element}), element
    return None


@dataclass(frozen=True)
class Conventions:
    """How the statements of one relation store their properties, going by a sample."""

    run: Run
    relation: str
    is_reified: bool

    def _sample(self, query: str, key: str = "", **given: Any) -> list[list[Any]]:
        holders = "nodes" if self.is_reified else "relationships"
        file = f"edit/{query}_of_{holders}"
        return self.run(statement(file, type=self.relation, key=key), **given)

    def type_of(self, key: str) -> str:
        """Such as `LIST<STRING>`. Empty if none has the property."""
        found = self._sample("sample", key)
        return str(found[0][0]).replace(" NOT NULL", "") if found else ""

    def usual_keys(self) -> list[str]:
        """The properties that all have."""
        return sorted(key for (key,) in self._sample("usual_keys", least=_LEAST_FELLOWS))

    def typed(self, given: Mapping[str, Any]) -> list[Property]:
        """The properties that a curator gave. A text for a list is split at its commas."""
        found: list[Property] = []
        for key, value in given.items():
            kind = self.type_of(key)
            is_list = kind.startswith("LIST") or isinstance(value, list)
            kind = kind.removeprefix("LIST<").removesuffix(">").replace("NOTHING", "")
            items = value if isinstance(value, list) else [value]
            if is_list and isinstance(value, str):
                items = [item.strip() for item in value.split(",")]
            typed = [each for item in items if (each := as_type(item, kind)) is not None]
            if not key or key.startswith("kgc_") or len(typed) < len(items):
                wanted = f"of type {kind}" if kind else "under a name of your own"
                raise MissingValueError("properties", f"it needs {key!r} to be a value {wanted}")
            found.append((key, [spelled(self.run, each) for each in typed], is_list))
        return found

    def node_key(self, names: list[str], given: Any) -> dict[str, terms.Value]:
        """A new node's key, from its parts in order or by name, or as one text with commas."""
        if not isinstance(given, Mapping):
            parts = given if isinstance(given, list | tuple) else [given]
            if isinstance(given, str) and len(names) > 1:
                parts = given.split(",")
            named = dict(str(part).partition("=")[::2] for part in parts)
            given = named if named.keys() == set(names) else dict(zip(names, parts, strict=False))
        key: dict[str, terms.Value] = {}
        for name in names:
            is_number, text = self.type_of(name).startswith("INTEGER"), str(given.get(name, ""))
            if given.get(name) in (None, "") or (is_number and not terms.is_integer(text)):
                wanted = " and ".join(names) + " (a whole number)" * is_number
                raise MissingValueError("key", f"the new {self.relation} node needs its {wanted}")
            key[name] = int(text) if is_number else text
        return key
