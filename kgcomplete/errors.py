"""Every error that kgcomplete raises on purpose. Each message is one line that names the cause."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches


class KgcompleteError(Exception):
    """The root of all errors. The command line exits with `exit_code`."""

    exit_code = 1


class InputError(KgcompleteError):
    """A file, setting or argument is wrong."""

    exit_code = 2


class ConnectError(KgcompleteError):
    """Neo4j cannot be reached, refuses the credentials or lacks the database."""

    exit_code = 3


class GraphError(KgcompleteError):
    """Neo4j refused a statement, or the graph holds something that makes the job unsafe."""

    exit_code = 4


class RefusedError(GraphError):
    """Neo4j refused a statement, and would do so again."""


class NoDataError(KgcompleteError):
    """There is nothing to learn from."""

    exit_code = 5


class TrainingError(KgcompleteError):
    """A model diverged or gave scores that are not numbers."""

    exit_code = 6


class StateError(KgcompleteError):
    """A file in the state folder is missing, damaged, in use or from a later release."""

    exit_code = 7


class UnreadableError(StateError):
    """A file is missing or damaged, so making it again loses nothing."""


class OutdatedModelError(StateError):
    """A stored model no longer fits this release, and is to be refitted. The message says why."""


class LocalServerError(KgcompleteError):
    """The local Neo4j could not be fetched, started or stopped."""

    exit_code = 8


class ConflictError(KgcompleteError):
    """A decision cannot be carried out, because the graph or another decision stands against it."""

    exit_code = 9


class BusyError(KgcompleteError):
    """Another run holds the graph's lease, or took it from this one."""

    exit_code = 10


class GateError(KgcompleteError):
    """The export is incomplete or has shrunk, or the model is clearly worse than the last."""

    exit_code = 11


class LimitError(KgcompleteError):
    """The job cannot fit in the memory or the time that it has."""

    exit_code = 12


class WorkerError(KgcompleteError):
    """Under torchrun, a worker died or fell out of step."""

    exit_code = 13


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
