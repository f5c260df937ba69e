import pytest

from kgcomplete.errors import GateError
from kgcomplete.pipeline.gate import Gate


def quality(**rows):
    return [{"kind": "fact", "name": n, "mrr": m, "hidden": h} for n, (m, h) in rows.items()]


BASELINE = {
    "relations": [["big", 9000], ["middle", 900], ["tiny", 100]],
    "quality": quality(big=(0.6, 900), tiny=(0.9, 10)),
}


def test_what_passes():
    Gate(BASELINE).check_size([("big", 7000), ("middle", 500)])
    Gate(None).check_size([])
    for rows in ({"big": (0.5, 900)}, {"tiny": (0.5, 10)}, {"big": (0.6, 900), "new": (0.0, 9000)}):
        assert Gate(BASELINE).check_quality(quality(**rows)) is None


def test_what_does_not():
    with pytest.raises(GateError, match="from 10,000 to 7,000"):
        Gate(BASELINE).check_size([("big", 6000), ("middle", 1000)])
    with pytest.raises(GateError, match="'middle'"):
        Gate(BASELINE).check_size([("big", 9000), ("middle", 400)])
    with pytest.raises(GateError, match=r"0\.40, down from 0\.60"):
        Gate(BASELINE).check_quality(quality(big=(0.4, 900)))


def test_a_dry_run_is_warned_once_and_goes_on():
    warnings = []
    Gate(BASELINE, warnings.append).check_size([])
    assert [line.partition(":")[0] for line in warnings] == ["A real run would stop here"]
