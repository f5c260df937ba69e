"""`sync` under torchrun. The leader runs the job, and the others join it to train and suggest."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import BytesIO

from kgcomplete import launch
from kgcomplete.config.settings import Settings
from kgcomplete.data import archive
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.trees import to_tree
from kgcomplete.errors import WorkerError
from kgcomplete.pipeline import steps
from kgcomplete.progress import silent
lazy from kgcomplete.suggesting import compose

Enlist = Callable[[Snapshot], None]


@contextmanager
def leading(settings: Settings) -> Iterator[Enlist]:
    """Gives a function that sets the other workers to train. If it is not called, they go home."""
    if launch.workers() == 1:
        yield lambda _: None
        return
    workers, waiting = steps.runtime_of(settings, silent, shared=True).workers, True

    def enlist(snapshot: Snapshot) -> None:
        nonlocal waiting
        waiting, content = False, BytesIO()
        archive.dump(content, "snapshot", to_tree(snapshot))
        workers.broadcast(content.getvalue())

    try:
        yield enlist
    finally:
        if waiting:
            with suppress(WorkerError):
                workers.broadcast(b"")


def follow(settings: Settings) -> None:
    """Make the same calls as the leader, in the same order, and keep nothing."""
    runtime = steps.runtime_of(settings, silent, settings.time_budget, shared=True)
    if content := runtime.workers.broadcast(b""):
        snapshot = Snapshot.load(BytesIO(content))
        del content
        trained = steps.fit(snapshot, settings, runtime, then_suggest=True)
        compose.suggest(trained, settings, "")
