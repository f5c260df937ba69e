"""The main job. Each step is skipped if what the state folder has from it still holds."""

import logging
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from kgcomplete import launch
from kgcomplete.config.settings import Settings
from kgcomplete.curation import restore, runs, track_record
from kgcomplete.curation.backup import Backup
from kgcomplete.curation.decide import FAILURES, Decider, Outcome
from kgcomplete.curation.stored import Stored
from kgcomplete.curation.write import Written, check_type, has_written
from kgcomplete.data import archive, terms
from kgcomplete.data.plural import counted
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.trees import to_tree
from kgcomplete.errors import OutdatedModelError, UnreadableError
from kgcomplete.graph.database import Database, Driver, Login, opened
from kgcomplete.io.state import State
from kgcomplete.operations.journal import Journal
from kgcomplete.operations.timetable import Timetable
from kgcomplete.pipeline import model_file, steps, workers
from kgcomplete.pipeline.gate import mean_mrr
from kgcomplete.pipeline.sizing import within_gpu_memory
from kgcomplete.progress import Progress, log
from kgcomplete.suggesting.queue import Queue
lazy from kgcomplete.learn.runtime import Runtime
lazy from kgcomplete.suggesting import account
lazy from kgcomplete.suggesting.trained import Trained
lazy from kgcomplete.suggesting.update import Outgrown, update

_PLANNED_SHARE = 0.85  # Of a time budget, since stages end a little late.
_WRITE_SECONDS, _SECONDS_PER_SUGGESTION = 2.0, 1e-3  # Kept back from the budget for the write.
_UPDATE_SHARE = 0.4  # Of the budget, which leaves time to train anew if an update will not do.


@dataclass
class Sync:
    """Set the first fields, call `run`, and read the others."""

    state: State
    settings: Settings
    progress: Progress
    dry_run: bool = False
    approve: steps.Approval | None = None
    retrain: bool = False
    accept_change: bool = False
    metrics_file: Path | None = None
    timetable: Timetable | None = None

    queue: Queue = field(default_factory=lambda: Queue([], [], "", "", ""))
    written: Written | None = None
    decided: list[Outcome] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def run(self, source: Driver | Login, name: str | None) -> Journal:
        self._started, settings = time.monotonic(), self.settings
        with ExitStack() as stack:
            self._enlist = stack.enter_context(workers.leading(settings))
            stack.enter_context(self.state.locked())
            self._journal = journal = Journal(self.state, self.timetable)
            if not self.dry_run:
                stack.enter_context(journal.in_folder(self.metrics_file))
            graph = stack.enter_context(opened(source, name, self.progress))
            check_type(graph, settings.suggestion_type)
            if not self.dry_run:
                lost, copies = Backup(self.state, graph).lost()
                asks, dead = bool(self.approve and not lost), [run.id for run in journal.earlier]
                stack.enter_context(steps.leased(graph, journal.run.id, asks, dead))
                stack.enter_context(journal.in_graph(graph, settings.suggestion_type))
                self._decisions(graph, lost, copies)
            self._steps(graph)
        return journal

    def _note_restored(self, note: str) -> None:
        self.notes.append(note)
        log("restored", note, run=self._journal.run.id)

    def _decisions(self, graph: Database, lost: list[Stored], copies: list[Path]) -> None:
        """Restore those that a wipe took, and carry out those that were made in Cypher."""
        backup, is_first = Backup(self.state, graph), not has_written(graph)
        if lost:
            restore.restored(graph, lost)
            said = f"Restored {counted(len(lost), 'decision')} from the state folder"
            self._note_restored(f"{said}, because the database was wiped.")
        again = restore.retried(graph)
        failed = [each for each in again if each.outcome in FAILURES]
        if made := len(again) - len(failed):
            self._note_restored(f"Made {counted(made, 'accepted suggestion')} real again.")
        if failed:
            self._note_restored(
                f"{counted(len(failed), 'restored acceptance')} cannot be carried out yet, such as "
                f"{failed[0].id}: {failed[0].detail}. Each sync tries again, until you undo it."
            )
        for file in backup.of_others() if is_first else ():
            self.notes.append(
                f"The state folder has decisions from another database. To use them here, run "
                f"`kgcomplete decisions import {file}`."
            )
        self.decided = Decider(graph).carry_out_marked()
        if copies or self.decided:
            backup.save(copies)

    def _steps(self, graph: Database) -> None:
        run, settings = self._journal.run, self.settings
        with self._journal.step("export"):
            snapshot, notes = steps.take_snapshot(
                graph, self.state, settings, check_memory=True, upkeep=not self.dry_run
            )
            self.notes += notes
            if not self.dry_run:
                Backup(self.state, graph).save()
            run.statements, run.training = len(snapshot.facts), "none"
            sizes, warn = snapshot.relation_sizes, self.notes.append if self.dry_run else None
            self._gate = steps.enter_gate(graph, settings, sizes, self.accept_change, warn)
            queue = self._last_queue(snapshot)
            # A graph that is as the queue in it found it has settled nothing since.
            is_in_place = bool(queue and runs.is_in_place(graph, queue, settings))
            if not is_in_place and (outcomes := self._settled(graph)):
                feedback = track_record.joined(snapshot.feedback, outcomes)
                snapshot = replace(snapshot, feedback=feedback)
                queue = self._last_queue(snapshot)
            snapshot.save(self.state.snapshot)

        self.queue = queue or self._new_queue(snapshot)
        del snapshot
        run.mrr = mean_mrr(self.queue.account["quality"])
        if self.dry_run:
            return
        if is_in_place:
            run.status, self.written = "unchanged", Written()
            return
        with self._journal.step("write"):
            if self.queue.run != run.id:
                self.queue = replace(self.queue.after(self.queue), run=run.id)
                self.queue.save(self.state.suggestions)
            done = steps.write(graph, self.queue, settings, self.approve, self.accept_change)
        self.written, run.status = done, "complete" if done else "skipped"
        if done:
            run.written, run.retired = done.written, done.retired
            run.skipped = sum(done.skipped.values())

    def _settled(self, graph: Database) -> track_record.Outcomes:
        outcomes = track_record.settle(graph, self.settings, save=not self.dry_run)
        if outcomes:
            gained = sum(each.accepted for each in outcomes.values())
            self.notes.append(
                f"By other means, the graph has gained {counted(gained, 'pending suggestion')} "
                f"and contradicted {len(outcomes) - gained:,}."
            )
        return outcomes

    def _made_from(self, history: archive.Tree | None) -> str:
        """A digest of all that a queue is made from: the snapshot, the settings and the model."""
        return self._inputs + archive.digest(history or {})

    def _last_queue(self, snapshot: Snapshot) -> Queue | None:
        self._inputs = terms.digest([archive.digest(to_tree(snapshot)), self.settings.digest])
        with suppress(UnreadableError):
            queue = Queue.load(self.state.suggestions)
            if not self.retrain and queue.made_from.startswith(self._inputs):
                model = {} if snapshot.is_only_nodes else archive.load(self.state.model, "model")
                if queue.made_from == self._made_from(model.get("history")):
                    return queue
        return None

    @within_gpu_memory()
    def _new_queue(self, snapshot: Snapshot) -> Queue:
        settings, journal = self.settings, self._journal
        if snapshot.is_only_nodes:
            with journal.step("suggest"):
                given = self._runtime(snapshot, shared=False), journal.run.id, self._made_from(None)
                return steps.suggest_for_nodes(snapshot, self.state, settings, *given)
        with journal.step("train"):
            snapshot = steps.with_text_model(snapshot, settings, self.progress, self.state)
            runtime = self._runtime(snapshot, shared=True)
            trained = self._updated(snapshot, runtime)
            if trained is None:
                journal.run.training = "full"
                self._enlist(snapshot)
                trained = steps.fit(snapshot, settings, runtime, then_suggest=True)
            self._gate.check_quality(account.quality(trained))
            if journal.run.training != "none":
                model_file.save(trained, self.state.model, settings)
        with journal.step("suggest"):
            made_from = self._made_from(vars(trained.history))
            return steps.suggest(trained, self.state, settings, journal.run.id, made_from)

    def _runtime(self, snapshot: Snapshot, shared: bool) -> Runtime:
        """With what is left of the time budget, if the work will fit in that and in memory."""
        settings = self.settings
        writing = _SECONDS_PER_SUGGESTION * min(settings.limit, len(snapshot.facts))
        spent = time.monotonic() - self._started + _WRITE_SECONDS + writing
        steps.require_fit(snapshot, settings, spent)
        seconds = settings.time_budget and _PLANNED_SHARE * settings.time_budget - spent
        return steps.runtime_of(settings, self.progress, seconds, shared)

    def _updated(self, snapshot: Snapshot, runtime: Runtime) -> Trained | None:
        """The last model, brought up to date. None if a new one is needed."""
        if self.retrain or launch.workers() > 1 or not self.state.model.exists():
            return None
        run = self._journal.run
        try:
            last = model_file.load(self.state.model, snapshot, runtime)
            with runtime.budget.share(_UPDATE_SHARE):
                trained = update(last, self.settings)
        except Outgrown as outgrown:
            reason, level = str(outgrown), logging.INFO
        except OutdatedModelError as outdated:
            reason, level = str(outdated), logging.WARNING
        except UnreadableError:
            reason, level = "the last model's file is damaged", logging.INFO
        else:
            run.training = "none" if trained is last else "update"
            told = trained.told(self.settings)
            if trained is last and told is not last:  # So that `suggest` and `ask` agree with it.
                model_file.save(told, self.state.model, self.settings)
            return told
        self.notes.append(f"Trained a new model, because {reason}.")
        log("retraining", f"Training a new model, because {reason}.", level, run=run.id)
        return None
