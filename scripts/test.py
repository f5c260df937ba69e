#!/usr/bin/env python3
"""Run pytest in the clone's root with the arguments given, after fetching what the tests need."""

import os
import shutil
from pathlib import Path

import bootstrap
from bootstrap import ROOT, TOOLS, VENV

UNPACKED = TOOLS / "debian"
PACKAGES = ["chromium", "fonts-dejavu-core", "libatomic1"]  # The last is for Playwright's driver.
FONTS = """<fontconfig>
  <dir prefix="relative">usr/share/fonts</dir>
  <cachedir prefix="xdg">fontconfig</cachedir>
</fontconfig>
"""


def has_browser():
    return bootstrap.succeeds(VENV / "bin/python", ROOT / "tests/reporting/conftest.py")


def use_unpacked_chromium():
    """Put it on the path, with the libraries and fonts that came with it."""
    libraries = [*UNPACKED.glob("lib/*-linux-*"), *UNPACKED.glob("usr/lib/*-linux-*")]
    for library in libraries:
        bootstrap.prepend("LD_LIBRARY_PATH", library, library / "nss", library / "pulseaudio")
    bootstrap.prepend("PATH", UNPACKED / "usr/lib/chromium")
    os.environ["FONTCONFIG_FILE"] = str(UNPACKED / "fonts.conf")


def fetch_debians_chromium():
    # Ubuntu's package of that name only installs a snap.
    if not shutil.which("apt-get") or "ubuntu" in Path("/etc/os-release").read_text():
        return False
    if not bootstrap.unpack_with_apt(PACKAGES, UNPACKED):
        return False
    (UNPACKED / "fonts.conf").write_text(FONTS)
    use_unpacked_chromium()
    return True


def fetch_playwrights_chromium():
    return bootstrap.fetches(VENV / "bin/playwright", "install", "--only-shell", "chromium")


def ensure_browser():
    if (UNPACKED / "fonts.conf").exists():  # Written last, so the rest is complete.
        use_unpacked_chromium()
    if has_browser():
        return
    bootstrap.say("Fetching Chromium, in which the report is tested.")
    for fetch in (fetch_debians_chromium, fetch_playwrights_chromium):
        if fetch() and has_browser():
            return
    bootstrap.give_up("a Chromium that runs", "Install Chrome, or a Chromium that is not a snap")


def main():
    bootstrap.ensure_environment()
    ensure_browser()
    os.chdir(ROOT)
    bootstrap.hand_over("pytest")


if __name__ == "__main__":
    bootstrap.run(main)
