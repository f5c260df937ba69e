#!/usr/bin/env python3
"""Run pytest in the clone's root with the arguments given, after fetching what the tests need."""

import os
import shutil
from pathlib import Path

import bootstrap
from bootstrap import ROOT, TOOLS, VENV

UNPACKED = TOOLS / "debian"
LAUNCHER = """#!/bin/sh
# Runs Debian's Chromium where it was unpacked, with the libraries and fonts that came with it.
unpacked=$(dirname "$0")/../debian
for folder in "$unpacked"/lib/*-linux-* "$unpacked"/usr/lib/*-linux-*; do
  LD_LIBRARY_PATH=$folder:$folder/nss:$folder/pulseaudio${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
done
export LD_LIBRARY_PATH FONTCONFIG_FILE="$unpacked/fonts.conf"
exec "$unpacked/usr/lib/chromium/chromium" "$@"
"""
FONTS = """<fontconfig>
  <dir prefix="relative">usr/share/fonts</dir>
  <cachedir prefix="xdg">fontconfig</cachedir>
</fontconfig>
"""


def has_browser():
    return bootstrap.succeeds(VENV / "bin/python", ROOT / "tests/reporting/conftest.py")


def fetch_debians_chromium():
    # Ubuntu's package of that name only installs a snap.
    if not shutil.which("apt-get") or "ubuntu" in Path("/etc/os-release").read_text():
        return False
    if not bootstrap.unpack_with_apt(["chromium", "fonts-dejavu-core"], UNPACKED):
        return False
    (UNPACKED / "fonts.conf").write_text(FONTS)
    launcher = TOOLS / "bin/chromium"
    launcher.parent.mkdir(exist_ok=True)
    launcher.write_text(LAUNCHER)
    launcher.chmod(0o755)
    return True


def fetch_playwrights_chromium():
    return bootstrap.fetches(VENV / "bin/playwright", "install", "--only-shell", "chromium")


def ensure_browser():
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
