"""One writer: a `KgcLease` node that its holder renews, and that every write of its checks.

It needs no constraint. A run first commits a node of its own, and has won only if that is then the
only one, so of two rivals at least one sees the other. An expired node is deleted before that, and
a holder whose node is gone has lost.
"""

import os
import random
import secrets
import socket
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from threading import Event, Thread
from typing import Any

from kgcomplete.errors import BusyError, ConnectError, GraphError
from kgcomplete.graph.cypher import statement
from kgcomplete.graph.database import Database, Run
from kgcomplete.graph.records import FORMAT, require_known_format
from kgcomplete.progress import log

SECONDS = 30.0  # How long a dead run keeps others waiting.
_RENEWALS = 6  # In that time, so that a few may fail.


def leases(database: Database) -> list[tuple[dict[str, Any], bool]]:
    """Each lease, and whether it is still good by the server's clock."""
    return [(lease, bool(is_good)) for lease, is_good in database.read(statement("lease/list"))]


@contextmanager
def held(
    database: Database, run: str, dead: Collection[str] = (), seconds: float = SECONDS
) -> Iterator[None]:
    """Hold the lease, unless this already does. Those of the `dead` runs are taken at once."""
    if database.fence:
        yield
        return
    own = {"token": secrets.token_hex(8), "milliseconds": int(1000 * seconds)}
    stop = Event()

    def fence(run: Run) -> None:
        if not run(statement("lease/renew"), **own)[0][0]:
            raise BusyError("This run lost its lease to another, so it writes nothing more.")

    def renew() -> None:
        while not stop.wait(seconds / _RENEWALS):
            with suppress(ConnectError, GraphError):
                database.briefly(statement("lease/renew"), **own)

    heart = Thread(target=renew, daemon=True)
    try:
        _acquire(database, own | {"run": run}, dead, seconds)
        database.fence = fence
        heart.start()
        yield
    finally:
        stop.set()
        database.fence = None
        with suppress(ConnectError, GraphError):  # Then it expires.
            database.briefly(statement("lease/end"), token=own["token"], expires=None)


def _acquire(
    database: Database, own: dict[str, Any], dead: Collection[str], seconds: float
) -> None:
    """Watch another's lease until it is renewed, which shows a live holder, or expires."""
    holder, watched = f"{socket.gethostname()}, process {os.getpid()}", dict[str, int]()
    deadline = time.monotonic() + 2 * SECONDS + seconds
    end = partial(database.briefly, statement("lease/end"))
    while True:
        others = leases(database)
        for lease, is_good in others:
            require_known_format(lease["format"])
            if not is_good or lease["run"] in dead:
                end(token=lease["token"], expires=lease["expires"])
                continue
            if not watched:
                log("waiting", f"Run {lease['run']} has the lease. Waiting to see if it is alive.")
            if watched.setdefault(lease["token"], lease["expires"]) != lease["expires"]:
                raise BusyError(
                    f"Run {lease['run']} is using this database, on {lease['holder']}. "
                    "Wait for it to end."
                )
        if not others:
            database.briefly(statement("lease/claim"), **own, holder=holder, format=FORMAT)
            if [lease["token"] for lease, _ in leases(database)] == [own["token"]]:
                return
            end(token=own["token"], expires=None)
        if time.monotonic() > deadline:
            raise BusyError("Other runs keep taking this database's lease. Try again later.")
        time.sleep(random.uniform(0.05, 0.3))
