"""The state folder: what each step leaves for the next."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from kgcomplete.errors import StateError


class State:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self.snapshot = self.folder / "snapshot.npz"
        self.model = self.folder / "model.npz"
        self.suggestions = self.folder / "suggestions.npz"
        self.runs = self.folder / "runs.npz"

    def stamp(self) -> tuple[object, ...]:
        """Differs once the snapshot or the model has been replaced."""
        found = [path.stat() for path in (self.snapshot, self.model) if path.is_file()]
        return self.folder.resolve(), *((s.st_ino, s.st_mtime_ns, s.st_size) for s in found)

    def is_in_use(self) -> bool:
        try:
            with FileLock(self.folder / "lock", timeout=0):
                return False
        except OSError:  # A timeout is one too. A folder that we may not lock is another's.
            return True

    @contextmanager
    def locked(self) -> Iterator["State"]:
        """Keep other runs out. The system lifts the lock if this process dies."""
        with ExitStack() as stack:
            try:
                if not self.folder.is_dir():
                    # It holds a copy of the graph: keep that from other users, and out of git.
                    self.folder.mkdir(0o700, parents=True, exist_ok=True)
                    (self.folder / ".gitignore").write_text("*\n")
                stack.enter_context(FileLock(self.folder / "lock", timeout=0.5))
            except Timeout:
                raise StateError(
                    f"Another run is using {self.folder}. Wait for it to end."
                ) from None
            except OSError as error:
                raise StateError(
                    f"Cannot use {self.folder} for state: {error.strerror}."
                ) from error
            yield self
