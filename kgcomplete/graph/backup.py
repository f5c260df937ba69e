"""The state folder's copy of a graph's decisions, which outlasts a wipe of the database.

Each database has a folder, named by digests of its id and its address, since one that is made anew
has another id, and one that is moved another address. In it, a file in the form of `decisions
export` is named by a token that a node in the graph has too. While that node is there, the graph is
right and the file follows it. Once it is gone, the graph was wiped, and the file is restored.
"""

import json
import logging
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from kgcomplete.data import archive, terms
from kgcomplete.errors import KgcompleteError, StateError
from kgcomplete.graph import queue
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Database
from kgcomplete.graph.records import FORMAT
from kgcomplete.graph.stored import MALFORMED, Stored, as_lines, checked_decision
from kgcomplete.progress import log
from kgcomplete.state import State

_LOCK_SECONDS = 60


class Backup:
    def __init__(self, state: State, database: Database) -> None:
        self.state, self.database = state, database
        self._names = terms.digest(database.id), terms.digest(database.address)
        self._folder = state.decisions / "-".join(self._names)

    def _folders(self, own: bool) -> list[Path]:
        """Those of this database, or those of others."""
        every = sorted(self.state.decisions.glob("*-*"))
        return [each for each in every if set(each.name.split("-")).isdisjoint(self._names) != own]

    def _files(self, own: bool = True) -> list[Path]:
        return [file for each in self._folders(own) for file in sorted(each.glob("*.jsonl"))]

    def _tokens(self) -> list[str]:
        return [token for (token,) in self.database.read(statement("list_backup_tokens"))]

    def lost(self) -> tuple[list[Stored], list[Path]]:
        """The decisions that the graph had before a wipe, oldest first, and the files of those."""
        files = self._files()
        tokens = self._tokens() if files else []
        files = [file for file in files if file.stem not in tokens]
        found = {stored["id"]: stored for file in files for stored in _read(file)}
        return list(found.values()), files

    def of_others(self) -> list[Path]:
        return self._files(own=False)

    def save(self, restored: Iterable[Path] = ()) -> None:
        """Copy all that the graph has. The files that were `restored` have served."""
        with self._locked():
            decisions = queue.decided(self.database.read, queue.ANY)
            tokens, path = self._tokens(), None
            if decisions:
                path = (
                    self._folder / f"{min(tokens, default='') or self._new_token(decisions)}.jsonl"
                )
                with archive.replacing(path) as file:
                    file.write(as_lines(decisions))
            for old in self._files():
                if old != path and (old in restored or old.stem in tokens):
                    old.unlink()

    def _new_token(self, decisions: Sequence[Stored]) -> str:
        given = {"type": decisions[0]["kgc_suggestion"], "format": FORMAT}
        return str(self.database.write(statement("record_backup_token"), **given)[0][0])

    def follow(self, added: Sequence[str] | None = None) -> None:
        """After a curator's decisions, if this state folder is the one that serves this graph.

        The decisions stand whether or not this works, and the next `sync` copies them all.
        """
        try:
            is_unclaimed = self.state.snapshot.exists() and not self._folders(own=False)
            if not (self._folders(own=True) or is_unclaimed):
                return
            path = self._folder / f"{min(self._tokens(), default='')}.jsonl"
            if added is None or not path.exists():
                self.save()
                return
            with self._locked(), path.open("ab") as file:
                rows = self.database.read(statement("find_decisions"), ids=list(added))
                file.write(as_lines(stored for (stored,) in rows))
        except (KgcompleteError, OSError) as error:
            log("backup_failed", f"The decisions have no copy yet: {error}", logging.WARNING)

    def drop(self) -> None:
        if folders := self._folders(own=True):
            with self._locked():
                for folder in folders:
                    shutil.rmtree(folder)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Curators decide while a run holds the state folder's own lock."""
        try:
            self.state.decisions.mkdir(0o700, exist_ok=True)
            self._folder.mkdir(0o700, exist_ok=True)
            with FileLock(self.state.decisions / "lock", timeout=_LOCK_SECONDS):
                yield
        except OSError as error:
            cause = error.strerror or "it is locked"
            raise StateError(f"Cannot write in {self.state.decisions}: {cause}.") from error


def _read(file: Path) -> Iterator[Stored]:
    """A line that a crash cut short does not cost the others."""
    for line in file.read_bytes().splitlines():
        with suppress(*MALFORMED):
            yield checked_decision(json.loads(line))
