"""A bare `kgcomplete sync` of a generated graph from a real Neo4j: time, memory and precision.

Usage: STATEMENTS FOLDER [--descriptions] [SYNC FLAGS].
The folder keeps the database for another run.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
from generated import serving, society

import kgcomplete

statements, home, flags = int(sys.argv[1]), Path(sys.argv[2]).resolve(), sys.argv[3:]
described, flags = "--descriptions" in flags, [x for x in flags if x != "--descriptions"]
graph = society(statements)
withheld = {
    kind: np.sort(columns[":START_ID"][~kept] * statements + columns[":END_ID"][~kept])
    for kind, (columns, kept) in graph[1].items()
}
with serving(home, graph, described) as (driver, login):
    del graph
    kgcomplete.purge(driver)
    shutil.rmtree(home / "state", ignore_errors=True)
    command = [sys.executable, "-m", "kgcomplete", "sync", "--json", "--state", home / "state"]
    started = time.perf_counter()
    with (home / "result.json").open("w") as out:
        process = psutil.Popen(
            [*command, *flags],
            env=os.environ | {"NEO4J_URI": login.uri, "NEO4J_PASSWORD": login.password},
            stdout=out,
            stderr=subprocess.PIPE,
            text=True,
        )
        for line in process.stderr:
            held = process.memory_info().rss / 1e9
            print(
                f"{time.perf_counter() - started:6.0f} s {held:4.1f} GB  {line}", end="", flush=True
            )
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    if status:
        sys.exit("The sync failed.")
    print(kgcomplete.status(driver, state=home / "state").runs["seconds"][0])

result = json.loads((home / "result.json").read_text())
facts = [row for row in result["suggestions"] if row["kind"] == "fact"]
right = [row["head"] * statements + row["tail"] in withheld[row["relation"]] for row in facts]
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
print(f"{result['statements']:,} statements: {seconds:,.0f} s, {peak:.2f} GB at the peak.")
print(f"{result['facts']} facts and {result['qualifiers']} qualifiers.")
if facts:
    confidence = np.mean([row["confidence"] for row in facts])
    print(f"Of the facts, {np.mean(right):.3f} were withheld, at a confidence of {confidence:.3f}.")
print({row["name"]: round(row["mrr"], 2) for row in result["quality"] if row["mrr"] is not None})
