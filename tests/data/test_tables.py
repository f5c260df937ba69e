import datetime as dt
import gzip
import json
from zoneinfo import ZoneInfo

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kgcomplete
from kgcomplete.api import frames
from kgcomplete.data import terms
from kgcomplete.errors import InputError
from kgcomplete.io import sources

CLEAN = """\
from,to,year,cost,on,open,code,by
a,nan,2020,1.5,2020-01-31,true,007,b
b,"x, y",,2,,FALSE,NA,a
"""
NAMED = {"head": "from", "tail": "to", "relation_name": "r"}


def read(source, **columns):
    return frames.statements(sources.read(source, None, "Entity", columns)).to_numpy().tolist()


def test_cells_get_their_types(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN)
    day = {"type": "DATE", "value": "2020-01-31"}
    assert repr(read(tmp_path / "a.csv", **NAMED)) == repr(
        [
            [
                "a",
                "r",
                "nan",
                [
                    ("by", "b"),
                    ("code", "007"),
                    ("cost", 1.5),
                    ("on", day),
                    ("open", True),
                    ("year", 2020),
                ],
            ],
            ["b", "r", "x, y", [("by", "a"), ("code", "NA"), ("cost", 2.0), ("open", False)]],
        ]
    )
    words = sources.read(tmp_path / "a.csv", None, "Entity", NAMED | {"text": ["year"]}).vocabulary
    assert terms.value_term("2020") in words.terms
    assert terms.value_term("b") not in words.terms


@pytest.mark.parametrize(
    "name, content",
    [
        ("bom.csv", CLEAN.replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)),
        ("semicolons.csv", CLEAN.replace(",", ";").replace("x; y", "x, y").encode()),
        ("tabs.tsv", CLEAN.replace(",", "\t").replace("x\t y", "x, y").encode()),
        ("titled.csv", f"Routes,,\n\n{CLEAN},,,\n".encode()),
        ("padded.csv", CLEAN.replace("\n", ",,\n").replace("from,to", "From, TO ").encode()),
        ("nulls.csv", CLEAN.replace(",,2,,", ",NULL,2,n/a,").encode()),
        ("joined.csv", CLEAN.replace("\nb,", f"\n{CLEAN.split()[0]}\nb,").encode()),
    ],
    ids=range(8),
)
def test_tables_as_people_save_them_read_the_same(tmp_path, name, content):
    (tmp_path / "clean.csv").write_text(CLEAN)
    (tmp_path / name).write_bytes(content)
    assert read(tmp_path / name, **NAMED) == read(tmp_path / "clean.csv", **NAMED)


@pytest.mark.parametrize(
    "text, words",
    [
        (CLEAN.replace("from", "form"), "no column named 'from'. Did you mean 'form'"),
        (CLEAN + '"c\nd",e\n,f\n', "line 6: the head is empty"),
        (CLEAN + "c,d,1,2,,,,,,9\n", "line 4: 10 fields"),
        (CLEAN + 'c,"d\ne,f\n', "line 4: a quote is unclosed"),
        (CLEAN + 'c,d,,"1,234"\n', "line 4: cannot tell .* '1,234'"),
        (CLEAN + "c,d,,,01/02/2024\n", "line 4: cannot tell .* --text 'on'"),
        (CLEAN + "c,d,,,2024-02-30\n", "line 4: cannot tell"),
        (CLEAN.replace("cost", "year"), "column 3 needs a name of its own"),
        (CLEAN + "c,d,,3\ne,f,,#DIV/0!\n", "line 5: cannot tell .* '#DIV/0!'"),
        (CLEAN + "\u00c5se,d\nA\u030ase,f\n", "line 5: .* one Unicode form"),
    ],
    ids=range(10),
)
def test_a_bad_row_is_named_by_its_line(tmp_path, text, words):
    (tmp_path / "a.csv").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=words):
        read(tmp_path / "a.csv", **NAMED)


def test_parquet_reads_as_its_frame_does(tmp_path):
    frame = pd.DataFrame(
        {
            "head": [1, 2],
            "relation": "r",
            "tail": ["x", "y"],
            "n": pd.array([7, None]),
            "at": pd.to_datetime(["2020-01-01 10:00", None]),
            "tags": [["p", "q"], None],
            "f": [2.5, None],
        }
    )
    frame.to_parquet(tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet") == read(frame)
    (tmp_path / "b.parquet").write_bytes((tmp_path / "a.parquet").read_bytes()[:-9])
    with pytest.raises(InputError, match="not a whole Parquet file"):
        read(tmp_path / "b.parquet")
    with pytest.raises(InputError, match="row 0: Neo4j cannot store"):
        read(frame.assign(raw=[b"x", None]))


cell = (
    st.integers(-(2**62), 2**62)
    | st.floats(allow_nan=False)
    | st.booleans()
    | st.dates()
    | st.times()
    | st.datetimes(
        timezones=st.sampled_from([None, dt.UTC, ZoneInfo("Asia/Kolkata")]),
        min_value=dt.datetime(1950, 1, 1),
        max_value=dt.datetime(2200, 1, 1),
    )
    | st.timedeltas(dt.timedelta(days=-999), dt.timedelta(days=999))
)


@settings(max_examples=10)
@given(st.lists(cell, min_size=8, max_size=8))
def test_typed_cells_come_back_from_the_graph_and_load_once(driver, wipe, tmp_path_factory, cells):
    wipe()
    row = {"head": "a", "relation": "r", "tail": "b"} | {
        f"k{n}": each for n, each in enumerate(cells)
    }
    frame = pd.DataFrame([row], dtype=object)
    assert [kgcomplete.load(driver, frame).created for _ in range(2)] == [1, 0]
    exported = kgcomplete.export(driver, state=tmp_path_factory.getbasetemp() / "typed")
    assert exported.to_numpy().tolist() == read(frame)


def test_a_load_that_dies_can_be_run_again(database, driver, cypher):
    frame = pd.DataFrame({"head": range(2500), "relation": "r", "tail": 0, "n": 1})

    def die(task, done, total):
        if task == "Loading":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        kgcomplete.load(driver, frame, progress=die)
    assert 0 < kgcomplete.load(driver, frame).created < 2500
    assert cypher("MATCH ()-[r]->() RETURN count(r)") == [[2500]]


def test_every_output_format_holds_the_same(tmp_path):
    frame = pd.DataFrame(
        {
            "head": [7, "007"],
            "confidence": 0.5,
            "reasons": [["a"], []],
            "qualifiers": [[("k", 1)], []],
        }
    )
    for ending in ("parquet", "jsonl"):
        frames.save(frame, tmp_path / f"out.{ending}")
    lines = list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))
    back = pd.read_parquet(tmp_path / "out.parquet")
    for column in ("head", "qualifiers"):
        assert list(map(json.loads, back[column])) == [line[column] for line in lines]
    assert list(back["reasons"][0]) == lines[0]["reasons"]
