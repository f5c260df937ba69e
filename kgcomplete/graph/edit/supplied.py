"""What a curator supplies with an acceptance, in the types that the graph uses."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from kgcomplete.curation.stored import Property
from kgcomplete.data import terms
from kgcomplete.data.magnitudes import magnitude, within
from kgcomplete.data.suggestions import Suggestion
from kgcomplete.errors import ConflictError, MissingValueError
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Run
from kgcomplete.io.cells import value_of

_TYPES = {str: "STRING", int: "INTEGER", float: "FLOAT", bool: "BOOLEAN"}
_NAMES = ["name", "title"]
_LEAST_FELLOWS = 5
"""That fewer statements all have a property shows no convention."""


def stored_type(run: Run, suggestion: Suggestion, key: str) -> str:
    """How other statements of its relation store a property, such as `LIST<STRING>`."""
    file = "edit/sample_of_nodes" if suggestion.hub else "edit/sample_of_relationships"
    found = run(statement(file, type=suggestion.relation, key=key))
    return str(found[0][0]).replace(" NOT NULL", "") if found else ""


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


def made_exact(run: Run, suggestion: Suggestion, given: Any) -> Suggestion:
    """A suggested range, with the value in it that was given."""
    assert suggestion.addition
    key, term, told = suggestion.addition
    span = terms.plain(term)
    value = None if given is None else within(span, given)
    if value is None:
        raise MissingValueError(
            "value", f"it needs an exact value of {key} from {terms.display(span)}"
        )
    return replace(suggestion, addition=[key, terms.value_term(spelled(run, value)), told])


def correction(run: Run, suggestion: Suggestion, given: Any) -> tuple[str, str | None]:
    """The term of the answer that a curator gave, and its element id if it is a node."""
    answer, text = suggestion.answer, terms.display(given)
    if not terms.is_value(answer):
        if found := _node_called(run, answer, text):
            return found
        if suggestion.role or not suggestion.addition:
            raise MissingValueError(
                "value", f"it needs the key or name of one node, and {text!r} is not that"
            )
    suggested = terms.plain(answer)
    kind = suggested["type"] if isinstance(suggested, dict) else _TYPES[type(suggested)]
    if (value := as_type(given, kind)) is None:
        raise MissingValueError("value", f"it needs a value of type {kind}, which {text!r} is not")
    return terms.value_term(spelled(run, value)), None


def _node_called(run: Run, like: str, text: str) -> tuple[str, str] | None:
    """The one node with the label of `like` that has this key, or else this name."""
    labels, keys = terms.labels_of(like), list(terms.key_of(like))
    for sought in (keys, _NAMES):
        given = {"labels": labels, "sought": sought, "keys": keys, "text": text}
        if len(found := run(statement("nodes/find_called"), **given)) == 1:
            element, values = found[0]
            if keys and all(isinstance(value, str | int) for value in values):
                return terms.node_term(labels[0], dict(zip(keys, values, strict=True))), element
            return terms.print_term(labels, {"element": element}), element
    return None


def properties(run: Run, fact: Suggestion, given: Mapping[str, Any]) -> list[Property]:
    """A text for a list is split at its commas."""
    found: list[Property] = []
    for key, value in given.items():
        kind = stored_type(run, fact, key)
        is_list = kind.startswith("LIST") or isinstance(value, list)
        kind = kind.removeprefix("LIST<").removesuffix(">").replace("NOTHING", "")
        items = value if isinstance(value, list) else [value]
        if is_list and isinstance(value, str):
            items = [item.strip() for item in value.split(",")]
        typed = [each for item in items if (each := as_type(item, kind)) is not None]
        if not key or key.startswith("kgc_") or len(typed) < len(items):
            wanted = f"of type {kind}" if kind else "under a name of your own"
            raise MissingValueError("properties", f"it needs {key!r} to be a value {wanted}")
        found.append((key, [spelled(run, each) for each in typed], is_list))
    return found


def usual_keys(run: Run, fact: Suggestion) -> list[str]:
    """The properties that all of a sample of its relation's statements have."""
    file = "edit/usual_keys_of_nodes" if fact.hub else "edit/usual_keys_of_relationships"
    return sorted(key for (key,) in run(statement(file, type=fact.relation), least=_LEAST_FELLOWS))
