import numpy as np
from scipy.special import expit, logit

from kgcomplete.data.snapshot import Judged
from kgcomplete.discovery.recalibration import Recalibration


def corrected(graph, verdicts, confidence):
    words, facts = graph.vocabulary, graph.facts
    judged = [
        Judged(
            "fact", words.predicates[r], words.terms[h], words.terms[t], confidence[row], None, yes
        )
        for row, yes in verdicts.items()
        for h, r, t in [facts.triples[row]]
    ]
    return Recalibration(judged).of(words, facts, 3 * facts.relations, confidence)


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
    assert after[29] < 0.4
    assert np.allclose(after[30:], 0.8)
