"""Properties, labels and duplicates on a real Neo4j, in a graph that has no relationships."""

import pytest

import kgcomplete
from kgcomplete import Settings

TOWNS = """
UNWIND range(0, 299) AS n
WITH n, n % 6 AS area, [at IN [7, 11, 13, 17] | substring('bdfgklmnprstvz', n * at % 13, 1)
  + substring('aeiou', n / at % 5, 1)] AS parts
CREATE (t:Town:$(CASE WHEN n % 20 = 1 THEN [] ELSE ['Port', 'Spa'][area % 2] END) {
  name: reduce(name = '', part IN parts | name + part) + ' ' + parts[3] + parts[0] + toString(n),
  area: 'area ' + toString(area)
})
SET t.region = CASE WHEN n % 20 <> 2 THEN 'region ' + toString(area % 3) END,
  t.founded = CASE WHEN n % 20 <> 3
    THEN date('1500-01-01') + duration({days: area * 30000 + n * n % 997}) END,
  t.trades = CASE WHEN n % 20 <> 4 THEN [area, area + 10] END
"""
TWINS = "UNWIND [1, 2] AS n CREATE (:Town:Spa {name: 'Upper Vimble Wick', area: 'area 1'})"


@pytest.fixture
def queue(database, driver, cypher, tmp_path):
    cypher(TOWNS)
    cypher(TWINS)
    synced = kgcomplete.sync(driver, state=tmp_path)
    assert synced.written.written == len(synced.suggestions)
    return synced.suggestions


def first(queue, kind, key=None):
    rows = queue[(queue["kind"] == kind) & ((queue["key"] == key) | (key is None))]
    return rows.iloc[0]


def test_each_kind_is_accepted_and_undone(queue, driver, cypher, user_data, tmp_path):
    before, state = user_data(), {"state": tmp_path}
    asked = [("property", key) for key in ("region", "founded", "trades")]
    chosen = [first(queue, *each) for each in (*asked, ("label",), ("duplicate",))]
    region, founded, trade, label, _ = chosen
    edges = "MATCH (n)-[s:SUGGESTED {id: $id}]->(n) RETURN s.key, s.value, s.best_value, s.is_range"
    assert cypher(edges, id=label.id) == [[None, label.value, None, None]]
    ((_, (low, high), best, is_range),) = cypher(edges, id=founded.id)
    assert is_range and low <= best <= high and str(best) == founded.best_value["value"]
    library = cypher(kgcomplete.query("missing_properties"), label="Town", limit=1000)
    assert len(library) == sum(queue["kind"] != "duplicate")
    assert len(cypher(kgcomplete.query("duplicates"), min_confidence=0.5, limit=9)) == 1

    ids = [each.id for each in chosen]
    assert set(kgcomplete.accept(driver, ids, **state)["outcome"]) == {"accepted"}

    def held(row, key):
        return cypher(
            "MATCH (n {name: $name}) RETURN n[$key], labels(n)", name=row.head_name, key=key
        )

    assert held(region, "region")[0][0] == region.value and held(founded, "founded")[0][0] == best
    assert held(trade, "trades")[0][0] == [trade.value] and label.value in held(label, "")[0][1]
    joined = "MATCH (a)-[:SAME_AS]->(b) RETURN a.name, b.name, a = b"
    assert cypher(joined) == [["Upper Vimble Wick", "Upper Vimble Wick", False]]

    again = kgcomplete.sync(driver, **state)
    assert not set(again.suggestions["id"]) & set(ids)
    assert "duplicate" not in set(again.suggestions["kind"])
    assert set(kgcomplete.undo(driver, ids, **state)["outcome"]) == {"undone"}
    assert user_data() == before
    assert set(kgcomplete.pending(driver)["id"]) >= set(ids)


def test_nothing_is_overwritten_and_nothing_rejected_returns(queue, driver, cypher, tmp_path):
    state, regions = {"state": tmp_path}, queue[queue["key"] == "region"]
    assert kgcomplete.sync(driver, **state).unchanged
    edit = "MATCH (n {name: $name}) SET n.region = $value"
    for row, value in zip(regions.itertuples(), ["mine", "", float("nan")], strict=False):
        cypher(edit, name=row.head_name, value=value)
        assert list(kgcomplete.accept(driver, row.id, **state)["outcome"]) == ["conflict"]
    row = regions.iloc[3]
    kgcomplete.accept(driver, row.id, value="elsewhere", **state)
    assert cypher("MATCH (n {name: $name}) RETURN n.region", name=row.head_name) == [["elsewhere"]]
    cypher(edit, name=row.head_name, value="edited")
    assert list(kgcomplete.undo(driver, row.id, **state)["outcome"]) == ["conflict"]

    rejected = [
        first(queue, "property", "founded"),
        first(queue, "label"),
        first(queue, "duplicate"),
    ]
    kgcomplete.reject(driver, [each.id for each in rejected[:2]], **state)
    cypher(kgcomplete.query("reject"), id=rejected[2].id, by="Ann")
    after = kgcomplete.sync(driver, **state)
    now = after.suggestions
    for each in rejected:
        assert not ((now["head_name"] == each.head_name) & (now["kind"] == each.kind)).any()
    assert after.written.skipped == {"other_value": 1}  # NaN is not read, but it stays.
    assert len(kgcomplete.pending(driver)) == len(now) - 1

    kgcomplete.sync(driver, Settings(exclude_properties=["founded"]), **state)
    stored = cypher("MATCH (d:KgcDecision {id: $id}) RETURN properties(d)", id=rejected[0].id)
    assert rejected[0].best_value["value"] not in str(stored)


def test_the_other_verbs_know_the_new_kinds(queue, driver, tmp_path):
    state, row = {"state": tmp_path}, first(queue, "property", "region")
    gaps = kgcomplete.gaps(driver, **state)
    assert set(gaps["kind"][gaps["suggested"] > 0]) == {"property", "label", "duplicate"}
    assert kgcomplete.ask(row.head_name, "region", "?", **state)["key"][0] == row.value
    label = first(queue, "label")
    assert kgcomplete.ask(label.head_name, ":label", "?", **state)["key"][0] == label.value
    assert kgcomplete.ask(row.head_name, "SAME_AS", "?", **state)["probability"].max() < 0.5
    assert set(kgcomplete.audit(driver, limit=5)["kind"]) <= {"property", "label"}
    assert kgcomplete.train(**state).empty
    assert list(kgcomplete.suggest(**state)["id"]) == list(queue["id"])
    assert kgcomplete.status(driver, **state).queue["duplicates"] == 1
    page = kgcomplete.report(tmp_path / "report.html", **state).read_text()
    assert all(f'data-kind="{kind}"' in page for kind in ("property", "label", "duplicate"))
