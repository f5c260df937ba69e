"""Fetch what the demo and the tests need and the machine lacks. Run by itself, it fetches uv.

Nothing needs root: tools go into the clone's `.tools`, and packages into its `.venv`. This runs on
the system's Python before anything is installed, so it keeps to the standard library of 3.6.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLS = ROOT / ".tools"
VENV = ROOT / ".venv"
LOG = TOOLS / "fetch.log"
PYTHON = "3.15"  # The oldest that pyproject.toml allows.
OLDEST_UV = (0, 8)  # The first with `python install --no-bin`.


def run(main):
    """Call a script's `main` with the tools on the path, and let no failure end in a traceback."""
    prepend("PATH", TOOLS / "bin")
    os.environ["UV_PROJECT_ENVIRONMENT"] = str(VENV)
    os.environ.pop("VIRTUAL_ENV", None)
    try:
        main()
    except OSError as error:
        sys.exit(f"Could not set up kgcomplete: {error}")
    except KeyboardInterrupt:
        sys.exit("Interrupted. Run it again to go on.")


def prepend(variable, *folders):
    entries = [*map(str, folders), os.environ.get(variable)]
    os.environ[variable] = os.pathsep.join(filter(None, entries))


def say(line):
    sys.stderr.write(f"{line}\n")
    sys.stderr.flush()


def give_up(what, advice):
    sys.exit(f"Could not fetch {what} (see {LOG}). {advice}, then run this again.")


def succeeds(*command, log=subprocess.DEVNULL, **options):
    """Whether a command exists and exits with 0. It prints nothing, and can ask nothing."""
    streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
    try:
        return subprocess.call(list(map(str, command)), cwd=ROOT, **streams, **options) == 0
    except OSError:
        return False


def fetches(*command, **options):
    """The same, with its output kept in the log."""
    TOOLS.mkdir(exist_ok=True)
    (TOOLS / ".gitignore").write_text("*\n")
    with LOG.open("a") as log:
        log.write(f"$ {' '.join(map(str, command))}\n")
        log.flush()
        return succeeds(*command, log=log, **options)


def unpack_with_apt(packages, folder):
    """Unpack Debian packages into a folder, with those of their dependencies that the system lacks.

    apt keeps its lists and downloads in a scratch folder, so it needs no root.
    """
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("lists", "archives"):
            Path(scratch, name, "partial").mkdir(parents=True)
        apt = ["apt-get", "-q", "-oDebug::NoLocking=1", f"-oDir::Cache={scratch}"]
        apt.append(f"-oDir::State::Lists={scratch}/lists")
        fetches(*apt, "update")  # It fails if any source is broken, even one that is not needed.
        download = ["--yes", "--download-only", "--reinstall", "--no-install-recommends"]
        return fetches(*apt, "install", *download, *packages) and all(
            fetches("dpkg-deb", "--extract", archive, folder)
            for archive in Path(scratch, "archives").glob("*.deb")
        )


def has_uv():
    try:
        answer = subprocess.check_output(["uv", "--version"], stderr=subprocess.DEVNULL)
    except (OSError, subprocess.CalledProcessError):
        return False
    return tuple(map(int, re.findall(rb"\d+", answer)[:2])) >= OLDEST_UV


def pip_commands(scratch):
    """Ways to run pip, the cheapest first. Debian's Python may have neither pip nor venv."""
    yield [sys.executable, "-m", "pip"]
    if fetches(sys.executable, "-m", "venv", scratch / "venv"):
        yield [scratch / "venv/bin/python", "-m", "pip"]
    for package in ("python3-pip-whl", "python-pip-whl"):  # Its name since 2022, and before.
        if unpack_with_apt([package], scratch):
            for wheel in scratch.glob("usr/share/python-wheels/pip-*.whl"):
                yield [sys.executable, wheel / "pip"]


def ensure_uv():
    if has_uv():
        return
    say(f"Fetching uv, the package installer, into {TOOLS}.")
    # With --target, pip leaves the system's packages alone, so PEP 668 allows it.
    install = ["install", "uv", "--upgrade", "--only-binary=:all:", "--target", TOOLS]
    install.append("--ignore-requires-python")  # Only uv's program is used, which needs no Python.
    environment = dict(os.environ, PIP_USER="0")  # `user = true` in pip.conf rules out --target.
    with tempfile.TemporaryDirectory() as scratch:
        for pip in pip_commands(Path(scratch)):
            if fetches(*pip, *install, env=environment) and has_uv():
                return
    give_up("uv", "Install uv (https://docs.astral.sh/uv/)")


def ensure_python():
    if succeeds("uv", "python", "find"):
        return
    say(f"Fetching Python {PYTHON}, since this machine's is older.")
    if not fetches("uv", "python", "install", "--no-bin", PYTHON):
        give_up(f"Python {PYTHON}", f"Install Python {PYTHON} or later")


def ensure_environment(*options):
    """Make `.venv` hold what uv.lock lists. `options` go to `uv sync`."""
    ensure_uv()
    ensure_python()
    # --inexact, or the demo would remove what only the tests need.
    sync = ["uv", "sync", "--frozen", "--inexact", *options]
    if succeeds(*sync, "--check"):
        return
    say(f"Fetching Python packages into {VENV}. The first time, that is about 6 GB.")
    # This takes minutes, so a terminal gets uv's progress bars.
    if subprocess.call(sync if sys.stderr.isatty() else [*sync, "--quiet"], cwd=ROOT):
        sys.exit("Could not fetch the Python packages. Check the network and the free disk space.")


def hand_over(program, *arguments):
    """Become a program from `.venv`, with this script's arguments last."""
    prepend("PATH", VENV / "bin")
    path = str(VENV / "bin" / program)
    os.execv(path, [path, *arguments, *sys.argv[1:]])


if __name__ == "__main__":
    run(ensure_uv)
