"""pandas DataFrames out of the API, and the files that `suggest --out` writes."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from kgcomplete.data import terms
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.errors import InputError
from kgcomplete.suggesting.queue import Queue
lazy from kgcomplete.suggesting.gaps import account as gap_account

_TRIPLE = ["head", "relation", "tail"]
_ENDINGS = (".csv", ".tsv", ".parquet", ".jsonl")
_FORMULA = ("=", "+", "-", "@", "\t", "\r")


def statements(snapshot: Snapshot) -> pd.DataFrame:
    facts, predicates = snapshot.facts, snapshot.vocabulary.predicates
    plain = [terms.plain(term) for term in snapshot.vocabulary.terms]
    qualifiers: list[list[tuple[str, terms.Value]]] = [[] for _ in range(len(facts))]
    for row, key, value in facts.qualifiers.tolist():
        qualifiers[row].append((predicates[key], plain[value]))
    rows = [
        (plain[head], predicates[relation], plain[tail], pairs)
        for (head, relation, tail), pairs in zip(facts.triples.tolist(), qualifiers, strict=True)
    ]
    return pd.DataFrame(rows, columns=[*_TRIPLE, "qualifiers"], dtype=object)


def suggestions(queue: Queue) -> pd.DataFrame:
    columns = ["id", "kind", "confidence", "text", *_TRIPLE, "head_name", "tail_name"]
    columns += ["key", "value", "qualifiers", "reasons", "basis", "best_value"]
    rows = [
        (
            *(s.id, s.kind, s.confidence, s.text),
            *(terms.plain(s.head), s.relation, terms.plain(s.tail), s.head_name, s.tail_name),
            key,
            value,
            [(key, terms.plain(term)) for key, term, _ in s.qualifiers],
            s.reasons,
            s.basis,
            best,
        )
        for s in queue.suggestions
        for key, value, best in [s.key_and_value]
    ]
    frame = pd.DataFrame(rows, columns=columns, dtype=object).astype({"confidence": float})
    frame.attrs["notes"] = queue.notes
    frame.attrs["gaps"] = queue.account.get("gaps", [])
    return frame


def gaps(rows: list[dict[str, Any]]) -> pd.DataFrame:
    frame = pd.DataFrame(rows, columns=gap_account.COLUMNS, dtype=object)
    return frame.astype(dict.fromkeys(["holders", "lacking", "lost", "suggested"], int))


def records(frame: pd.DataFrame) -> list[dict[Any, Any]]:
    """Rows that are ready for JSON, with null for what is missing."""
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def check_output(path: str | Path | None, endings: Sequence[str] = _ENDINGS) -> None:
    if path is None:
        return
    path = Path(path)
    if path.suffix.lower() not in endings:
        raise InputError(f"The name {path} must end in {' or '.join(endings)}.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")


def save(frame: pd.DataFrame, path: str | Path | None) -> None:
    """In the format of the path's ending, which `check_output` has passed. None saves nothing."""
    if path is None:
        return
    path = Path(path)
    ending = path.suffix.lower()
    with InputError.on_os_error(f"Cannot write {path}"):
        if ending == ".jsonl":
            lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in records(frame))
            path.write_text("".join(lines), encoding="utf-8")
        elif ending == ".parquet":
            frame.apply(_of_one_type).to_parquet(path, index=False)
        else:
            frame.map(_cell).to_csv(path, sep="," if ending == ".csv" else "\t", index=False)


def _of_one_type(column: pd.Series[Any]) -> pd.Series[Any]:
    """Parquet's columns have one type, so a column that mixes them becomes JSON text."""
    kinds = {type(cell) for cell in column if cell is not None}
    if column.name == "reasons" or (len(kinds) < 2 and not kinds & {list, dict}):
        return column
    return column.map(lambda cell: None if cell is None else json.dumps(cell, ensure_ascii=False))


def _cell(value: Any) -> Any:
    """Lists become JSON. Text that a spreadsheet would run as a formula gets an apostrophe."""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, str):
        return f"'{value}" if value.startswith(_FORMULA) else value
    return "" if value is None else str(value)
