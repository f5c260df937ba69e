"""Discovery on the generated graph, where the truth is fully known.

Usage: python benchmarks/calibration.py [STATEMENTS]
"""

import sys

from kgcomplete.config.settings import MISSING_SHARE, Settings
from kgcomplete.data.example import supply_chain
from kgcomplete.evaluation.discover import discover
from kgcomplete.learn.runtime import Runtime
from kgcomplete.learn.split import Splitter
from kgcomplete.suggesting.holdout import Holdout

world = supply_chain(int(sys.argv[1]) if len(sys.argv) > 1 else 50_000, seed=7)
print("missing  kind        right at 1,000  calibration error  offered")
for missing in (0.05, 0.1, 0.3, 0):
    share = missing or MISSING_SHARE
    withheld = Holdout.drawn(world, missing, Splitter(share), "benchmark")
    report = discover(withheld, Settings(missing_share=share), Runtime())
    for kind in ("facts", "qualifiers"):
        row = "{right_at_1000:14.3f}  {calibration_error:17.3f}  {offered:7}".format(**report[kind])
        print(f"{missing:7.0%}  {kind:10}  {row}", flush=True)
