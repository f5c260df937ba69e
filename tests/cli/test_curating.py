from pathlib import Path

import pexpect
import pytest

import kgcomplete
from kgcomplete.data.terms import between


@pytest.fixture
def ids(connected, cypher, queued, suggested):
    cypher("UNWIND range(0, 9) AS id CREATE (:N {id: id, name: 'n' + id})")
    cypher("MATCH (a:N {id: 0}), (b:N {id: 1}) CREATE (a)-[:R]->(b)")
    return queued(
        suggested(2, 3, confidence=0.9, text="first \x1b[2J"),
        suggested(2, 4, confidence=0.8, text="second"),
        suggested(2, 5, confidence=0.7, text="third"),
        suggested(0, 1, ("k", between(1, 9)), confidence=0.6, text="fourth"),
        suggested(6, 7, confidence=0.1, text="unlikely"),
    )


@pytest.fixture
def decided(driver):
    return lambda: {
        row.text.split()[0]: row.status for row in kgcomplete.decisions(driver).itertuples()
    }


def terminal(command):
    return pexpect.spawn(f"kgcomplete {command}", encoding="utf-8", timeout=60)


def test_review_in_a_terminal(ids, decided, cypher):
    screen = terminal("review --relation R --min-confidence 0.5 --by Ann")

    def press(key, *shown):
        screen.send(key)
        for text in shown:
            screen.expect_exact(text)

    press("", "1 of 4", "confidence 0.90", "first \\x1b[2J", "Because.", "[q]uit")
    press("y", "second", "[q]uit")
    assert decided() == {"first": "accepted"}
    press("y", "third", "[q]uit")
    press("b", "Undone", "second", "[q]uit")
    assert decided() == {"first": "accepted"}
    press("N", "third", "[q]uit")
    press("s", "fourth", "[q]uit")
    press("y", "exact value")
    press("4\n", "That was the last one", "[q]uit")
    press("q", "Accepted 2 and rejected 1; 1 left.")
    assert decided() == {"first": "accepted", "second": "rejected", "fourth": "accepted"}
    assert cypher("MATCH ({id: 0})-[r:R]->() RETURN r.k") == [[4]]


def test_ids_ask_nothing_and_a_conflict_exits_non_zero(ids, connected, decided):
    imported = connected("accept", ids[0], PYTHONPROFILEIMPORTTIME="1").stderr
    assert "neo4j" in imported
    assert "torch" not in imported
    done = connected("reject", ids[0], ids[1], "--json", code=9)
    assert [row["outcome"] for row in done] == ["conflict", "rejected"]
    assert "--value" in connected("accept", ids[3], code=2).stdout
    assert "needs a terminal" in connected("review", code=2).stderr
    assert connected("decisions", "export", "d.jsonl", "--json") == {"decisions": 2}
    connected("undo", *ids[:2])
    assert decided() == {}
    connected("decisions", "import", "d.jsonl")
    assert decided() == {"first": "accepted", "second": "rejected"}


def test_a_bulk_decision_shows_a_preview_and_asks(ids, connected, decided):
    assert "--yes" in connected("reject", "--max-confidence", 0.65, code=2).stderr
    for answer, count in (("n", 0), ("y", 2)):
        screen = terminal("reject --max-confidence 0.65")
        for text in ("fourth", "unlikely", "Reject 2 suggestions?"):
            screen.expect_exact(text)
        screen.sendline(answer)
        screen.expect(pexpect.EOF)
        assert len(decided()) == count


def test_init_writes_a_config_that_the_next_command_reads(ids, connected):
    assert list(connected("init", "--json")["types"]) == ["R"]
    assert "--force" in connected("init", code=2).stderr
    config = Path("kgcomplete.toml")
    config.write_text(config.read_text().replace("# limit = 1000", 'suggestion_type = "MAYBE"'))
    assert ":`MAYBE`" in connected("cypher", "best").stdout
    assert ":`FLAG`" in connected("cypher", "best", "--suggestion-type", "FLAG").stdout
    config.write_text(config.read_text().replace("[labels.N]", "[labels.n]"))
    assert "Did you mean 'N'" in connected("export", code=2).stderr
