"""GPUs, busy machines and containers. Needs no database."""

import os
import stat
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import torch
import yaml

import kgcomplete
from kgcomplete.data.example import supply_chain
from kgcomplete.data.runs import RunRecord, now
from kgcomplete.errors import InputError, LimitError
from kgcomplete.graph.local.server import LocalServer
from kgcomplete.learn.runtime import choose_device
from kgcomplete.operations import metrics
from kgcomplete.pipeline import steps

COMPOSE = yaml.safe_load((Path(__file__).parents[2] / "docker-compose.yml").read_text())["services"]


def test_a_gpu_that_cannot_run_a_kernel_is_passed_over(monkeypatch, caplog):
    def refuse(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nfor debugging")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", refuse)
    assert choose_device("auto").type == "cpu"
    assert "no kernel image" in caplog.text
    with pytest.raises(InputError, match="cannot use the GPU"):
        choose_device("cuda")


def test_a_full_gpu_is_a_clear_error(monkeypatch, tmp_path):
    def fill(*_, **__):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")

    monkeypatch.setattr(steps, "restore", fill)
    supply_chain(300).save(tmp_path / "snapshot.npz")
    with pytest.raises(LimitError, match="--device cpu"):
        kgcomplete.suggest(state=tmp_path)


def test_a_server_that_shows_no_command_line_yet_is_waited_for(monkeypatch, tmp_path):
    server = LocalServer(tmp_path)
    (tmp_path / "server.json").write_text(f'{{"pid": {os.getpid()}}}')
    shown = iter([[], [], ["java", f"--home-dir={server.home}"]])
    monkeypatch.setattr(psutil.Process, "cmdline", lambda _: next(shown))
    assert server.process().pid == os.getpid()


@pytest.mark.parametrize("password, code", [("long enough", 0), ("with/a/slash", 1), ("tiny", 1)])
def test_compose_refuses_a_password_that_the_image_would_log(password, code):
    command = [part.replace("$$", "$") for part in COMPOSE["check-password"]["entrypoint"]]
    done = subprocess.run(command, env=os.environ | {"PASSWORD": password}, capture_output=True)
    assert (done.returncode, password.encode() in done.stderr) == (code, False)
    assert "check-password" in COMPOSE["neo4j"]["depends_on"]


def test_another_user_can_read_the_metrics(tmp_path):
    assert not COMPOSE["kgcomplete"]["environment"]["KGCOMPLETE_METRICS_FILE"].startswith("/state")
    usual = os.umask(0o077)
    try:
        metrics.write(tmp_path / "m.prom", [RunRecord("r", "complete", now(), now())])
    finally:
        os.umask(usual)
    assert (tmp_path / "m.prom").stat().st_mode & stat.S_IROTH


def test_sigterm_in_a_callback_from_c_still_stops_the_run():
    program = """if True:
        import ctypes, signal, time
        from kgcomplete.cli import process
        with process.running():
            try:
                ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGTERM))()
                time.sleep(0)
                print("went on")
            finally:
                print("cleaned up")"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (143, "cleaned up\n", "")
