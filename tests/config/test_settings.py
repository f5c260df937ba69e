import pickle
from dataclasses import FrozenInstanceError, asdict, replace
from pathlib import Path

import numpy as np
import pytest

from kgcomplete import Intermediate, Label, Relation, Settings
from kgcomplete.config.models import NtnOptions
from kgcomplete.errors import InputError


@pytest.mark.parametrize(
    "chosen, digests",
    [
        ({}, ["1cc59698e3fa04fbd865", "1cc59698e3fa04fbd865"]),
        (
            {"exclude_labels": ["Log"], "limit": 3, "model": "ntn"},
            ["a1ccffe3acdbdccae0bc", "a1ccffe3acdbdccae0bc"],
        ),
        (
            {"include_types": ("R", "Ü"), "exclude_types": ()},
            ["c1a298133c0465bf56f9", "c1a298133c0465bf56f9"],
        ),
        (
            {"include_labels": [], "exclude_properties": ["pay"]},
            ["d8a798d9e1d99b0dab12", "d8a798d9e1d99b0dab12"],
        ),
        (
            {"statements": {"Order": Intermediate(min_confidence=1, key=["n"], head="<-BY")}},
            ["1cc59698e3fa04fbd865", "7b35e9e0d94bce2328fc"],
        ),
        (
            {"exclude_types": ["R"], "statements": {"Order": Intermediate(missing_share=0.25)}},
            ["4035ac9000dd80053cc1", "f28e953e6424779c9d29"],
        ),
    ],
)
def test_scope_digests_are_those_that_graphs_hold(chosen, digests):
    settings = Settings(**chosen)
    assert (settings.scope_digest, settings.scope_digests) == (digests[0], digests)


def test_a_models_options_are_given_and_read_like_fields():
    settings = Settings(model="ntn", slices=4, validity_weight=None)
    assert settings.model_options == NtnOptions(slices=4)
    assert (settings.slices, settings.width, settings.validity_weight) == (4, None, None)
    assert replace(settings, width=8).model_options == NtnOptions(slices=4, width=8)
    assert replace(settings, model="evidence", slices=None) == Settings()
    assert replace(settings, slices=5).training_digest != settings.training_digest
    assert not hasattr(settings, "slice")
    with pytest.raises(FrozenInstanceError):
        settings.slices = 5
    with pytest.raises(InputError, match="That is for ntn"):
        replace(settings, model="neuinfer")


def test_settings_survive_pickling_and_asdict():
    settings = Settings(
        model="neuinfer",
        width=8,
        labels={"A": Label(key=["id"])},
        statements={"B": Intermediate(head="R")},
    )
    assert pickle.loads(pickle.dumps(settings)) == Settings(**asdict(settings)) == settings


def test_numpy_numbers_tuples_and_paths_pass():
    settings = Settings(
        model="ntn",
        limit=np.int64(3),
        min_confidence=np.float32(0.25),
        include_types=("R",),
        exclude_labels=np.array(["A"]),
        word_vectors=Path("folder"),
        types={"R": Relation(complete=np.False_)},
    )
    plain = Settings(
        model="ntn",
        limit=3,
        min_confidence=0.25,
        include_types=["R"],
        exclude_labels=["A"],
        word_vectors="folder",
        types={"R": Relation(complete=False)},
    )
    assert settings.digest == plain.digest


@pytest.mark.parametrize(
    "make, chosen, message",
    [
        (Settings, {"limit": -1}, "limit must be a whole number, 0 or more, not -1."),
        (Settings, {"seed": 1.5}, "seed must be a whole number, 0 or more, not 1.5."),
        (
            Settings,
            {"min_confidence": float("nan")},
            "min_confidence must be from 0 to 1, not nan.",
        ),
        (Settings, {"min_confidence": True}, "min_confidence must be from 0 to 1, not True."),
        (Settings, {"time_budget": float("inf")}, "time_budget must be a number above 0, not inf."),
        (
            Settings,
            {"missing_shares": {"R": 1}},
            "missing_shares.R must be above 0 and below 1, not 1.",
        ),
        (Settings, {"device": "tpu"}, "device must be 'auto', 'cpu' or 'cuda', not 'tpu'."),
        (Settings, {"model": "x"}, "Unknown model 'x'. Choose from: evidence, neuinfer, ntn."),
        (Settings, {"slicse": 3}, "There is no setting 'slicse'. Did you mean 'slices'?"),
        (
            Settings,
            {"model": "ntn", "slices": 101},
            "slices must be a whole number from 1 to 100, not 101.",
        ),
        (Settings, {"exclude_labels": [1]}, "exclude_labels must be a list of names, not [1]."),
        (Settings, {"types": {"R": 1}}, "types.R must be a table, written [types.R], not 1."),
        (Settings, {"suggestion_type": ""}, "The suggestion type cannot be empty."),
        (Relation, {"complete": "no"}, "complete must be true or false, not 'no'."),
        (Label, {"keys": []}, "There is no setting 'keys'. Did you mean 'key'?"),
    ],
)
def test_a_wrong_value_gets_one_clear_line(make, chosen, message):
    with pytest.raises(InputError) as raised:
        make(**chosen)
    assert str(raised.value) == message


def test_overrides_win_over_the_file(tmp_path):
    path = tmp_path / "k.toml"
    path.write_text('model = "ntn"\nslices = 3\nwidth = 8\nexclude_labels = "Log"')
    assert Settings.read(path, slices=5) == Settings(
        model="ntn", slices=5, width=8, exclude_labels=["Log"]
    )
    assert Settings.read(path, model="neuinfer") == Settings(
        model="neuinfer", width=8, exclude_labels=["Log"]
    )
    with pytest.raises(InputError, match=r"^limit must be"):
        Settings.read(path, limit=-1)


@pytest.mark.parametrize(
    "text", ["limit = -1", "model = []", "model_options = 3", "self = 1", "[model_options]\nx = 1"]
)
def test_a_mistake_in_the_file_names_the_file(tmp_path, text):
    (tmp_path / "k.toml").write_text(text)
    with pytest.raises(InputError, match=r"k\.toml: "):
        Settings.read(tmp_path / "k.toml")
