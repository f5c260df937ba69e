import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from kgcomplete.errors import BusyError
from kgcomplete.graph import lease
from kgcomplete.graph.database import Database

DEAD = """CREATE (:KgcLease {token: 't', run: 'dead', holder: 'elsewhere', format: 2,
  expires: timestamp() + $milliseconds})"""


def test_a_live_holder_keeps_others_out_for_longer_than_one_term(database, driver, cypher):
    with lease.held(database, "first", seconds=1.2):
        time.sleep(1.5)
        with pytest.raises(BusyError, match="Run first"), lease.held(Database(driver), "second"):
            pass
        database.write("CREATE (:Written)")
    assert cypher("MATCH (n) RETURN labels(n)") == [[["Written"]]]


@pytest.mark.parametrize("milliseconds, dead", [(700, []), (10**7, ["dead"])])
def test_a_dead_holders_lease_is_taken(database, cypher, milliseconds, dead):
    cypher(DEAD, milliseconds=milliseconds)
    with lease.held(database, "next", dead):
        assert cypher("MATCH (l:KgcLease) RETURN l.run") == [["next"]]


def test_a_holder_that_lost_it_writes_nothing_more(database, driver, cypher):
    with lease.held(database, "sleeper", seconds=600):
        cypher("MATCH (l:KgcLease) SET l.expires = 0")
        database.write("CREATE (:Early)")
        cypher("MATCH (l:KgcLease) SET l.expires = 0")
        with lease.held(Database(driver), "next"), pytest.raises(BusyError, match="lost"):
            database.write("CREATE (:Late)")
    assert cypher("MATCH (n) RETURN labels(n)") == [[["Early"]]]


def test_a_lease_that_is_read_as_it_is_deleted_counts_as_gone(database, cypher):
    cypher("CREATE (:KgcLease), (:KgcLease {token: 'going', run: 'other'})")
    with lease.held(database, "ours"):
        assert [held["run"] for held, _ in lease.leases(database)] == ["ours"]


def test_rivals_never_hold_it_together(database, driver):
    inside, most, start = [], [], threading.Barrier(5)

    def contend(number):
        graph = Database(driver)
        start.wait()
        # A renewal turns rivals away, so none may fall due while a busy server stalls.
        with lease.held(graph, str(number), seconds=300):
            inside.append(number)
            time.sleep(0.1)
            most.append(len(inside))
            inside.remove(number)

    with ThreadPoolExecutor(5) as pool:
        list(pool.map(contend, range(5)))
    assert most == [1] * 5
