"""Replace 1% of a data set's facts with wrong ones of the same type, and see what `audit` finds.

Usage: python benchmarks/audit.py DIR
"""

import sys
import time
from pathlib import Path

import numpy as np

from kgcomplete.config.settings import DEFAULTS
from kgcomplete.data.statements import Statements
from kgcomplete.evaluation.dataset import Dataset
from kgcomplete.learn.runtime import Runtime
from kgcomplete.suggesting.audit import corrupted, doubts

clean = Dataset.read(Path(sys.argv[1])).snapshot("train", "valid", "test")
rng, size = np.random.default_rng(1), len(clean.facts)
drawn, fakes = corrupted(clean.facts, rng.permutation(size)[: size // 20], rng)
replaced, planted = drawn[: size // 100], fakes.take(np.arange(size // 100))
facts = Statements.concat([planted, clean.facts.take(np.setdiff1d(np.arange(size), replaced))])

started = time.perf_counter()
order = np.argsort(-doubts(clean.with_facts(facts), DEFAULTS, Runtime()), kind="stable")
for depth in (100, 1000):
    print(f"planted among the top {depth}: {np.mean(order[:depth] < len(planted)):.3f}")
print(f"chance: {len(planted) / size:.3f}; {time.perf_counter() - started:.0f} s")
