import shutil
from functools import partial

import pytest

import kgcomplete
from kgcomplete.data.example import supply_chain
from kgcomplete.graph.database import Database
from kgcomplete.graph.load import load
from kgcomplete.learn.split import Splitter
from kgcomplete.suggesting.holdout import Holdout


@pytest.fixture(scope="session")
def quick():
    return kgcomplete.Settings(limit=40, min_confidence=0.0)


@pytest.fixture(scope="session")
def quick_flags():
    return ["--limit", "40", "--min-confidence", "0"]


@pytest.fixture(scope="session")
def prepare(driver, wipe, quick, tmp_path_factory):
    """Loads a small graph and syncs it into a state folder. Only the first call trains."""
    small, trained = (
        Holdout.drawn(supply_chain(1300), 0.1, Splitter(), "jobs"),
        tmp_path_factory.mktemp("s"),
    )

    def synced(folder):
        wipe()
        load(Database(driver), small.visible)
        kgcomplete.sync(driver, quick, state=trained, dry_run=True)
        shutil.copytree(trained, folder)
        sync = partial(kgcomplete.sync, driver, quick, state=folder)
        first = sync()
        assert (first.training, first.written.written) == ("none", len(first.suggestions))
        return sync

    return synced


@pytest.fixture
def sync(connected, prepare, tmp_path):
    """Syncs again a graph that has been synced once, from the working folder."""
    return prepare(tmp_path / ".kgcomplete")


@pytest.fixture(scope="session")
def queue(cypher):
    return lambda: cypher("MATCH ()-[s:SUGGESTED]->() RETURN properties(s) ORDER BY s.id")
