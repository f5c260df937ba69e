"""A folder of `train`, `valid` and `test` statement files."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from kgcomplete.data.contents import Contents
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.data.vocabulary import Vocabulary
from kgcomplete.errors import InputError, NoDataError
from kgcomplete.io import files
from kgcomplete.io.descriptions import Described, Descriptions
from kgcomplete.learn.runtime import Runtime
from kgcomplete.learn.split import Splitter
from kgcomplete.suggesting.audit import corrupted
from kgcomplete.suggesting.backtest import require_enough

_SPLITS = ("train", "valid", "test", "valid-false", "test-false")
_TRIES = 5  # Swaps for each fact, since a swap may give another fact.
_ENDINGS = ("", ".tsv", ".txt", ".gz", ".tsv.gz", ".txt.gz")


@dataclass(frozen=True)
class Dataset:
    folder: Path
    vocabulary: Vocabulary
    splits: dict[str, Statements]
    contents: Contents = field(default_factory=Contents)

    @classmethod
    def read(cls, folder: Path, texts: Described = None) -> Self:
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
        described = Descriptions.read(texts)
        vocabulary, splits = files.collect(rows, described.names).tables()
        dataset = cls(folder, vocabulary, splits, described.contents(vocabulary))
        dataset.require("train", "test")
        return dataset

    @classmethod
    def drawn(cls, snapshot: Snapshot, runtime: Runtime) -> Self:
        """A graph's triples, a tenth each for valid and test. Inverses stay together."""
        require_enough(snapshot)
        triples = Statements.build(np.unique(snapshot.facts.triples, axis=0))
        draw = Splitter(np.inf).draw_facts(snapshot.with_facts(triples), f"splits {runtime.seed}")
        parts = {"test": draw < 0.1, "valid": (draw >= 0.1) & (draw < 0.2), "train": draw >= 0.2}
        return cls(Path(), snapshot.vocabulary, {n: triples.take(at) for n, at in parts.items()})

    def with_false(self, runtime: Runtime) -> Dataset:
        """Where a split lacks false triples, swap one end of each fact for another in its role."""
        self.require("valid")
        splits = dict(self.splits)
        for split in ("valid", "test"):
            if f"{split}-false" not in splits:
                facts = self.facts(split, *(other for other in _SPLITS[:3] if other != split))
                rows = np.repeat(np.arange(len(splits[split])), _TRIES)
                rows, fakes = corrupted(facts, rows, runtime.rng(f"false {split}"))
                rows, first = np.unique(rows, return_index=True)
                if not len(rows):
                    raise NoDataError(f"No false {split} triple can be made by swapping an end.")
                splits[split], splits[f"{split}-false"] = facts.take(rows), fakes.take(first)
        return replace(self, splits=splits)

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
        return Snapshot(self.vocabulary, self.facts(*splits), contents=self.contents)

    def share(self, split: str) -> float:
        return len(self.facts(split)) / len(self.facts("train", "valid", "test"))
