"""The test suite's fault trials, 100 of them or as many as given. Prints how many passed."""

import os
import sys
from pathlib import Path

import pytest

os.environ["KGCOMPLETE_TEST_FAULTS"] = sys.argv[1] if sys.argv[1:] else "100"
trials = Path(__file__).parent.parent / "tests/jobs/test_faults.py"
sys.exit(pytest.main([str(trials), "-n0", "-q", "--tb=short"]))
