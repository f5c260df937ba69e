import json
import signal
import subprocess
import threading
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from prometheus_client.parser import text_string_to_metric_families

import kgcomplete
from kgcomplete.data.runs import RunRecord
from kgcomplete.errors import GraphError, InputError
from kgcomplete.operations import health
from kgcomplete.operations.scheduler import repeat
from kgcomplete.operations.timetable import Timetable


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.mark.parametrize(
    "cron, moment, due",
    [
        ("0 3 * * 0", "2027-01-01T00:00", "2027-01-03T02:00"),  # 0 is Sunday.
        ("@daily", "2027-07-01T12:00", "2027-07-01T22:00"),
        ("30 2 * * *", "2027-03-27T12:00", "2027-03-28T01:00"),  # The hour that spring skips.
        ("30 2 * * *", "2027-10-31T00:30", "2027-11-01T01:30"),  # The one that autumn repeats.
    ],
)
def test_times_are_those_of_a_crontab_in_the_zone(cron, moment, due):
    assert Timetable.checked(cron, "Europe/Oslo").after(at(moment)) == at(due)


@given(st.integers(0, 4 * 3600), st.sampled_from(["*/20 * * * *", "30 2 * * *", "0 * * * *"]))
def test_the_next_time_is_ahead_even_while_clocks_go_back(seconds, cron):
    moment = at("2027-10-30T23:00") + timedelta(seconds=seconds)
    assert moment < Timetable(cron, "Europe/Oslo").after(moment) <= moment + timedelta(hours=25)


@pytest.mark.parametrize(
    "cron, zone, words",
    [
        ("every day", "UTC", "not a cron"),
        ("0 0 30 2 *", "UTC", "cron"),
        ("@daily", "Oslo/", "zone"),
    ],
)
def test_a_bad_timetable_is_refused(cron, zone, words):
    with pytest.raises(InputError, match=words):
        Timetable.checked(cron, zone)


def test_failed_and_slow_runs_neither_end_it_nor_pile_up():
    spans, stop = [], threading.Event()

    def job():
        started = time.monotonic()
        time.sleep(2.2 * (len(spans) == 2))
        spans.append((started, time.monotonic()))
        if len(spans) <= 2:
            raise (GraphError, ZeroDivisionError)[len(spans) - 1]
        if len(spans) == 4:
            stop.set()

    assert repeat(job, Timetable("* * * * * *", "UTC"), True, stop) == 4
    assert spans[3][0] - spans[2][1] > 0.1


def run(status, hour, **rest):
    time = f"2027-01-01T{hour:02}:00:00+00:00"
    return RunRecord(f"{status} at {hour}", status, time, time, **rest)


NIGHTLY = {"cron": "0 3,9 * * *", "timezone": "UTC"}


@pytest.mark.parametrize(
    "runs, hours, words",
    [
        ([], None, None),
        ([], 5, "overdue"),
        ([run("complete", 3)], None, None),
        ([run("unchanged", 3)], 5, "overdue"),
        ([run("complete", 3, **NIGHTLY)], None, "overdue"),
        ([run("complete", 9, **NIGHTLY)], 5, None),
        ([run("complete", 5), run("complete", 3, **NIGHTLY)], None, "overdue"),
        ([run("complete", 10), run("complete", 3, **NIGHTLY)], None, None),
        ([run("running", 9, **NIGHTLY), run("complete", 3, **NIGHTLY)], None, None),
        ([run("running", 8), run("complete", 3)], None, "interrupted"),
        ([run("skipped", 9), run("failed", 3, error="No disk.")], None, "No disk."),
    ],
)
def test_health(runs, hours, words):
    found = health.merged(runs, [], alive=["running at 9"])
    problem = health.problem(found, at("2027-01-01T12:00"), hours and timedelta(hours=hours))
    assert words in problem if words else problem is None


def metrics():
    families = text_string_to_metric_families(Path("k.prom").read_text())
    return {sample.name: sample.value for family in families for sample in family.samples}


def test_the_command_outlives_a_killed_run_and_stops_on_sigterm(
    sync, connected, quick_flags, cypher
):
    flags = ["--cron", "* * * * * *", "--metrics-file", "k.prom", "--log-format", "json"]
    command = ["kgcomplete", "schedule", *flags, *quick_flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as scheduler:
        events = map(json.loads, scheduler.stderr)

        def wait_for(**wanted):
            return next(event for event in events if wanted.items() <= event.items())

        try:
            wait_for(event="step_started")
            for child in psutil.Process(scheduler.pid).children():
                if "spawn_main" in " ".join(child.cmdline()):
                    child.kill()
            assert "signal 9" in wait_for(level="error")["message"]
            wait_for(event="run_finished", status="unchanged")
            assert metrics()["kgcomplete_last_run_success"] == 1
            cypher("MATCH ()-[r:STOCKS]->() WITH r LIMIT 1 DELETE r")
            wait_for(event="step_started", step="train")
        finally:
            scheduler.send_signal(signal.SIGTERM)
        wait_for(event="stopped")
    assert scheduler.returncode == 0
    assert cypher("MATCH (l:KgcLease) RETURN l") == []
    status = connected("status", "--json", code=14)
    assert status["runs"][0]["status"] == status["runs"][-2]["status"] == "interrupted"
    assert status["queue"]["facts"] == 40


def test_a_failure_to_connect_shows_in_status_and_metrics(sync, connected, driver, quick):
    flags = "--metrics-file", "k.prom", "--log-format", "json"
    failed = connected("sync", "-d", "absent", *flags, code=3)
    assert json.loads(failed.stderr.splitlines()[-1])["exit_code"] == 3
    assert (
        metrics()["kgcomplete_last_run_success"],
        metrics()["kgcomplete_last_run_exit_code"],
    ) == (0, 3)
    assert metrics()["kgcomplete_last_success_timestamp_seconds"] > 0
    done = connected("status", code=14, PYTHONPROFILEIMPORTTIME="1")
    assert "no database named" in done.stdout
    assert "torch" not in done.stderr

    stop = threading.Event()

    def progress(task, done, total):
        if "relationships" in task and done == total:
            stop.set()

    assert kgcomplete.schedule(driver, "@daily", quick, now=True, stop=stop, progress=progress) == 1
    assert "next run is due" in connected("status", "--max-age", "1h").stdout
