import os
import shutil
import subprocess
import sys
from pathlib import Path

import kgcomplete

HELPER = """
from kgcomplete.learn.compiled import helper

@helper
def number():
    return {}
"""
KERNEL = """
from kgcomplete.learn.compiled import kernel
from kgcomplete.one import number

@kernel
def call():
    return number()

print(call())
"""


def test_a_cached_kernel_follows_a_helper_in_another_file(tmp_path):
    package = tmp_path / "kgcomplete"
    shutil.copytree(
        Path(kgcomplete.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__")
    )
    (package / "other.py").write_text(KERNEL)
    for number in (1, 22):
        (package / "one.py").write_text(HELPER.format(number))
        command = [sys.executable, "-m", "kgcomplete.other"]
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        printed = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
        assert printed == f"{number}\n"
