from dataclasses import replace

import kgcomplete
from kgcomplete.config.settings import DEFAULTS
from kgcomplete.curation import track_record
from kgcomplete.data import terms
from kgcomplete.data.feedback import OBSERVED, SETTLED
from kgcomplete.data.wording import Detail


def test_what_the_graph_gained_or_contradicted_is_recorded_once(
    database, cypher, queued, suggested
):
    cypher("""UNWIND range(1, 9) AS id CREATE (:N {id: id})
        WITH count(*) AS made MATCH (a:N), (b:N {id: 9}) WHERE a.id < 6 CREATE (a)-[:Q]->(b)""")
    span = Detail("size", terms.value_term(terms.between(10, 20)), "size: 10 to 20")
    ranged = [suggested(n, 9, ("size", 0), relation="Q") for n in (4, 5)]
    gained, rivalled, negated, _, same, other, _, within, beyond = queued(
        suggested(1, 2),
        suggested(3, 4, relation="ONE", single=["tail"]),
        suggested(5, 6),
        suggested(7, 8),
        suggested(1, 9, ("colour", "red"), relation="Q"),
        suggested(2, 9, ("colour", "red"), relation="Q"),
        suggested(3, 9, ("colour", "red"), relation="Q", is_one_of_many=True),
        *(replace(each, addition=span) for each in ranged),
    )
    assert track_record.settle(database, DEFAULTS) == {}
    cypher("""MATCH (n:N) WITH n ORDER BY n.id WITH collect(n) AS n
        WITH n[0] AS n1, n[1] AS n2, n[2] AS n3, n[4] AS n5, n[5] AS n6, n[6] AS n7
        CREATE (n1)-[:R]->(n2), (n3)-[:ONE]->(n5), (n5)-[:R {negated: true}]->(n6), (n7)-[:R]->(n1)
        WITH count(*) AS made MATCH (a)-[q:Q]->()
        SET q.colour = ['red', 'blue', 'blue'][a.id - 1], q.size = [0, 0, 0, 15, 25][a.id - 1]
        SET q.size = nullIf(q.size, 0)
    """)
    found = track_record.settle(database, DEFAULTS)
    assert {id: (each.accepted, each.origin) for id, each in found.items()} == {
        gained: (True, OBSERVED),
        rivalled: (False, SETTLED),
        negated: (False, OBSERVED),
        same: (True, SETTLED),
        other: (False, SETTLED),
        within: (True, SETTLED),
        beyond: (False, SETTLED),
    }
    assert track_record.settle(database, DEFAULTS) == {}
    cypher("MATCH (r:KgcRun) WHERE r.outcomes IS NOT NULL SET r.outcomes = r.outcomes + 'damaged'")
    assert track_record.recorded(database.read) == found
    assert "red" not in str(cypher("MATCH (r:KgcRun) RETURN r.outcomes"))


def test_the_track_record_is_shown_and_corrects_confidence(sync, connected, cypher, driver):
    wide = kgcomplete.Settings(limit=1000, min_confidence=0.0)

    def currencies(**options):
        found = kgcomplete.sync(driver, wide, **options)
        return found, found.suggestions.query("key == 'currency'").set_index("id")

    _, before = currencies()
    cypher(
        """MATCH (a)-[s:SUGGESTED]->(b), (a)-[supply:SUPPLIES]->(b) WHERE s.id IN $ids
        SET supply.currency = CASE WHEN s.id = $ids[0] THEN s.value ELSE 'XXX' END""",
        ids=list(before.index[:13]),
    )
    currencies(dry_run=True)
    assert kgcomplete.status(driver).track_record.empty
    synced, after = currencies()
    assert any("gained 1 pending suggestion and contradicted 12" in note for note in synced.notes)
    left = before.index.intersection(after.index)
    assert len(left) >= 5
    assert after.loc[left, "confidence"].mean() < before.loc[left, "confidence"].mean() - 0.3
    assert set(after.loc[left, "basis"]) == {"verdicts"}
    assert currencies()[0].unchanged

    assert "currency: 1 gained and 12 contradicted" in connected("status").stdout
    assert 'id="track-record"' in kgcomplete.report().read_text()
    assert len(kgcomplete.status(driver).runs) == 4
    kgcomplete.purge(driver)
    assert cypher("MATCH (r:KgcRun) RETURN count(*)") == [[0]]
