from collections import Counter

import numpy as np
import pytest
from scipy.special import expit, logit

from kgcomplete.config.settings import DEFAULTS, Settings
from kgcomplete.data import archive
from kgcomplete.data.feedback import Feedback
from kgcomplete.learn.runtime import Runtime
from kgcomplete.schema import decided
from kgcomplete.suggesting import backtest, compose
from kgcomplete.suggesting.candidates import Candidates
from kgcomplete.suggesting.confidence.recalibration import Recalibration


def corrected(graph, verdicts, confidence):
    vocab, facts = graph.vocabulary, graph.facts
    feedback = [
        Feedback(
            "fact", vocab.predicates[r], vocab.terms[h], vocab.terms[t], confidence[row], None, yes
        )
        for row, yes in verdicts.items()
        for h, r, t in [facts.triples[row]]
    ]
    found = Candidates.of(facts, [confidence], facts.roles[facts.starts])
    return Recalibration(feedback).of(vocab, found, confidence)


def test_verdicts_correct_each_relation(snapshot_of):
    graph, rng = (
        snapshot_of(*(f"a{n} r{n % 2} b{n}" for n in range(2000))),
        np.random.default_rng(0),
    )
    claimed = rng.uniform(0.2, 0.9, 2000)
    true = expit(logit(claimed) + np.where(graph.facts.relations, 1.2, -1.2))
    verdicts = {row: bool(rng.random() < true[row]) for row in rng.choice(2000, 300, replace=False)}
    assert (
        np.abs(corrected(graph, verdicts, claimed) - true).mean()
        < 0.07
        < 0.2
        < np.abs(claimed - true).mean()
    )


def test_rejections_alone_count_only_against_the_same_end(snapshot_of):
    graph = snapshot_of(*(f"a{n:02} r {'bad' if n < 30 else 'good'}" for n in range(60)))
    after = corrected(graph, dict.fromkeys(range(25), False), np.full(60, 0.8))
    assert after[29] < 0.3
    assert np.allclose(after[30:], 0.8)


def test_verdicts_move_no_other_relation(snapshot_of):
    graph = snapshot_of(*(f"a{n // 3} r{n % 3} b{n % 7}" for n in range(300)))
    first, second, third = (np.flatnonzero(graph.facts.relations == r) for r in range(3))
    claimed = np.linspace(0.5, 0.9999, 300)
    verdicts = dict.fromkeys(first[:25], False) | {first[25]: True, second[0]: True}
    after = corrected(graph, verdicts, claimed)
    assert np.array_equal(after[third], claimed[third])
    assert after[first].mean() < 0.3
    assert np.all(after[second] > claimed[second] - 1e-3)


def test_decisions_do_not_sway_training(withheld, trained):
    def confidences(model):
        queue = compose.suggest(model, Settings(limit=100_000, min_confidence=0.05), "")
        return {each.id: each for each in queue.suggestions}

    before = confidences(trained)
    relation = Counter(s.relation for s in before.values() if s.kind == "fact").most_common(1)[0][0]
    rejected = [s for s in before.values() if (s.kind, s.relation) == ("fact", relation)]
    ruled = decided.with_decisions(withheld.visible, rejected)
    again = backtest.train(ruled, DEFAULTS, Runtime())
    assert archive.digest(again.to_tree()["fits"]) == archive.digest(trained.to_tree()["fits"])
    after = confidences(again)
    assert not after.keys() & {each.id for each in rejected}
    others = [
        id for id, each in before.items() if each.relation != relation and each.confidence > 0.3
    ]
    assert len(others) > 100
    assert [after[id].confidence for id in others] == pytest.approx(
        [before[id].confidence for id in others], abs=1e-3
    )
