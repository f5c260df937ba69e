"""The demo: sync a generated graph with some of its truth withheld, and mark the suggestions."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from kgcomplete.api.steps import sync
from kgcomplete.config.settings import DEFAULTS, DEMO_STATEMENTS, STATE, Settings
from kgcomplete.data.example import supply_chain
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.terms import is_value
from kgcomplete.data.vocabulary import Vocabulary
from kgcomplete.data.wording import Detail
from kgcomplete.errors import GraphError
from kgcomplete.graph.database import Database, Login, connect
from kgcomplete.graph.load import load
from kgcomplete.graph.local.server import LocalServer
from kgcomplete.graph.read.export import export
from kgcomplete.io.state import State
from kgcomplete.learn.split import Splitter
from kgcomplete.progress import Progress, silent
from kgcomplete.suggesting.holdout import Holdout
from kgcomplete.suggesting.kinds import Fact, Qualifier
from kgcomplete.suggesting.kinds.base import suggestion_id
lazy from kgcomplete.learn.runtime import Runtime
lazy from kgcomplete.suggesting import backtest, compose


@dataclass(frozen=True)
class Demo:
    """
    Attributes:
        suggestions: As from `suggest`, with a `right` column: whether it had been withheld.
        login: How to reach the server, if it was kept.
    """

    statements: int
    withheld_facts: int
    withheld_qualifiers: int
    suggestions: pd.DataFrame
    login: Login | None


def demo(
    settings: Settings = DEFAULTS,
    *,
    statements: int = DEMO_STATEMENTS,
    keep: bool = False,
    state: str | Path = STATE,
    progress: Progress = silent,
) -> Demo:
    """Run on a throwaway server or, with `keep`, on the state folder's own local one."""
    world, share = supply_chain(statements, settings.seed), settings.assumed_share
    withheld = Holdout.drawn(world, share, Splitter(share), "demo")
    with TemporaryDirectory(prefix="kgcomplete-demo-") as scratch:
        server = LocalServer.of(Path(state)) if keep else LocalServer(Path(scratch), brief=True)
        try:
            with _warming_up(settings):
                login = server.start(progress=progress)
            with connect(login) as driver:
                database = Database(driver, login.database, progress)
                if keep and _nodes(export(database).snapshot.vocabulary) - _nodes(world.vocabulary):
                    raise GraphError(
                        "This folder's local Neo4j holds other data. Give the demo its own with "
                        "--state DIR, or drop --keep."
                    )
                load(database, withheld.visible)
                # A state folder that holds another graph's run is left as it is.
                is_free = keep and _source(State(state)) in (None, database.id)
                folder = state if is_free else Path(scratch) / "state"
                synced = sync(driver, settings, state=folder, progress=progress)
        finally:
            if not keep:
                server.stop()
    is_right = synced.suggestions["id"].isin(set(withheld_ids(withheld)))
    counts = len(withheld.hidden[Fact]), len(withheld.hidden[Qualifier])
    marked = synced.suggestions.assign(right=is_right)
    return Demo(synced.statements, *counts, marked, login if keep else None)


@contextmanager
def _warming_up(settings: Settings) -> Iterator[None]:
    """Compile the model's kernels while the caller waits for something else."""

    def rehearse() -> None:
        compose.suggest(backtest.train(supply_chain(300), settings, Runtime()), settings, "")

    with ThreadPoolExecutor(1) as pool:
        pool.submit(rehearse)
        yield


def _source(state: State) -> str | None:
    return Snapshot.load(state.snapshot).source if state.snapshot.exists() else None


def _nodes(vocabulary: Vocabulary) -> set[str]:
    return {term for term in vocabulary.terms if not is_value(term)}


def withheld_ids(withheld: Holdout) -> Iterator[str]:
    """The ids that right suggestions would have, in a graph with no parallel statements."""
    vocab = withheld.visible.vocabulary
    for kind, hidden in withheld.hidden.items():
        filled = kind.filled_slots(hidden)
        for (head, relation, tail), slots in zip(hidden.triples, filled, strict=True):
            added = [Detail.of(vocab, hidden, slot) for slot in slots if hidden.is_qualifier[slot]]
            triple = vocab.terms[head], vocab.predicates[relation], vocab.terms[tail]
            yield suggestion_id(*triple, *(*(each.key, each.term) for each in added))
