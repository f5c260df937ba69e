"""`schedule`. It imports little, so that a child process soon gets to set up its signals."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any

from kgcomplete.config.settings import DEFAULTS, STATE, Settings
from kgcomplete.io.state import State
from kgcomplete.operations import metrics
from kgcomplete.operations.scheduler import Stopped, repeat
from kgcomplete.operations.timetable import Timetable
from kgcomplete.progress import Progress, silent
lazy from kgcomplete.graph.database import Driver, Login
lazy from kgcomplete.pipeline.sync import Sync

type _Source = Driver | Callable[[], Login]


def schedule(
    driver: _Source,
    cron: str,
    settings: Settings = DEFAULTS,
    *,
    timezone: str | None = None,
    now: bool = False,
    stop: Event | None = None,
    runner: Callable[[Callable[[], None], Event], None] | None = None,
    metrics_file: str | Path | None = None,
    database: str | None = None,
    state: str | Path = STATE,
    progress: Progress = silent,
) -> int:
    """Run `sync` whenever `cron` is due, until `stop` is set. Counts the runs.

    They are in this process, unless a `runner` is given each one to call elsewhere, with `stop`.
    `driver` may be a function that gives each run its login.
    """
    timetable, stopping = Timetable.checked(cron, timezone), stop or Event()
    given = {"metrics_file": metrics.checked(metrics_file), "timetable": timetable}
    run = partial(_sync, driver, database, state=State(state), settings=settings, **given)

    def watching(task: str, done: int, total: int) -> None:
        if stopping.is_set():
            raise Stopped
        progress(task, done, total)

    def job() -> None:
        return runner(partial(run, progress=silent), stopping) if runner else run(progress=watching)

    return repeat(job, timetable, now, stopping)


def _sync(source: _Source, database: str | None, **given: Any) -> None:
    Sync(**given).run(source() if callable(source) else source, database)
