"""The state folder's copy of a graph's decisions, which outlasts a wipe of the database.

A file has the form of `decisions export`. Its name has digests of the database's id and address, of
which either will do: a database that is made anew has another id, and one that is moved another
address. It also has a token that a node in the graph has too. While that node is there, the graph
is right and the file follows it. Once it is gone, the graph was wiped, and the file is restored.
"""

import json
import logging
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from kgcomplete.curation import queue
from kgcomplete.curation.stored import MALFORMED, Stored, as_lines, checked_decision
from kgcomplete.data import archive, terms
from kgcomplete.errors import KgcompleteError, StateError
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Database
from kgcomplete.graph.records import FORMAT
from kgcomplete.io.state import State
from kgcomplete.progress import log

_LOCK_SECONDS = 60  # Far longer than copying the decisions takes.


class Backup:
    def __init__(self, state: State, database: Database) -> None:
        self.state, self.database = state, database
        self._names = terms.digest(database.id), terms.digest(database.address)

    def _path(self, token: str) -> Path:
        return self.state.folder / f"{'.'.join(['decisions', *self._names, token])}.jsonl"

    def _files(self, own: bool = True) -> dict[Path, str]:
        """Those of this database, or those of others, each with its token."""
        found = {}
        for file in sorted(self.state.folder.glob("decisions.*.*.*.jsonl")):
            _, *names, token = file.stem.split(".")
            if set(names).isdisjoint(self._names) != own:
                found[file] = token
        return found

    def _tokens(self) -> list[str]:
        rows = self.database.read(statement("decisions/list_backup_tokens"))
        return sorted(token for (token,) in rows)

    def lost(self) -> tuple[list[Stored], list[Path]]:
        """The decisions that the graph had before a wipe, and the files that have them."""
        own = self._files()
        tokens = self._tokens() if own else []
        files = [file for file, token in own.items() if token not in tokens]
        found = {stored["id"]: stored for file in files for stored in _read(file)}
        return list(found.values()), files

    def of_others(self) -> list[Path]:
        return list(self._files(own=False))

    def save(self, restored: Collection[Path] = ()) -> None:
        """Copy all that the graph has. The files that were `restored` have served."""
        with self._locked():
            decisions = queue.decided(self.database.read, {})
            tokens, path = self._tokens(), None
            if decisions:
                path = self._path(tokens[0] if tokens else self._new_token(decisions[0]))
                with archive.replacing(path) as file:
                    file.write(as_lines(decisions))
            for old, token in self._files().items():
                if old != path and (old in restored or token in tokens):
                    old.unlink()

    def _new_token(self, decision: Stored) -> str:
        given = {"type": decision["kgc_suggestion"], "format": FORMAT}
        return str(self.database.write(statement("decisions/record_backup_token"), **given)[0][0])

    def follow(self, added: Sequence[str] | None = None) -> None:
        """After a curator's decisions, if runs use this state folder. With no ids, any changed.

        The decisions stand whether or not this works, and the next `sync` copies them all.
        """
        try:
            if not (self.state.snapshot.exists() or self.state.runs.exists()):
                return
            path = self._path(min(self._tokens(), default=""))
            if added is None or not path.exists():
                self.save()
                return
            with self._locked(), path.open("ab") as file:
                rows = self.database.read(statement("decisions/find"), ids=list(added))
                file.write(as_lines(stored for (stored,) in rows))
        except (KgcompleteError, OSError) as error:
            log("backup_failed", f"The decisions have no copy yet: {error}", logging.WARNING)

    def drop(self) -> None:
        for file in self._files():
            with self._locked():
                file.unlink(missing_ok=True)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Curators decide while a run holds the state folder's own lock."""
        try:
            with FileLock(self.state.folder / "decisions.lock", timeout=_LOCK_SECONDS):
                yield
        except OSError as error:
            cause = error.strerror or "another process keeps them locked"
            raise StateError(f"Cannot save decisions in {self.state.folder}: {cause}.") from error


def _read(file: Path) -> Iterator[Stored]:
    """A line that a crash cut short does not cost the others."""
    with StateError.on_os_error(f"Cannot read the decisions in {file}"):
        lines = file.read_bytes().splitlines()
    for line in lines:
        with suppress(*MALFORMED):
            yield checked_decision(json.loads(line))
