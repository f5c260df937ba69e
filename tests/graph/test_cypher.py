import re
from collections import Counter
from importlib.resources import files

import pytest

from kgcomplete.graph import cypher as loader
from kgcomplete.graph.cypher import statement

TEXTS = {
    f"{folder.name}/{file.name.removesuffix('.cypher')}": file.read_text("utf-8")
    for folder in files("kgcomplete.cypher").iterdir()
    if folder.is_dir() and folder.name != "library"
    for file in folder.iterdir()
    if file.name.endswith(".cypher")
}
FRAGMENTS = sorted(name for name in TEXTS if name.startswith("fragments/"))
STATEMENTS = sorted(TEXTS.keys() - FRAGMENTS)
AWKWARD = "a `name` with {{type}}, {{>marks(node)}} and @key"


@pytest.fixture
def expand(tmp_path, monkeypatch):
    """Expands a statement with the given fragments in place of the product's."""

    def run(text, **fragments):
        (tmp_path / "fragments").mkdir()
        (tmp_path / "main.cypher").write_text(text)
        for name, fragment in fragments.items():
            (tmp_path / "fragments" / f"{name}.cypher").write_text(fragment)
        return statement("main")

    monkeypatch.setattr(loader, "files", lambda _: tmp_path)
    loader._source.cache_clear()
    yield run
    loader._source.cache_clear()


@pytest.mark.parametrize("name", STATEMENTS)
def test_the_server_can_plan_every_statement(name, driver):
    query = statement(
        name, **dict.fromkeys(["label", "type", "key", "name", "head", "tail", "size"], AWKWARD)
    )
    with driver.session(notifications_min_severity="OFF") as session:
        assert session.run(f"EXPLAIN {query}", password="unused").consume().plan


@pytest.mark.parametrize("name", FRAGMENTS)
def test_a_fragment_marks_every_variable(name):
    """Without its `@`, a variable would be shared with the caller."""
    code = re.sub(r"//.*|'[^']*'|AS block", "", TEXTS[name])  # `block` names a result column
    # What is left in lower case, if no property, parameter, function or map key, is a variable.
    assert set(re.findall(r"(?<![\w@$.])[a-z]\w*\b(?![(:])", code)) <= {"true", "false", "null"}


def test_every_fragment_is_shared():
    calls = Counter(re.findall(r"\{\{>(\w+)", "".join(TEXTS.values())))
    assert [name for name in FRAGMENTS if calls[name.removeprefix("fragments/")] < 2] == []


def test_a_fragments_variables_never_meet_its_callers(expand, cypher):
    query = expand(
        "WITH 10 AS item, [1, 2] AS factor RETURN {{>table(factor, item)}}, item",
        table="// (@items, @factor)\n[@item IN @items | {{>scale(@items, @item)}} + @factor]",
        scale="// (@items, @factor)\n[@item IN @items | @item * @factor] // Ends in a comment.",
    )
    assert cypher(query) == [[[[1, 2, 10], [2, 4, 10]], 10]]


@pytest.mark.parametrize("call", ["add", "add()", "add(a)", "add(a, b, c)", "add(a, b + 1)"])
def test_a_wrong_call_fails_before_it_reaches_the_server(expand, call):
    with pytest.raises(TypeError, match=r"needs a variable for each of \['left', 'right'\]"):
        expand("RETURN {{>" + call + "}}", add="// (@left, @right)\n(@left + @right)")


def test_a_missing_name_fails():
    with pytest.raises(KeyError, match="type"):
        statement("queue/write", label="N")


def test_a_users_name_stays_text(database, cypher):
    cypher(statement("load/nodes", label=AWKWARD), rows=[["id", "name"]])
    assert cypher("MATCH (node) RETURN labels(node)") == [[[AWKWARD]]]
