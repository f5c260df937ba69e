"""Objects as trees of arrays and JSON values, which is what an archive holds.

A dataclass needs no code for this: its type hints say how to restore it. Any other class has
`to_tree` and `from_tree`.
"""

from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, Union, get_args, get_origin, get_type_hints

from kgcomplete.data.archive import Tree

_hints_of = cache(get_type_hints)


def to_tree(value: Any) -> Any:
    if hasattr(value, "to_tree"):
        return value.to_tree()
    if is_dataclass(value):
        return {each.name: to_tree(getattr(value, each.name)) for each in fields(value)}
    if isinstance(value, dict):
        return {key: to_tree(item) for key, item in value.items()}
    is_nested = isinstance(value, list) and value and is_dataclass(value[0])
    return list(map(to_tree, value)) if is_nested else value


def from_tree[T](cls: type[T], tree: Tree, *context: Any, **ready: Any) -> T:
    """`context` goes to each `from_tree` that is met. `ready` has fields not to restore."""
    hints = _hints_of(cls)  # type: ignore[arg-type]
    parts = {name: _part(hints[name], tree[name], context) for name in tree if name not in ready}
    return cls(**parts | ready)


def _part(hint: Any, tree: Any, context: tuple[Any, ...]) -> Any:
    origin, inner = get_origin(hint), get_args(hint)
    if origin is Union:  # Only `X | None`.
        return None if tree is None else _part(inner[0], tree, context)
    if origin is dict:
        return {key: _part(inner[1], item, context) for key, item in tree.items()}
    if origin is list and is_dataclass(inner[0]):
        return [_part(inner[0], item, context) for item in tree]
    if hasattr(hint, "from_tree"):
        return hint.from_tree(tree, *context)
    is_nested = isinstance(hint, type) and is_dataclass(hint)
    return from_tree(hint, tree, *context) if is_nested else tree
