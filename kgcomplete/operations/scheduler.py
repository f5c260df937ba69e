"""Runs a job on a timetable, one at a time, until told to stop."""

import logging
from collections.abc import Callable
from datetime import UTC, datetime
from threading import Event

from apscheduler.events import EVENT_JOB_ERROR, EVENT_JOB_MAX_INSTANCES, JobExecutionEvent
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger

from kgcomplete.errors import KgcompleteError
from kgcomplete.operations.timetable import Timetable
from kgcomplete.progress import log


class Stopped(BaseException):
    """A job raises this to end early, once the scheduler has been told to stop."""


class _Cron(BaseTrigger):  # type: ignore[misc]
    """APScheduler's own counts weekdays from Monday, where a crontab counts from Sunday."""

    def __init__(self, timetable: Timetable) -> None:
        self.timetable = timetable

    def get_next_fire_time(self, previous: datetime | None, now: datetime) -> datetime:
        return self.timetable.after(previous or now)


def repeat(job: Callable[[], object], timetable: Timetable, at_once: bool, stop: Event) -> int:
    """Returns the number of runs begun. The job should watch `stop` too: it is waited for."""
    begun = 0

    def announce() -> None:
        due = timetable.after(datetime.now(UTC)).isoformat()
        log("scheduled", f"The next run is due at {due}.", due=due)

    def run() -> None:
        nonlocal begun
        begun += 1
        try:
            job()
        except KgcompleteError as error:
            log("error", str(error), logging.ERROR, exit_code=error.exit_code)
        except Stopped:
            return
        if not stop.is_set():
            announce()

    def missed(event: JobExecutionEvent) -> None:
        if event.code == EVENT_JOB_ERROR:
            log("error", f"The run failed: {event.exception!r}.", logging.ERROR, exit_code=1)
        else:
            log("skipped", "Skipped a run, as the last is still going.", logging.WARNING)

    scheduler = BackgroundScheduler(timezone=UTC)
    scheduler.add_listener(missed, EVENT_JOB_MAX_INSTANCES | EVENT_JOB_ERROR)
    first = {"next_run_time": datetime.now(UTC)} if at_once else {}
    scheduler.add_job(
        run, _Cron(timetable), max_instances=1, coalesce=True, misfire_grace_time=None, **first
    )
    announce()
    scheduler.start()
    try:
        # Timers stand still while a laptop sleeps, so the scheduler is made to look at the clock.
        while not stop.wait(5):
            scheduler.wakeup()
    finally:
        stop.set()
        scheduler.shutdown()
        log("stopped", "Stopped.")
    return begun
