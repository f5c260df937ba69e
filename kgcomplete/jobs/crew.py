"""`sync` under torchrun. The leader runs the job, and the others join it to train and suggest."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import BytesIO

from kgcomplete import launch, pipeline
from kgcomplete.data import archive
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.errors import WorkerError
from kgcomplete.progress import silent
from kgcomplete.settings import Settings

Enlist = Callable[[Snapshot], None]


@contextmanager
def leading(settings: Settings) -> Iterator[Enlist]:
    """Gives a function that sets the other workers to train. If it is not called, they go home."""
    if launch.workers() == 1:
        yield lambda _: None
        return
    team, waiting = pipeline.runtime_of(settings, silent, shared=True).team, True

    def enlist(snapshot: Snapshot) -> None:
        nonlocal waiting
        waiting, content = False, BytesIO()
        archive.dump(content, "snapshot", snapshot.to_tree())
        team.handed_out(content.getvalue())

    try:
        yield enlist
    finally:
        if waiting:
            with suppress(WorkerError):
                team.handed_out(b"")


def follow(settings: Settings) -> None:
    """Make the same calls as the leader, in the same order, and keep nothing."""
    from kgcomplete.discovery import compose

    runtime = pipeline.runtime_of(settings, silent, settings.time_budget, shared=True)
    if content := runtime.team.handed_out(b""):
        snapshot = Snapshot.load(BytesIO(content))
        del content
        trained = pipeline.fit(snapshot, settings, runtime, then_suggest=True)
        trained.to_tree()
        compose.suggest(trained, settings, "")
