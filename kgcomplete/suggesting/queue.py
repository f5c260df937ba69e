"""The suggestions of one run, as they pass from the model to the graph."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from kgcomplete.data import archive
from kgcomplete.suggesting.kinds import Suggestion, restored

_REMEMBERED = 100  # Runs. Bounds the file, and is far more than pass between two complete writes.


@dataclass(frozen=True)
class Queue:
    """
    Attributes:
        scope: The relations that were scored. Pending suggestions of others are left alone.
        source: The id of the database that the snapshot came from; empty for files.
        notes: What a reader should know about what was not suggested.
        account: The run's figures, for the report and the gate.
        made_from: Stands for the snapshot, the model and the settings that it was made from.
        privacy: The stamp of the `Privacy` that its snapshot was read under.
        replaces: The runs whose queues came before it in its state folder, latest first.
    """

    suggestions: list[Suggestion]
    scope: list[str]
    model: str
    run: str
    source: str
    notes: list[str] = field(default_factory=list)
    account: dict[str, Any] = field(default_factory=dict)
    made_from: str = ""
    privacy: str | None = None
    replaces: list[str] = field(default_factory=list)

    def after(self, earlier: Queue) -> Queue:
        return replace(self, replaces=[earlier.run, *earlier.replaces][:_REMEMBERED])

    def save(self, path: Path) -> None:
        rows = [suggestion.to_tree() for suggestion in self.suggestions]
        archive.save(path, "suggestions", vars(self) | {"suggestions": rows})

    @classmethod
    def load(cls, path: Path) -> Self:
        tree = archive.load(path, "suggestions", {5: _from_version_5})
        tree["suggestions"] = [restored(row) for row in tree["suggestions"]]
        return cls(**tree)


def _from_version_5(tree: archive.Tree) -> archive.Tree:
    return {"made_from" if name == "basis" else name: part for name, part in tree.items()}
