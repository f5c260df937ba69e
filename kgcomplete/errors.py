"""Every error that kgcomplete raises on purpose. Each message is one line that names the cause."""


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


class NoDataError(KgcompleteError):
    """There is nothing to learn from."""

    exit_code = 5


class TrainingError(KgcompleteError):
    """A model diverged or gave scores that are not numbers."""

    exit_code = 6


class StateError(KgcompleteError):
    """A file in the state folder is missing, damaged, in use or from a later release."""

    exit_code = 7


class LocalServerError(KgcompleteError):
    """The local Neo4j could not be fetched, started or stopped."""

    exit_code = 8
