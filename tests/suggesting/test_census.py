"""Counting gaps, with no model and no server."""

import random
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kgcomplete
from kgcomplete import Gap, Settings
from kgcomplete.errors import InputError
from kgcomplete.suggesting.gaps import holders


def gaps(rows, tmp_path, **chosen):
    fields = [row.split() for row in rows]
    table = pd.DataFrame(
        [(h, r, t, list(zip(rest[::2], rest[1::2], strict=True))) for h, r, t, *rest in fields],
        columns=["head", "relation", "tail", "qualifiers"],
    )
    found = kgcomplete.gaps(table, Settings(**chosen), state=tmp_path)
    return {(row.holder, row.slot): row for row in found.itertuples()}


def awards(lost, count=1000):
    """An honorary award has no film. A share of the others have lost theirs."""
    coin, rows = random.Random(0), []
    for n in range(count):
        is_honorary = n % 5 == 0
        film = "" if is_honorary or coin.random() < lost else f"film f{n % 40}"
        rows.append(
            f"p{n % 300} won a{n % 7} sort {'honorary' if is_honorary else 'regular'} {film}"
        )
    return list(dict.fromkeys(rows))


def test_an_absence_that_the_rest_predicts_is_no_gap(tmp_path):
    rows = awards(lost=0.1)
    honorary = sum("honorary" in row for row in rows)
    lost = sum("regular" in row and "film" not in row for row in rows)
    found = gaps(rows, tmp_path)["won", "film"]
    assert (found.holders, found.lacking) == (len(rows), honorary + lost)
    assert found.lost == pytest.approx(lost, rel=0.06)
    assert sorted(found.unfilled.values()) == [lost, honorary]
    assert "honorary" in found.text or "regular" in found.text
    assert pd.isna(found.question)


def test_where_half_lack_a_slot_the_setting_decides(tmp_path):
    rows = [row for row in awards(lost=0.5) if "regular" in row]
    found = gaps(rows, tmp_path)["won", "film"]
    assert found.lost < 0.15 * found.lacking
    assert "`required = true` under [gaps.won.film]" in found.question
    for required in (True, False):
        told = gaps(rows, tmp_path, gaps={"won": {"film": Gap(required=required)}})["won", "film"]
        assert told.lost == required * found.lacking
        assert pd.isna(told.question)


@pytest.mark.parametrize(
    "chosen, message",
    [
        ({"wno": {"film": {"required": True}}}, "no label or type 'wno'. Did you mean 'won'"),
        ({"won": {"flim": {"required": True}}}, "type or property 'flim'. Did you mean 'film'"),
        ({"Entity": {"film": {"required": True}}}, "No Entity in scope has the type or property"),
        ({"won": {"film": {"requierd": True}}}, "gaps.won.film.required must be set"),
        ({"won": {"film": {"required": "yes"}}}, "must be true or false"),
        ({"won": {"required": True}}, "must be a table"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, chosen, message):
    with pytest.raises(InputError, match=message):
        gaps(awards(0, 100), tmp_path, gaps=chosen)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.floats(0, 0.9), st.integers(1, 150))
def test_every_gap_is_accounted_for_in_any_order(tmp_path_factory, seed, lost, count):
    coin, folder = random.Random(seed), tmp_path_factory.getbasetemp() / "none"
    rows = [f"p{n} knows p{coin.randrange(count)}" for n in range(count)]
    rows += [f"p{n} in c{n % 4}" for n in range(count) if coin.random() > lost] + awards(
        lost, count
    )
    found = gaps(rows, folder)
    for row in found.values():
        assert row.suggested + sum(row.unfilled.values()) == row.lacking <= row.holders
        assert 0 <= row.lost <= row.lacking
    shuffled = gaps(np.random.default_rng(seed).permutation(rows).tolist(), folder)
    assert [row.text for row in shuffled.values()] == [row.text for row in found.values()]


def test_splits_chosen_on_a_sample_count_every_holder(tmp_path, monkeypatch):
    rows = awards(lost=0.1)
    whole = gaps(rows, tmp_path)["won", "film"]
    monkeypatch.setattr(holders, "_MOST_HELD", 1000)
    sampled = gaps(rows, tmp_path)["won", "film"]
    assert sorted(sampled.unfilled.values()) == sorted(whole.unfilled.values())


@pytest.mark.parametrize("ending", ["csv", "parquet", "jsonl"])
def test_the_command_counts_files_and_saves_the_rows(run, tmp_path, ending):
    (tmp_path / "awards.tsv").write_text("\n".join("\t".join(row.split()) for row in awards(0.1)))
    rows = run("gaps", "awards.tsv", "--out", f"gaps.{ending}", "--json")
    read = {
        "csv": pd.read_csv,
        "parquet": pd.read_parquet,
        "jsonl": partial(pd.read_json, lines=True),
    }
    saved = read[ending](tmp_path / f"gaps.{ending}")
    assert list(saved["text"]) == [row["text"] for row in rows] != []
    assert list(saved["lacking"]) == [row["lacking"] for row in rows]
    assert saved["required"].isna().all()
