"""What an export must know of our own records: their format, their types, and `KgcLoad` nodes."""

from dataclasses import dataclass, field

from kgcomplete.errors import GraphError
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Database, Run

FORMAT = 4
"""The version of everything that we store in the graph: records, suggestions and decisions."""


def require_known_format(version: int) -> None:
    if version > FORMAT:
        raise GraphError(
            f"This graph holds kgcomplete data of format version {version}, and this release "
            f"reads up to {FORMAT}. Upgrade kgcomplete."
        )


def suggestion_types(run: Run) -> list[str]:
    return sorted(type for (type,) in run(statement("queue/list_types")))


@dataclass
class LoadRecord:
    """What `load` must remember so that an export gives back the same statements.

    Attributes:
        entity_keys: On relationships out of nodes with this label, the properties that hold ids of
            nodes, each with those nodes' label.
        names: Display names of relations and keys.
    """

    label: str
    entity_keys: dict[str, str] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)

    def save(self, database: Database) -> None:
        record = {
            "format": FORMAT,
            "label": self.label,
            "entity_keys": list(self.entity_keys),
            "entity_labels": list(self.entity_keys.values()),
            "predicates": list(self.names),
            "predicate_names": list(self.names.values()),
        }
        database.write(statement("load/save_record"), record=record)


def load_records(database: Database) -> dict[str, LoadRecord]:
    records = {}
    for (stored,) in database.read(statement("load/list_records")):
        require_known_format(stored["format"])
        records[stored["label"]] = LoadRecord(
            stored["label"],
            dict(zip(stored["entity_keys"], stored["entity_labels"], strict=True)),
            dict(zip(stored["predicates"], stored["predicate_names"], strict=True)),
        )
    return records
