"""Records each run in the state folder, in the graph, in the log and for Prometheus."""

import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kgcomplete.curation import runs
from kgcomplete.curation.write import has_written
from kgcomplete.data import archive
from kgcomplete.data.runs import GOOD, KEPT, OPEN, RunRecord, new_run, now
from kgcomplete.errors import BusyError, ConnectError, KgcompleteError, StateError, UnreadableError
from kgcomplete.graph.database import Database
from kgcomplete.io.state import State
from kgcomplete.operations import metrics
from kgcomplete.operations.timetable import Timetable
from kgcomplete.progress import log


def local_records(state: State) -> list[RunRecord]:
    """Newest first. They are all that there is of a run that never reached the graph."""
    try:
        return [RunRecord(**row) for row in archive.load(state.runs, "runs")["runs"]]
    except UnreadableError:
        return []


class Journal:
    """The state folder must be locked, so no earlier run in it is still going."""

    def __init__(self, state: State, timetable: Timetable | None) -> None:
        self.state, self.earlier = state, local_records(state)
        for run in self.earlier:
            run.status = "interrupted" if run.status in OPEN else run.status
        schedule = vars(timetable) if timetable else {}
        self.run = RunRecord(new_run(), "running", now(), host=socket.gethostname(), **schedule)

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        log("step_started", f"Starting to {name}.", run=self.run.id, step=name)
        started = time.monotonic()
        yield
        self.run.seconds[name] = seconds = round(time.monotonic() - started, 2)
        said = f"Took {seconds} s to {name}."
        log("step_finished", said, run=self.run.id, step=name, seconds=seconds)

    @contextmanager
    def _ending(self) -> Iterator[None]:
        run = self.run
        try:
            yield
            run.exit_code = 0
        except KgcompleteError as error:
            run.status = "skipped" if isinstance(error, BusyError) and not run.seconds else "failed"
            run.error, run.exit_code = str(error), error.exit_code
            raise
        except Exception as error:
            run.status, run.error, run.exit_code = "failed", type(error).__name__, 1
            raise
        except BaseException:
            run.status, run.exit_code = "interrupted", 1
            raise
        finally:
            run.finished_at = now()

    def _save(self) -> None:
        """The last success is kept however many runs have failed since."""
        every = [self.run, *self.earlier]
        kept = every[:KEPT] + [run for run in every[KEPT:] if run.status in GOOD][:1]
        archive.save(self.state.runs, "runs", {"runs": [vars(run) for run in kept]})

    @contextmanager
    def in_folder(self, metrics_file: Path | None) -> Iterator[None]:
        run = self.run
        try:
            with self._ending():
                self._save()
                yield
        finally:
            # A full disk has already failed the run, or came too late to matter.
            with suppress(StateError):
                self._save()
            if metrics_file:
                metrics.write(metrics_file, [run, *self.earlier])
            log("run_finished", f"Run {run.id}: {run.status}.", run=run.id, **{
                name: value for name, value in vars(run).items() if name != "id"
            })  # fmt: skip

    @contextmanager
    def in_graph(self, database: Database, edge_type: str) -> Iterator[None]:
        """A database that has had no write yet gets no record either."""
        is_ours = has_written(database)
        if is_ours:
            runs.record(database, self.run, edge_type)
        try:
            with self._ending():
                yield
        finally:
            with suppress(KgcompleteError):  # The state folder still has the record.
                is_reachable = self.run.exit_code != ConnectError.exit_code
                if is_ours or (is_reachable and has_written(database)):
                    runs.record(database, self.run, edge_type)
