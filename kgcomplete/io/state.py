"""The state folder: what each step leaves for the next."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from kgcomplete.config.privacy import Privacy
from kgcomplete.errors import StateError


class State:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self.snapshot = self.folder / "snapshot.npz"
        self.model = self.folder / "model.npz"
        self.suggestions = self.folder / "suggestions.npz"
        self.runs = self.folder / "runs.npz"
        self.predicates = self.folder / "predicates.npz"
        self.encodings = self.folder / "encodings.npz"
        self._privacy = self.folder / "privacy.json"

    def drop_if_hidden(self, privacy: Privacy, has_secrets: bool) -> bool:
        """Delete what may hold a property that is now hidden. Returns whether there was any."""
        copies = self.snapshot, self.model, self.suggestions, self.predicates, self.encodings
        found = [file for path in copies for file in self.folder.glob(f"{path.name}*")]
        try:
            is_forbidden = privacy.forbids(self._privacy.read_text(), has_secrets)
        except OSError, UnicodeError:
            is_forbidden = privacy.forbids(None, has_secrets)
        with StateError.on_os_error(f"Cannot write in {self.folder}"):
            for file in found if is_forbidden else ():
                file.unlink(missing_ok=True)
            self._privacy.write_text(privacy.stamp)
        return is_forbidden and bool(found)

    def stamp(self, *files: Path) -> str:
        """Differs once one of these has been replaced."""
        found = [path.stat() for path in files if path.is_file()]
        return str([self.folder.resolve(), *((s.st_ino, s.st_mtime_ns, s.st_size) for s in found)])

    def is_in_use(self) -> bool:
        try:
            with FileLock(self.folder / "lock", timeout=0):
                return False
        except OSError:  # A timeout is one too. A folder that we may not lock is another's.
            return True

    @contextmanager
    def locked(self) -> Iterator[State]:
        """Keep other runs out. The system lifts the lock if this process dies."""
        with ExitStack() as stack:
            with StateError.on_os_error(f"Cannot use {self.folder} for state"):
                if not self.folder.is_dir():
                    # It holds a copy of the graph: keep that from other users, and out of git.
                    self.folder.mkdir(0o700, parents=True, exist_ok=True)
                    (self.folder / ".gitignore").write_text("*\n")
                try:
                    stack.enter_context(FileLock(self.folder / "lock", timeout=0.5))
                except Timeout:
                    busy = f"Another run is using {self.folder}. Wait for it to end."
                    raise StateError(busy) from None
            yield self
