import gzip

import pytest

from kgcomplete.errors import InputError
from kgcomplete.io import files

CLEAN = "a\tr\tb\nnan\tr\t007\tk\tNone\tk\t7\nÅse\tfür\t1e5\n"


def read(path):
    return files.collect({"facts": files.read_rows(path)}).snapshot()


@pytest.mark.parametrize(
    "name, content",
    [
        ("a.tsv.gz", gzip.compress(CLEAN.encode(), mtime=0)),
        ("bom.tsv", CLEAN.encode("utf-8-sig")),
        ("crlf.tsv", CLEAN.replace("\n", "\r\n").encode()),
        ("cr.tsv", CLEAN.replace("\n", "\r").encode()),
        ("padded.tsv", CLEAN.replace("\n", "\t\t\n\t\n\n").encode()),
        ("spaced.tsv", CLEAN.replace("\t", " \t ").encode()),
        ("unended.tsv", CLEAN.strip().encode()),
    ],
)
def test_files_as_people_save_them_read_the_same(tmp_path, spelled, name, content):
    (tmp_path / "clean.tsv").write_text(CLEAN, encoding="utf-8")
    (tmp_path / name).write_bytes(content)
    clean = read(tmp_path / "clean.tsv")
    assert spelled(read(tmp_path / name)) == spelled(clean)
    assert sorted(clean.vocabulary.names) == ["007", "1e5", "7", "None", "a", "b", "nan", "Åse"]


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("a.tsv", b"a\tr\tb\na,r,b\n", "line 2: expected head, relation and tail"),
        ("a.tsv", b"a\t\tb\n", "line 1: field 2 is empty"),
        ("a.tsv", b"a\tr\tb\tk\n", "'k' has no value"),
        ("a.tsv", b"a\tr\tb" + b"\tk\tv" * 257, "more than 256 qualifiers"),
        ("a.tsv", b"a" * 2_000_000, "longer than"),
        ("a.tsv", CLEAN.encode("latin-1"), "not UTF-8"),
        ("a.tsv", "a\tr\tb".encode("utf-16-le"), "not UTF-8"),
        ("a.tsv", gzip.compress(CLEAN.encode(), mtime=0), "must end in .gz"),
        ("a.tsv.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-12], "Cannot read"),
        ("a.tsv", b'"a"\t"r"\t"b"', "line 1: every field is in quotes"),
    ],
    ids=range(10),
)
def test_bad_files_name_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / name)


def test_names(tmp_path):
    path = tmp_path / "names.tsv"
    path.write_text("Q1\tThe first\nQ2\t\n")
    assert files.read_names(path) == {"Q1": "The first"}
    path.write_text("Q1,The first\n")
    with pytest.raises(InputError, match="line 1"):
        files.read_names(path)
