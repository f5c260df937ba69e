"""What docs/development.md promises: one class and one registry line are enough."""

import re
from pathlib import Path
from unittest.mock import patch

import kgcomplete
from kgcomplete import Settings
from kgcomplete.data.example import supply_chain
from kgcomplete.io.state import State
from kgcomplete.models.evidence.features import registry
from kgcomplete.suggesting.kinds import KINDS, Fact, Qualifier
from kgcomplete.suggesting.queue import Queue

GUIDE = Path(__file__).parents[2] / "docs" / "development.md"


class Link(Fact):
    kind, completes = "link", "link type"


@patch.dict(KINDS, {"link": Link, "qualifier": Qualifier}, clear=True)
def test_a_registered_kind_and_family_reach_the_report(tmp_path, monkeypatch):
    example = {}
    exec(re.search(r"```python\n(.*?class Initials.*?)```", GUIDE.read_text(), re.S)[1], example)
    monkeypatch.setattr(registry, "FAMILIES", [*registry.FAMILIES, example["Initials"]])
    state = State(tmp_path)
    supply_chain(1500).save(state.snapshot)

    quality = kgcomplete.train(state=tmp_path)
    kgcomplete.suggest(Settings(min_confidence=0), state=tmp_path)
    page = kgcomplete.report(tmp_path / "report.html", state=tmp_path).read_text()

    assert b"same_initial.gap" in state.model.read_bytes()
    assert set(quality["kind"]) == {"link", "qualifier"}
    assert Link in {type(each) for each in Queue.load(state.suggestions).suggestions}
    assert 'data-kind="link"' in page and "link type" in page
