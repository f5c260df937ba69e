"""A folder of `train`, `valid` and `test` statement files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from kgcomplete.data import files
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.data.vocabulary import Vocabulary
from kgcomplete.errors import InputError

_SPLITS = ("train", "valid", "test", "valid-false", "test-false")
_ENDINGS = ("", ".tsv", ".txt", ".gz", ".tsv.gz", ".txt.gz")


@dataclass(frozen=True)
class Dataset:
    folder: Path
    vocabulary: Vocabulary
    splits: dict[str, Statements]

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder.")
        rows = {}
        for split in _SPLITS:
            paths = [folder / f"{split}{ending}" for ending in _ENDINGS]
            paths = [path for path in paths if path.is_file()]
            if len(paths) > 1:
                raise InputError(f"Both {paths[0]} and {paths[1]} exist. Keep one {split} file.")
            if paths:
                rows[split] = files.read_rows(paths[0])
        dataset = cls(folder, *files.collect(rows).tables())
        dataset.require("train", "test")
        return dataset

    def require(self, *splits: str) -> None:
        for split in splits:
            if split not in self.splits:
                raise InputError(
                    f"{self.folder} has no {split} statements: expected {split}.tsv, or .tsv.gz."
                )

    def facts(self, *splits: str) -> Statements:
        """The statements of those of these splits that the folder has."""
        present = [self.splits[split] for split in splits if split in self.splits]
        return Statements.concat([Statements.build(()), *present])

    def snapshot(self, *splits: str) -> Snapshot:
        return Snapshot(self.vocabulary, self.facts(*splits))

    def share(self, split: str) -> float:
        return len(self.facts(split)) / len(self.facts("train", "valid", "test"))
