"""Find existing statements that look wrong. Each is judged by a model that never saw it."""

import numpy as np
from scipy.special import expit, logit

from kgcomplete.config.settings import Settings
from kgcomplete.data.arrays import Floats, Ints, among
from kgcomplete.data.model_input import ModelInput
from kgcomplete.data.queries import Queries
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.statements import Statements
from kgcomplete.learn.classifier import Classifier
from kgcomplete.learn.runtime import Runtime
from kgcomplete.learn.split import Splitter, folds_of
from kgcomplete.models.base import Model, TrainingSetup
from kgcomplete.models.registry import REGISTRY
from kgcomplete.progress import chunks
from kgcomplete.suggesting.backtest import require_enough

WRONG_SHARE = 0.01
"""The share of wrong statements that `doubt` assumes."""
_MODELS = 3  # Cross-validation folds. More would cost a training each.
_ROUNDS = 3
"""Each model's unseen statements are judged in rounds, with the other rounds' as evidence."""
_FAKES = 3000  # Planted errors in each round: enough for the classifier.
_AT_ONCE = 20_000  # Statements, to bound the memory of their features.


def corrupted(facts: Statements, rows: Ints, rng: np.random.Generator) -> tuple[Ints, Statements]:
    """Swap the head or tail of some facts for one that another fact has in that role.

    Returns the rows for which that gave a triple that is not in `facts`, and their statements.
    """
    queries = Queries(facts, facts.starts[rows] + rng.integers(2, size=len(rows)))
    order = np.argsort(facts.roles, kind="stable")
    low, high = (facts.roles.searchsorted(queries.roles, side, order) for side in ("left", "right"))
    fakes = queries.filled(facts.entities[order[rng.integers(low, high)]])
    new = ~among(fakes.triple_keys(), facts.triple_keys())
    return rows[new], fakes.take(new)


def doubts(exact: Snapshot, settings: Settings, runtime: Runtime) -> Floats:
    """For each fact, the chance that it is wrong, from how well it passes for a planted error."""
    require_enough(exact)
    snapshot = ModelInput.of(exact).binned
    facts = snapshot.facts
    splitter, odds = Splitter(settings.assumed_share), np.zeros(len(facts))
    rounds = folds_of(splitter.draw_facts(snapshot, f"audit {runtime.seed}"), _MODELS * _ROUNDS)
    for turn in range(_MODELS):
        seen = snapshot.with_facts(facts.take(rounds // _ROUNDS != turn))
        if 0 < len(seen.facts) < len(facts):
            model = REGISTRY[settings.model].fit(seen, TrainingSetup(settings, splitter), runtime)
            for number in range(turn * _ROUNDS, (turn + 1) * _ROUNDS):
                model.observe(snapshot.with_facts(facts.take(rounds != number)))
                rows = np.flatnonzero(rounds == number)
                odds[rows] = _odds_wrong(model, facts, rows, runtime.rng(f"audit {number}"))
    return expit(odds[: len(exact.facts)] + logit(WRONG_SHARE))


def _odds_wrong(model: Model, facts: Statements, rows: Ints, rng: np.random.Generator) -> Floats:
    _, fakes = corrupted(facts, rng.choice(rows, min(_FAKES, 3 * len(rows))), rng)
    if not len(fakes):
        return np.zeros(len(rows))
    real, rest = np.split(rng.permutation(len(rows)), [_AT_ONCE])
    both = Statements.concat([facts.take(rows[real]), fakes])
    labels, groups = np.arange(len(both)) < len(real), model.snapshot.vocabulary.n_predicates
    examples = model.describe(both), both.relations, groups, labels
    classifier, unseen = Classifier.fit("Learning what errors look like", *examples, model.runtime)
    odds = np.empty(len(rows))
    odds[real] = unseen[labels]
    for part in chunks(len(rest), _AT_ONCE):
        others = facts.take(rows[rest[part]])
        odds[rest[part]] = classifier.log_odds(model.describe(others), others.relations)
    return np.log(len(real) / len(fakes)) - odds  # type: ignore[no-any-return]
