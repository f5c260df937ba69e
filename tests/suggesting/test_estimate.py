"""The missing share is estimated, and a confidence that rests on it is true."""

import random
from functools import partial
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgcomplete.config.settings import Settings
from kgcomplete.data.terms import plain
from kgcomplete.learn.runtime import Runtime
from kgcomplete.suggesting import backtest
from kgcomplete.suggesting.compose import suggest
from kgcomplete.suggesting.confidence import evidence, shares
from kgcomplete.suggesting.confidence.curve import Curve
from kgcomplete.suggesting.confidence.estimate import Estimate
from kgcomplete.suggesting.confidence.strata import INVERSES, WHOLE, stratum_of

NEARLY_EXACT = 0.2  # The prior for a graph with ten relations.
QUICK = settings(max_examples=25, derandomize=True, deadline=None)


def hit_list(share, chances, length=600, seed=0):
    """A backtest's list, in stretches whose candidates are true with these chances."""
    ceiling = 1 / (1 + share / (1 - share) / 0.1)
    true = np.repeat(chances, length)
    hits = np.random.default_rng(seed).random(len(true)) < true * ceiling
    return evidence.from_hits(hits, 0.1, NEARLY_EXACT).log_likelihood


def means(*rows):
    return shares.posteriors(list(map(shares.Witness, rows))) @ shares.SHARES


@pytest.mark.parametrize("share", [0.03, 0.1, 0.3])
def test_relations_that_stop_at_one_level_show_the_share(share):
    sure = [hit_list(share, [1, 0.3, 0.01], seed=seed) for seed in range(9)]
    found = means(*sure, hit_list(share, [0.3, 0.05]))
    # With nothing to count, a pattern might always have exceptions, so the estimate errs low.
    assert ((found > share / 2) & (found < 1.1 * share)).all()


def test_exceptions_to_many_patterns_do_not_outvote_the_complete_relations():
    noisy = [hit_list(0, [0.5, 0.1], seed=seed) for seed in range(60)]
    exact = [hit_list(0, [1, 0.1], seed=seed) for seed in range(8)]
    assert means(*noisy, *exact).max() < 0.02


def test_one_complete_relation_empties_no_other():
    lacking = [hit_list(0.1, [1, 0.3, 0.01], seed=seed) for seed in range(9)]
    complete, *others = means(hit_list(0, [1, 0.1]), *lacking)
    assert complete < 0.005
    assert min(others) > 0.1 / 2


@QUICK
@given(st.lists(st.integers(0, 100_000), min_size=2, max_size=6), st.booleans())
def test_any_counts_give_chances(sizes, is_uniform):
    likelihood, lost = evidence.from_counts(np.array(sizes), is_uniform)
    assert np.isfinite(likelihood).all()
    assert ((lost >= 0) & (lost <= 1 + 1e-9)).all()


@QUICK
@given(st.lists(st.lists(st.booleans(), max_size=200), min_size=1, max_size=5))
def test_any_lists_give_a_posterior(lists):
    found = means(
        *(
            evidence.from_hits(np.array(hits, bool), 0.1, NEARLY_EXACT).log_likelihood
            for hits in lists
        )
    )
    assert ((found >= shares.SHARES[0] - 1e-9) & (found <= shares.SHARES[-1])).all()


def exact_patterns(teams=150):
    """Each fact, with groups of others that would each determine it."""
    facts = {}
    for team in range(teams):
        people, firm = [f"p{team}.{n}" for n in range(5)], f"firm{team // 3}"
        city, tools = f"city{team // 9}", [f"tool{(team * 7 + n * 31) % 200}" for n in range(3)]
        facts[f"{firm} based_in {city}"] = []
        facts |= {f"team{team} licenses {tool}": [] for tool in tools}
        facts[f"team{team} part_of {firm}"] = []
        for person in people:
            member, job = f"{person} member_of team{team}", f"{person} works_at {firm}"
            facts[member] = []
            facts[job] = [member, f"team{team} part_of {firm}"]
            facts[f"{person} lives_in {city}"] = [job, f"{firm} based_in {city}"]
            for tool in tools:
                facts[f"{person} uses {tool}"] = [member, f"team{team} licenses {tool}"]
        for one, other in permutations(people[:3], 2):
            premises = [f"{each} member_of team{team}" for each in (one, other)]
            facts[f"{one} knows {other}"] = [*premises, f"{other} knows {one}"]
    return facts


def test_what_exact_patterns_determine_is_suggested_with_confidence(snapshot_of):
    facts, coin = exact_patterns(), random.Random(1)
    kept = {fact for fact in facts if coin.random() >= 0.1}
    determined = [f for f, needs in facts.items() if f not in kept and needs and kept >= {*needs}]
    trained = backtest.train(snapshot_of(*sorted(kept)), Settings(), Runtime())
    queue = suggest(trained, Settings(), "run").suggestions
    found = {f"{plain(s.head)} {s.relation} {plain(s.tail)}": s for s in queue}
    sure = [fact in found and found[fact].confidence >= 0.9 for fact in determined]
    assert len(sure) > 300
    assert np.mean(sure) >= 0.9
    assert np.mean([fact in facts for fact in found]) > 0.97
    assert {s.basis for s in queue if s.relation == "lives_in"} == {"gap"}
    assert "estimated" in {s.basis for s in queue if s.relation == "uses"}


def test_the_curve_finds_what_each_stratum_proved():
    """One stratum is truer than it claims, and another stops at a plateau."""
    rng = np.random.default_rng(0)
    claims, strata = rng.uniform(0.05, 1, 30_000), rng.integers(3, size=30_000)
    true = np.choose(strata, [0.9 * claims, np.minimum(1.2 * claims, 0.97), claims.clip(0, 0.5)])
    hits = rng.random(len(true)) < true / 2
    found = Curve(claims / 2, hits, np.full(len(hits), 0.5), strata).of(claims[:, None], strata)
    errors = [np.abs(each - true).mean() for each in (found.ravel(), claims)]
    assert errors[0] < 0.03 < 0.07 < errors[1]


@pytest.fixture(scope="module")
def one_way_roads(snapshot_of):
    """Roads that are lost in both directions at once. The backtest shows that few run one way."""
    rows = [f"town{n} road town{n + 1}" for n in range(3000)]
    rows += [f"town{n + 1} road town{n}" for n in range(3000) if n % 20]
    snapshot, strata = snapshot_of(*rows), stratum_of(0, np.array([WHOLE, INVERSES]))
    hits = np.random.default_rng(0).random(1200) < np.repeat([0.47, 0.98], 600)
    lists = [(np.repeat(strata, 600), hits)]
    return partial(Estimate, snapshot, []), lists, strata


def test_a_stated_share_does_not_make_one_way_facts_incomplete(one_way_roads):
    estimate, lists, strata = one_way_roads
    whole, inverses = estimate(lists, {"": 0.1}).rhos(strata)
    assert whole == pytest.approx(0.1 / 0.9 / 0.1)
    assert inverses.max() < 0.15


def test_complete_inverses_say_nothing_of_whole_facts(one_way_roads):
    estimate, lists, _ = one_way_roads
    least, most = estimate(lists).plausible(0)
    assert least < 0.01 < 0.05 < most
