"""One Neo4j database: connecting, transactions, batches that shrink, and errors in plain words."""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any
from urllib.parse import urlsplit

import neo4j
from neo4j import Driver, ManagedTransaction
from neo4j import exceptions as faults

from kgcomplete.errors import ConnectError, GraphError, InputError, RefusedError
from kgcomplete.graph.cypher import statement
from kgcomplete.progress import Progress, silent

__all__ = ["Database", "Driver", "Login", "ManagedTransaction", "Run", "connect", "opened"]


Run = Callable[..., list[list[Any]]]
"""Runs a statement with keyword parameters, and returns its rows."""
Rows = Callable[..., Iterable[Sequence[Any]]]
"""The same, where the rows may come as they are read."""
type Work[Row, Result] = Callable[[Run, Sequence[Row]], Result]

_BATCH, _FETCHED = 2000, 10_000  # Rows: few enough for a small heap.
_ATTEMPTS = 5  # For one batch, beyond the driver's own retries.
_BRIEF_SECONDS = 10  # Well within a lease's life.
_PAUSES = (0.2, 1, 2, 4, 8, 15)
"""Seconds between tries after a transient error. A cluster elects a leader within their sum."""
_NO_LEADER = (faults.SessionExpired, faults.WriteServiceUnavailable)
_OLDEST = 5, 26  # The long-term release, and the oldest that is tested.
_TOO_OLD = "kgcomplete needs Neo4j {}.{} or later".format(*_OLDEST)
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
    except ValueError, faults.ConfigurationError:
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
) -> Iterator[Database]:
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
            raise RefusedError(f"The Neo4j user lacks a right that this needs: {said}") from error
        if ".Security." in error.code or "Unavailable" in error.code:
            raise ConnectError(f"Neo4j{where} refused: {said}") from error
        kind = GraphError if error.is_retryable() else RefusedError
        raise kind(f"Neo4j{where} refused: {said}") from error
    except faults.ConfigurationError as error:  # Its Bolt lacks what our sessions ask for.
        raise ConnectError(f"The server{where} is too old: {_TOO_OLD}.") from error
    except faults.IncompleteCommit as error:
        problem = "The connection to Neo4j broke during a commit. Run this again."
        raise ConnectError(problem) from error
    except (faults.DriverError, OSError) as error:
        raise ConnectError(
            f"Cannot reach Neo4j{where}. Check that it is running, and that NEO4J_URI has its "
            "Bolt address and the right scheme (+s for TLS)."
        ) from error


def _require_recent(agent: str) -> None:
    """An agent is such as `Neo4j/5.26.30`, `Neo4j/2025.10.1` or `Neo4j/5.27-aura`."""
    found = re.match(r"Neo4j/((\d+)\.(\d+)\S*)", agent)
    if found and (int(found[2]), int(found[3])) < _OLDEST:
        raise ConnectError(f"The server is Neo4j {found[1]}, and {_TOO_OLD}.")


def streaming(transaction: ManagedTransaction) -> Rows:
    return lambda query, /, **given: transaction.run(query, given)


def is_forbidden(error: RefusedError) -> bool:
    return isinstance(error.__cause__, faults.Forbidden)


class _Shrink(Exception):
    """A batch failed, and should be tried at a smaller size."""


class Database:
    def __init__(
        self, driver: Driver, name: str | None = None, progress: Progress = silent
    ) -> None:
        """With no name, the user's home database. Fails at once if it cannot be used."""
        self._driver, self.progress = driver, progress
        self._chosen = name
        """Only this is sent. The name that the server gives may, for an alias, be another's."""
        self.fence: Callable[[Run], None] | None = None
        """Runs last in each write transaction, and raises to roll it back."""
        rows, agent = self._auto_commit(statement("server/database_id"), neo4j.READ_ACCESS)
        _require_recent(agent)
        self.id, self.name = rows[0][0], name or rows[0][1]

    @property
    def address(self) -> str:
        """Where the user finds it, which stays the same if it is dropped and made again."""
        routers = getattr(self._driver, "initial_addresses", None)
        return f"{routers[0] if routers else getattr(self._driver, 'address', '')}/{self.name}"

    @contextmanager
    def _session(self, access: str = neo4j.WRITE_ACCESS) -> Iterator[neo4j.Session]:
        with (
            _in_plain_words("", self._chosen),
            self._driver.session(
                database=self._chosen,
                default_access_mode=access,
                bookmark_manager=self._driver.execute_query_bookmark_manager,
                notifications_min_severity="OFF",
                fetch_size=_FETCHED,
            ) as session,
        ):
            yield session

    def command(self, query: str, /, seconds: float | None = None, **given: Any) -> list[list[Any]]:
        """Run a statement that is safe to repeat, on its own and unfenced, as schema commands need.

        It outlasts a transient error, such as a change of leader. It is tried once more if the
        connection breaks, but never waits for a server to come back.
        """
        return self._auto_commit(query, neo4j.WRITE_ACCESS, seconds, given)[0]

    def show(self, query: str) -> list[list[Any]]:
        """The same for a `SHOW` command, which any member of a cluster can answer."""
        return self._auto_commit(query, neo4j.READ_ACCESS)[0]

    def _auto_commit(
        self, query: str, access: str, seconds: float | None = None, given: Any = None
    ) -> tuple[list[list[Any]], str]:
        """The rows, and the agent of the server that gave them."""
        pauses, was_lost = list(_PAUSES), False
        while True:
            with self._session(access) as session:
                try:
                    result = session.run(neo4j.Query(query, {"app": "kgcomplete"}, seconds), given)
                    return result.values(), result.consume().server.agent
                except (faults.ServiceUnavailable, faults.SessionExpired) as error:
                    # A cluster with no leader can still be reached.
                    is_electing = isinstance(error, _NO_LEADER) and pauses
                    if was_lost and not is_electing:
                        raise
                    time.sleep(pauses.pop(0) if was_lost else 0)
                    was_lost = True
                except faults.Neo4jError as error:
                    if not (error.is_retryable() and pauses):
                        raise
                    time.sleep(pauses.pop(0))

    def briefly(self, query: str, /, **parameters: Any) -> None:
        """The same for our own records, with only a short wait for locks."""
        self.command(query, _BRIEF_SECONDS, **parameters)

    def attempt(self, query: str) -> list[list[Any]] | None:
        """Run a command that the job can do without. None if the server will never do it."""
        try:
            return self.command(query)
        except RefusedError:
            return None

    def reading[Result](self, work: Callable[[ManagedTransaction], Result]) -> Result:
        """Do some reads in one transaction, from the start again if the connection drops."""
        results = []
        # The driver does not retry a lost commit, but by then a read has all that it came for.
        with self._session() as session, suppress(faults.IncompleteCommit):
            session.execute_read(_as_ours(lambda transaction: results.append(work(transaction))))
        return results[-1]

    def read(self, query: str, /, **parameters: Any) -> list[list[Any]]:
        return self.reading(lambda transaction: transaction.run(query, parameters).values())

    def writing[Result](self, work: Callable[[Run], Result]) -> Result:
        """Do some work in one transaction. It must be safe to do again after it has committed."""
        return self.in_batches(lambda run, _: work(run), [None])[0]

    def write(self, query: str, /, **parameters: Any) -> list[list[Any]]:
        return self.writing(lambda run: run(query, **parameters))

    def write_rows(self, query: str, rows: Sequence[Any], task: str, **parameters: Any) -> int:
        """Pass rows as `$rows`, in batches, and add up the counts that the statement returns."""

        def work(run: Run, batch: Sequence[Any]) -> int:
            return sum(row[0] for row in run(query, rows=batch, **parameters))

        return sum(self.in_batches(work, rows, task))

    def in_batches[Result, Row](
        self, work: Work[Row, Result], rows: Sequence[Row], task: str = "", repeatable: bool = True
    ) -> list[Result]:
        """One transaction for each batch of rows, in their order."""
        return self._gathered(self._commits(work, rows, repeatable), task, len(rows))

    def side_by_side[Result, Row](
        self,
        work: Work[Row, Result],
        rows: Sequence[Row],
        task: str,
        refused: Callable[[RefusedError], Result],
    ) -> list[Result]:
        """The same in two halves at a time, so that neither we nor the server stand idle.

        A row that the server refuses does not stop the others: `refused` gives its result.
        """
        pool = ThreadPoolExecutor(2)

        def tolerant(part: Sequence[Row]) -> Iterator[tuple[int, Result]]:
            done = 0
            try:
                for size, result in self._commits(work, part):
                    done += size
                    yield size, result
            except RefusedError as error:
                rest = part[done:]
                if is_forbidden(error):
                    raise
                if len(rest) == 1:
                    yield 1, refused(error)
                else:
                    yield from tolerant(rest[: len(rest) // 2])
                    yield from tolerant(rest[len(rest) // 2 :])

        def commits() -> Iterator[tuple[int, Result]]:
            # The first goes alone, and finds a size that fits.
            for size, result in islice(tolerant(rows[: _BATCH // 2]), 1):
                yield size, result
                # A refusal in it makes the first small, which says nothing about what fits.
                step = max(size, _BATCH // 20)
                parts = (rows[start : start + step] for start in range(size, len(rows), step))
                for done in pool.map(lambda part: list(tolerant(part)), parts):
                    yield from done

        try:
            return self._gathered(commits(), task, len(rows))
        finally:
            pool.shutdown(cancel_futures=True)

    def _gathered[Result](
        self, commits: Iterator[tuple[int, Result]], task: str, total: int
    ) -> list[Result]:
        results, done = [], 0
        for size, result in commits:
            results.append(result)
            done += size
            if task:
                self.progress(task, done, total)
        return results

    def _commits[Result, Row](
        self, work: Work[Row, Result], rows: Sequence[Row], repeatable: bool = True
    ) -> Iterator[tuple[int, Result]]:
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


def _once[Result, Row](
    work: Work[Row, Result], batch: Sequence[Row], fence: Callable[[Run], None] | None
) -> Callable[[ManagedTransaction], Result]:
    tried = False

    def attempt(transaction: ManagedTransaction) -> Result:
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
