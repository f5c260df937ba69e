import random

import pytest

from kgcomplete.learn.split import Splitter, unlinked
from kgcomplete.suggesting.holdout import Holdout
from kgcomplete.suggesting.kinds import Fact, Qualifier

rng = random.Random(0)
PAIRS = sorted({tuple(sorted(rng.sample(range(300), 2))) for _ in range(2000)})


def hidden(snapshot):
    return Holdout.drawn(snapshot, 0.1, Splitter(), "test")


@pytest.mark.parametrize("back", ["parent_of", "child_of"])
def test_twins_are_hidden_together(snapshot_of, back):
    rows = [row for a, b in PAIRS for row in (f"n{a} parent_of n{b}", f"n{b} {back} n{a}")]
    withheld = hidden(snapshot_of(*rows))
    assert 300 < len(withheld.hidden[Fact]) < 500
    assert unlinked(withheld.hidden[Fact], withheld.visible).all()


def test_a_graph_that_lacks_mirrors_hides_some_alone(snapshot_of):
    rows = [f"n{a} r n{b}" for a, b in PAIRS] + [f"n{b} r n{a}" for a, b in PAIRS[200:]]
    withheld = hidden(snapshot_of(*rows))
    assert 0.3 < unlinked(withheld.hidden[Fact], withheld.visible).mean() < 0.7


def test_other_statements_do_not_move_the_split(snapshot_of, spelled):
    rows = [f"n{a} r n{b}" for a, b in PAIRS]
    small, large = snapshot_of(*rows[:1000]), snapshot_of("aaa first aab", *rows)
    before, after = (
        set(spelled(each.with_facts(hidden(each).hidden[Fact]))) for each in (small, large)
    )
    assert before == after & set(spelled(small))
    assert before


def test_withheld_parts_add_up(withheld):
    assert withheld.confirms(withheld.hidden[Qualifier], Qualifier).all()
    assert not withheld.confirms(withheld.visible.facts, Fact).any()
