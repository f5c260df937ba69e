"""A text file for the Prometheus node exporter, replaced whole after each run."""

import logging
import os
from pathlib import Path

lazy from prometheus_client import CollectorRegistry, Gauge, write_to_textfile

from kgcomplete.data.runs import GOOD, RunRecord
from kgcomplete.errors import InputError
from kgcomplete.progress import log


def checked(path: str | Path | None) -> Path | None:
    if path is not None and (Path(path).is_dir() or not os.access(Path(path).parent, os.W_OK)):
        raise InputError(
            f"Cannot write metrics to {path}. Name a file in a folder that you can write."
        )
    return None if path is None else Path(path)


def write(path: Path, records: list[RunRecord]) -> None:
    """Newest first. A run that gave way to another says nothing about the job's health."""
    last = next((run for run in records if run.status != "skipped"), None)
    good = next((run for run in records if run.status in GOOD), None)
    if last is None:
        return
    registry, succeeded = CollectorRegistry(), good.end.timestamp() if good else 0
    for name, meaning, value in (
        ("last_run_success", "1 if the last run succeeded", last.status in GOOD),
        ("last_run_exit_code", "The last run's exit code", last.exit_code),
        ("last_run_timestamp_seconds", "When it ended", last.end.timestamp()),
        ("last_run_duration_seconds", "How long it took", (last.end - last.start).total_seconds()),
        ("last_run_written", "The suggestions that it wrote", last.written),
        ("last_run_retired", "The suggestions that it retired", last.retired),
        ("last_run_skipped", "The suggestions that it skipped", last.skipped),
        ("last_success_timestamp_seconds", "When a run last succeeded", succeeded),
        ("statements", "The statements that the last run read", last.statements),
        ("backtest_mrr", "The MRR of the model in use", good.mrr if good else None),
    ):  # fmt: skip
        if value is not None:
            Gauge(f"kgcomplete_{name}", f"{meaning}.", registry=registry).set(value)
    name, meaning = "kgcomplete_step_duration_seconds", "The last run's steps."
    steps = Gauge(name, meaning, ["step"], registry=registry)
    for step, seconds in last.seconds.items():
        steps.labels(step).set(seconds)
    try:
        write_to_textfile(str(path), registry)
        path.chmod(0o644)  # The exporter runs as another user, and these are only counts.
    except OSError as error:
        log("metrics_failed", f"Cannot write {path}: {error.strerror}.", logging.WARNING)
