import pytest

from kgcomplete.errors import GateError
from kgcomplete.pipeline import gate


def quality(**rows):
    return [{"kind": "fact", "name": n, "mrr": m, "hidden": h} for n, (m, h) in rows.items()]


BASELINE = {
    "relations": [["big", 9000], ["middle", 900], ["tiny", 100]],
    "quality": quality(big=(0.6, 900), tiny=(0.9, 10)),
}


def test_what_passes():
    gate.require_size([("big", 7000), ("middle", 500)], BASELINE)
    gate.require_size([], None)
    for rows in ({"big": (0.5, 900)}, {"tiny": (0.5, 10)}, {"big": (0.6, 900), "new": (0.0, 9000)}):
        assert gate.require_quality(quality(**rows), BASELINE) is None


def test_what_does_not():
    with pytest.raises(GateError, match="from 10,000 to 7,000"):
        gate.require_size([("big", 6000), ("middle", 1000)], BASELINE)
    with pytest.raises(GateError, match="'middle'"):
        gate.require_size([("big", 9000), ("middle", 400)], BASELINE)
    with pytest.raises(GateError, match=r"0\.40, down from 0\.60"):
        gate.require_quality(quality(big=(0.4, 900)), BASELINE)
