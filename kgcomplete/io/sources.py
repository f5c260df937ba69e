"""Any mix of statement files, tables and DataFrames, as one snapshot."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from kgcomplete.data.snapshot import Snapshot
from kgcomplete.errors import InputError, require_known
from kgcomplete.io import files, tabular
from kgcomplete.io.descriptions import Described, Descriptions
from kgcomplete.io.tabular import Columns

Source = str | Path | Sequence[str | Path] | pd.DataFrame
Names = str | Path | Mapping[str, str] | None


def read(
    source: Source, names: Names, label: str, chosen: Columns, described: Descriptions | None = None
) -> Snapshot:
    """The `names` come before those that are `described`."""
    require_known(chosen, Columns.__annotations__, "There is no option")
    if not label:
        raise InputError("The label cannot be empty.")
    named = files.read_names(Path(names)) if isinstance(names, str | Path) else names
    named, paths = {**(described.names if described else {}), **(named or {})}, []
    if isinstance(source, pd.DataFrame):
        tables = [tabular.of_frame(source)]
    else:
        given = map(Path, [source] if isinstance(source, str | Path) else source)
        found = [(path, tabular.read(path, chosen)) for path in given]
        tables, paths = [t for _, t in found if t], [path for path, t in found if not t]

    def rows() -> Iterator[files.Row]:
        ids = set(named)
        for path in paths:
            for where, fields in files.read_rows(path):
                ids.update(fields[::2] if tables else ())
                yield where, fields
        for table in tables:
            ids.update(*tabular.triples(table, chosen)[::2])
        for table in tables:
            yield from tabular.rows_of(table, chosen, ids)

    snapshot = files.collect({"facts": rows()}, named, label).snapshot()
    if not len(snapshot.facts):
        raise InputError("There are no statements in the input.")
    return snapshot


def as_exported(
    source: Source, names: Names, label: str, chosen: Columns, texts: Described = None
) -> Snapshot:
    """What an export would read if they were loaded."""
    described = Descriptions.read(texts)
    return described.as_exported(read(source, names, label, chosen, described))
