"""NeuInfer's tasks on one training, with valid left out as in the paper. Usage: DIR [TASK...]

Each figure is what `kgcomplete evaluate DIR --model neuinfer --no-join-valid --task TASK` gives.
"""

import json
import sys
import time
from pathlib import Path

from kgcomplete.config.settings import TASKS, Settings
from kgcomplete.evaluation import tasks
from kgcomplete.evaluation.dataset import Dataset
from kgcomplete.learn.runtime import Runtime

data, started = Dataset.read(Path(sys.argv[1])), time.perf_counter()
model = tasks.fitted(data, Settings(model="neuinfer"), Runtime(), join_valid=False)
print(f"Trained in {time.perf_counter() - started:.0f} s", flush=True)
for task in sys.argv[2:] or TASKS[:4]:
    started = time.perf_counter()
    report = tasks.ranked(model, data, tasks.tested_in(data, task), tasks.blank_of(task))
    figures = json.dumps({name: round(value, 3) for name, value in report.items()})
    print(f"{task}, in {time.perf_counter() - started:.0f} s: {figures}", flush=True)
