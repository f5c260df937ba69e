"""One Neo4j database: connecting, transactions, batches that shrink, and errors in plain words."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, TypeVar
from urllib.parse import urlsplit

import neo4j
from neo4j import Driver, ManagedTransaction
from neo4j import exceptions as faults

from kgcomplete.errors import ConnectError, GraphError, InputError
from kgcomplete.graph.cypher import statement
from kgcomplete.progress import Progress, silent

__all__ = ["Database", "Driver", "Login", "ManagedTransaction", "Run", "connect", "opened"]

_Result = TypeVar("_Result")
_Row = TypeVar("_Row")

Run = Callable[..., list[list[Any]]]
"""Runs a statement with keyword parameters, and returns its rows."""

_BATCH, _FETCHED = 2000, 10_000
_ATTEMPTS = 5
_BRIEF_SECONDS = 10
_TOO_BIG = ("OutOfMemory", "TransactionMemoryLimit", "TransactionTimedOut")
_as_ours = neo4j.unit_of_work(metadata={"app": "kgcomplete"})


@dataclass(frozen=True)
class Login:
    uri: str
    username: str
    password: str | None = field(repr=False)
    database: str | None = None


@contextmanager
def connect(login: Login) -> Iterator[Driver]:
    """A driver that has reached the server and logged in."""
    auth = None if login.password is None else (login.username, login.password)
    try:
        address = urlsplit(login.uri)
        if address.username or not address.hostname:
            raise ValueError
        driver = neo4j.GraphDatabase.driver(
            login.uri, auth=auth, connection_timeout=10, liveness_check_timeout=60
        )
    except (ValueError, faults.ConfigurationError):
        raise InputError(
            "The Neo4j address must look like neo4j://host:7687, bolt://host:7687 or "
            "neo4j+s://host, with no user or password in it."
        ) from None
    with driver:
        with _in_plain_words(f" at {address.scheme}://{address.netloc}", login.database):
            driver.verify_connectivity()
        yield driver


@contextmanager
def opened(
    source: Driver | Login, name: str | None, progress: Progress = silent
) -> Iterator["Database"]:
    """On the caller's driver, or on one of our own that is closed afterwards."""
    if isinstance(source, Login):
        with connect(source) as driver:
            yield Database(driver, name or source.database, progress)
    else:
        yield Database(source, name, progress)


@contextmanager
def _in_plain_words(where: str, database: str | None) -> Iterator[None]:
    try:
        yield
    except faults.AuthError as error:
        raise ConnectError(
            f"Neo4j{where} refused the user name or password. "
            "Check NEO4J_USERNAME and NEO4J_PASSWORD."
        ) from error
    except faults.Neo4jError as error:
        said = (error.message or str(error)).strip().partition("\n")[0]
        if "DatabaseNotFound" in error.code:
            named = f"database named {database!r}" if database else "home database for this user"
            raise ConnectError(f"Neo4j{where} has no {named}. Check NEO4J_DATABASE.") from error
        if isinstance(error, faults.Forbidden):
            raise GraphError(f"The Neo4j user lacks a right that this needs: {said}") from error
        kind = (
            ConnectError
            if ".Security." in error.code or "Unavailable" in error.code
            else GraphError
        )
        raise kind(f"Neo4j{where} refused: {said}") from error
    except faults.IncompleteCommit as error:
        raise ConnectError(
            "The connection to Neo4j broke during a commit. Run this again."
        ) from error
    except (faults.DriverError, OSError) as error:
        raise ConnectError(
            f"Cannot reach Neo4j{where}. Check that it is running, and that NEO4J_URI has its "
            "Bolt address and the right scheme (+s for TLS)."
        ) from error


class _Shrink(Exception):
    """A batch failed, and should be tried at a smaller size."""


class Database:
    def __init__(
        self, driver: Driver, name: str | None = None, progress: Progress = silent
    ) -> None:
        """With no name, the user's home database. Fails at once if it cannot be used."""
        self._driver, self.progress = driver, progress
        self.name = name
        self.fence: Callable[[Run], None] | None = None
        """Runs last in each write transaction, and raises to roll it back."""
        self.id, self.name = self.command(statement("database_id"))[0]

    @contextmanager
    def _session(self) -> Iterator[neo4j.Session]:
        with (
            _in_plain_words("", self.name),
            self._driver.session(
                database=self.name,
                bookmark_manager=self._driver.execute_query_bookmark_manager,
                notifications_min_severity="OFF",
                fetch_size=_FETCHED,
            ) as session,
        ):
            yield session

    def command(self, query: str, /, seconds: float | None = None, **given: Any) -> list[list[Any]]:
        """Run a statement that is safe to repeat, on its own and unfenced, as schema commands need.

        It is tried once more if the connection breaks, but never waits for a server to come back.
        """
        timed = neo4j.Query(query, {"app": "kgcomplete"}, seconds)
        with self._session() as session:
            with suppress(faults.ServiceUnavailable, faults.SessionExpired):
                return session.run(timed, given).values()
            return session.run(timed, given).values()

    def briefly(self, query: str, /, **parameters: Any) -> None:
        """The same for our own records, with only a short wait for locks."""
        self.command(query, _BRIEF_SECONDS, **parameters)

    def attempt(self, query: str) -> list[list[Any]] | None:
        """Run a command that the job can do without. None if the server would not."""
        try:
            return self.command(query)
        except GraphError:
            return None

    def reading(self, work: Callable[[ManagedTransaction], _Result]) -> _Result:
        """Do some reads in one transaction, from the start again if the connection drops."""
        results = []
        # The driver does not retry a lost commit, but by then a read has all that it came for.
        with self._session() as session, suppress(faults.IncompleteCommit):
            session.execute_read(_as_ours(lambda transaction: results.append(work(transaction))))
        return results[-1]

    def read(self, query: str, /, **parameters: Any) -> list[list[Any]]:
        return self.reading(lambda transaction: transaction.run(query, parameters).values())

    def writing(self, work: Callable[[Run], _Result]) -> _Result:
        """Do some work in one transaction. It must be safe to do again after it has committed."""
        return self.in_batches(lambda run, _: work(run), [None])[0]

    def write(self, query: str, /, **parameters: Any) -> list[list[Any]]:
        return self.writing(lambda run: run(query, **parameters))

    def write_rows(
        self,
        query: str,
        rows: Sequence[Any],
        task: str,
        *,
        repeatable: bool = True,
        **parameters: Any,
    ) -> int:
        """Pass rows as `$rows`, in batches, and add up the counts that the statement returns."""

        def work(run: Run, batch: Sequence[Any]) -> int:
            return sum(row[0] for row in run(query, rows=batch, **parameters))

        return sum(self.in_batches(work, rows, task, repeatable))

    def in_batches(
        self,
        work: Callable[[Run, Sequence[_Row]], _Result],
        rows: Sequence[_Row],
        task: str = "",
        repeatable: bool = True,
    ) -> list[_Result]:
        """One transaction for each batch of rows, in their order."""
        return self._gathered(self._commits(work, rows, repeatable), task, len(rows))

    def side_by_side(
        self, work: Callable[[Run, Sequence[_Row]], _Result], rows: Sequence[_Row], task: str
    ) -> list[_Result]:
        """The same in two halves at a time, so that neither we nor the server stand idle."""
        pool = ThreadPoolExecutor(2)

        def commits() -> Iterator[tuple[int, _Result]]:
            # The first goes alone, and finds a size that fits.
            for size, result in islice(self._commits(work, rows[: _BATCH // 2]), 1):
                yield size, result
                parts = (rows[start : start + size] for start in range(size, len(rows), size))
                for done in pool.map(lambda part: list(self._commits(work, part)), parts):
                    yield from done

        try:
            return self._gathered(commits(), task, len(rows))
        finally:
            pool.shutdown(cancel_futures=True)

    def _gathered(
        self, commits: Iterator[tuple[int, _Result]], task: str, total: int
    ) -> list[_Result]:
        results, done = [], 0
        for size, result in commits:
            results.append(result)
            done += size
            if task:
                self.progress(task, done, total)
        return results

    def _commits(
        self,
        work: Callable[[Run, Sequence[_Row]], _Result],
        rows: Sequence[_Row],
        repeatable: bool = True,
    ) -> Iterator[tuple[int, _Result]]:
        """The size and the result of each batch, as it commits.

        The driver would retry a batch that is too big for the server at the same size, so any
        failure that it retries halves the batch. Only repeatable work is done again after a commit
        whose outcome is unknown.
        """
        done, size, failures = 0, _BATCH, 0
        while done < len(rows):
            batch = rows[done : done + size]
            with self._session() as session:
                try:
                    result = session.execute_write(_once(work, batch, self.fence))
                except _Shrink:
                    size = len(batch) // 2
                    continue
                except (faults.Neo4jError, faults.IncompleteCommit) as error:
                    code, failures = getattr(error, "code", ""), failures + 1
                    if any(part in code for part in _TOO_BIG) and len(batch) > 1:
                        size, failures = len(batch) // 2, 0
                    elif failures == _ATTEMPTS or not (
                        "EntityNotFound" in code if code else repeatable
                    ):
                        raise
                    continue
            done, failures = done + len(batch), 0
            yield len(batch), result


def _once(
    work: Callable[[Run, Sequence[_Row]], _Result],
    batch: Sequence[_Row],
    fence: Callable[[Run], None] | None,
) -> Callable[[ManagedTransaction], _Result]:
    tried = False

    def attempt(transaction: ManagedTransaction) -> _Result:
        nonlocal tried
        if tried and len(batch) > 1:
            raise _Shrink
        tried = True

        def run(query: str, /, **given: Any) -> list[list[Any]]:
            return transaction.run(query, given).values()

        result = work(run, batch)
        if fence:
            fence(run)
        return result

    return _as_ours(attempt)
