"""The test suite's fault trials, 100 of them or as many as given. Prints how many passed.

Two halves run at once, each on a Neo4j of its own.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

count = int(sys.argv[1]) if sys.argv[1:] else 100
trials = Path(__file__).parent.parent / "tests/jobs/test_faults.py"
with TemporaryDirectory() as folder:
    halves = {
        f"{folder}/{name}.xml": " ".join(map(str, numbers))
        for name, numbers in (("first", range(count // 2)), ("second", range(count // 2, count)))
    }
    command = [sys.executable, "-m", "pytest", trials, "-n0", "-q", "--tb=short", "--junit-xml"]
    runs = [
        subprocess.Popen([*command, report], env=os.environ | {"KGCOMPLETE_TEST_FAULTS": numbers})
        for report, numbers in halves.items()
    ]
    codes = [run.wait() for run in runs]
    cases = [case for report in halves for case in ElementTree.parse(report).iter("testcase")]
print(f"{sum(not len(case) for case in cases)} of {count} trials passed.")
sys.exit(max(codes))
