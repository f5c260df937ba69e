"""Every error that kgcomplete raises on purpose. Each message is one line that names the cause."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class KgcompleteError(Exception):
    """The root of all errors. The command line exits with `exit_code`."""

    exit_code = 1

    def __init_subclass__(cls, exit_code: int | None = None) -> None:
        cls.exit_code = exit_code or cls.exit_code

    @classmethod
    @contextmanager
    def on_os_error(cls, failure: str) -> Iterator[None]:
        """`failure` starts the message, as in "Cannot write out.csv"."""
        try:
            yield
        except OSError as error:
            raise cls(f"{failure}: {error.strerror or error}.") from error


class InputError(KgcompleteError, exit_code=2):
    """A file, setting or argument is wrong."""


class ConnectError(KgcompleteError, exit_code=3):
    """Neo4j cannot be reached, refuses the credentials or lacks the database."""


class GraphError(KgcompleteError, exit_code=4):
    """Neo4j refused a statement, or the graph holds something that makes the job unsafe."""


class RefusedError(GraphError):
    """Neo4j refused a statement, and would do so again."""


class NoDataError(KgcompleteError, exit_code=5):
    """There is nothing to learn from."""


class TrainingError(KgcompleteError, exit_code=6):
    """A model diverged or gave scores that are not numbers."""


class StateError(KgcompleteError, exit_code=7):
    """A file in the state folder is missing, damaged, in use or from a later release."""


class UnreadableError(StateError):
    """A file is missing or damaged, so making it again loses nothing."""


class OutdatedModelError(StateError):
    """A stored model no longer fits this release, and is to be refitted. The message says why."""


class LocalServerError(KgcompleteError, exit_code=8):
    """The local Neo4j could not be fetched, started or stopped."""


class ConflictError(KgcompleteError, exit_code=9):
    """A decision cannot be carried out, because the graph or another decision stands against it."""


class BusyError(KgcompleteError, exit_code=10):
    """Another run holds the graph's lease, or took it from this one."""


class GateError(KgcompleteError, exit_code=11):
    """The export is incomplete or has shrunk, or the model is clearly worse than the last."""


class LimitError(KgcompleteError, exit_code=12):
    """The job cannot fit in the memory or the time that it has."""


class WorkerError(KgcompleteError, exit_code=13):
    """Under torchrun, a worker died or fell out of step."""


class MissingValueError(InputError):
    """Accepting needs something that only the user knows: a `key` or a `value`."""

    def __init__(self, needs: str, message: str) -> None:
        super().__init__(message)
        self.needs = needs


def did_you_mean(word: str, options: Iterable[str]) -> str:
    spellings = {option.casefold(): option for option in sorted(options, reverse=True)}
    close = [spellings[match] for match in get_close_matches(word.casefold(), spellings, n=5)]
    return f" Did you mean {', '.join(map(repr, close))}?" if close else ""


def require_known(names: Iterable[str], known: Collection[str], absence: str) -> None:
    """`absence` starts the message, as in "The graph has no label"."""
    for name in names:
        if name not in known:
            raise InputError(f"{absence} {name!r}.{did_you_mean(name, known)}")


def require_one_of(setting: str, value: str, options: tuple[str, ...]) -> None:
    if value not in options:
        raise InputError(f"Unknown {setting} {value!r}. Choose from: {', '.join(options)}.")
