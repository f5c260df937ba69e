"""How far 200 verdicts mend confidence when the missing share is wrong by a factor of three.

The generated graph's truth is the reviewer. Usage: [STATEMENTS]
"""

import random
import sys
from dataclasses import replace

import numpy as np

from kgcomplete.api.demo import withheld_ids
from kgcomplete.config.settings import Settings
from kgcomplete.data.example import supply_chain
from kgcomplete.evaluation.discover import calibration_error
from kgcomplete.learn.runtime import Runtime
from kgcomplete.learn.split import Splitter
from kgcomplete.suggesting import backtest
from kgcomplete.suggesting.compose import suggest
from kgcomplete.suggesting.holdout import Holdout

MISSING, VERDICTS, REVIEWERS = 0.1, 200, 5
world = supply_chain(int(sys.argv[1]) if sys.argv[1:] else 20_000, seed=7)
withheld = Holdout.drawn(world, MISSING, Splitter(MISSING), "benchmark")
truth = set(withheld_ids(withheld))


def error(suggestions):
    right = np.array([each.id in truth for each in suggestions])
    return calibration_error(np.array([each.confidence for each in suggestions]), right)


print("missing share  error before  after, for each of several samples of verdicts")
for assumed in (MISSING / 3, MISSING * 3):
    settings = Settings(missing_share=assumed, min_confidence=0)
    trained = backtest.train(withheld.visible, settings, Runtime())
    queue, after = suggest(trained, settings, "first").suggestions, []
    for seed in range(REVIEWERS):
        reviewed = random.Random(seed).sample(queue, VERDICTS)
        feedback = [s.feedback(s.first_confidence, s.id in truth) for s in reviewed]
        exact = replace(withheld.visible, feedback=feedback)
        later = replace(trained, model_input=replace(trained.model_input, exact=exact))
        done = {each.id for each in reviewed}
        after.append(
            error([s for s in suggest(later, settings, "").suggestions if s.id not in done])
        )
    print(f"{assumed:13.3f}  {error(queue):12.3f} ", *(f"{each:.3f}" for each in after), flush=True)
