"""pandas DataFrames in and out of the API, and the files that `suggest --out` writes."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from kgcomplete.data import terms
from kgcomplete.data.files import Row
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.suggestions import Queue
from kgcomplete.errors import InputError

if TYPE_CHECKING:
    from kgcomplete.discovery.backtest import Trained

_TRIPLE = ["head", "relation", "tail"]
_ENDINGS = (".csv", ".tsv", ".jsonl")
_FORMULA = ("=", "+", "-", "@", "\t", "\r")


def rows_of(frame: pd.DataFrame) -> Iterator[Row]:
    """Statements from `head`, `relation` and `tail` columns. Any other column is a qualifier."""
    if absent := [name for name in _TRIPLE if name not in frame.columns]:
        raise InputError(f"The DataFrame has no column named {absent[0]!r}.")
    keys = [name for name in frame.columns if name not in _TRIPLE]
    cells = frame[_TRIPLE + keys].convert_dtypes().itertuples(name=None)
    for index, head, relation, tail, *qualifiers in cells:
        fields = ["" if pd.isna(cell) is True else str(cell) for cell in (head, relation, tail)]
        for key, cell in zip(keys, qualifiers, strict=True):
            for pair in _pairs(key, cell):
                fields += map(str, pair)
        yield f"Row {index!r}", fields


def _pairs(key: str, cell: Any) -> list[Any]:
    """A list gives a qualifier an item, and a `qualifiers` column holds (key, value) pairs."""
    items = list(cell) if pd.api.types.is_list_like(cell) else [cell]
    items = [item for item in items if pd.isna(item) is not True]
    is_pairs = key == "qualifiers" and all(isinstance(item, tuple) for item in items)
    return items if is_pairs else [(key, item) for item in items]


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
    columns += ["key", "value", "qualifiers", "reasons"]
    rows = [
        (
            *(s.id, s.kind, s.confidence, s.text),
            *(terms.plain(s.head), s.relation, terms.plain(s.tail), s.head_name, s.tail_name),
            *((s.addition[0], terms.plain(s.addition[1])) if s.addition else (None, None)),
            [(key, terms.plain(term)) for key, term, _ in s.qualifiers],
            s.reasons,
        )
        for s in queue.suggestions
    ]
    frame = pd.DataFrame(rows, columns=columns, dtype=object).astype({"confidence": float})
    frame.attrs["notes"] = queue.notes
    return frame


def quality(trained: "Trained") -> pd.DataFrame:
    """What the backtest found for each relation and qualifier key."""
    rows = []
    for verdict in trained.verdicts:
        fitted = trained.confidence.get(verdict.kind)
        rows.append((
            *(verdict.kind, trained.vocabulary.predicates[verdict.group // 3]),
            *(verdict.examples, verdict.hidden, verdict.mrr, verdict.popularity_mrr),
            None if verdict.refusal or not fitted else fitted.missing_share(verdict.group),
            verdict.refusal or None,
        ))  # fmt: skip
    columns = ["kind", "name", "examples", "hidden", "mrr", "popularity_mrr", "missing_share"]
    return pd.DataFrame(rows, columns=[*columns, "refusal"])


def records(frame: pd.DataFrame) -> list[dict[Any, Any]]:
    """Rows that are ready for JSON, with null for what is missing."""
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def check_output(path: Path, endings: Sequence[str] = _ENDINGS) -> None:
    if path.suffix.lower() not in endings:
        raise InputError(
            f"Cannot tell the format of {path}. "
            f"End its name in {', '.join(endings[:-1])} or {endings[-1]}."
        )
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")


def save(frame: pd.DataFrame, path: Path) -> None:
    check_output(path)
    try:
        if path.suffix.lower() == ".jsonl":
            lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in records(frame))
            path.write_text("".join(lines), encoding="utf-8")
        else:
            separator = "," if path.suffix.lower() == ".csv" else "\t"
            frame.map(_cell).to_csv(path, sep=separator, index=False)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _cell(value: Any) -> Any:
    """Lists become JSON. Text that a spreadsheet would run as a formula gets an apostrophe."""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, str):
        return f"'{value}" if value.startswith(_FORMULA) else value
    return "" if value is None else str(value)
