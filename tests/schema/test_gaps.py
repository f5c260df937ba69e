"""Gaps and events in a live graph that nobody prepared."""

from pathlib import Path

import pytest

import kgcomplete
from kgcomplete.errors import InputError
from kgcomplete.pipeline import steps

FIRMS = """
UNWIND range(0, 11) AS n CREATE (:City {name: 'City ' + n})
WITH count(*) AS made UNWIND range(0, 59) AS n MATCH (city:City {name: 'City ' + n % 12})
CREATE (firm:Firm {name: 'Firm ' + n})-[:BASED_IN]->(city)
WITH n, firm, city UNWIND range(0, 9) AS m
CREATE (person:Person {name: 'Person ' + (10 * n + m), bio: CASE WHEN n + m > 0 THEN $long END})
CREATE (person)-[:WORKS_AT]->(firm), (person)-[:LIVES_IN]->(city)
"""
ORDERS = """
UNWIND range(0, 4) AS n CREATE (:Recipient {name: 'Recipient ' + n})
WITH count(*) AS made UNWIND range(0, 29) AS n CREATE (product:Product {name: 'Product ' + n})
WITH n, product MATCH (recipient:Recipient {name: 'Recipient ' + n % 5}) UNWIND range(0, 19) AS m
MATCH (firm:Firm {name: 'Firm ' + (7 * n + 11 * m) % 60})
CREATE (firm)-[:PLACED]->(order:Order {id: 20 * n + m})-[:FOR]->(product)
WITH order, recipient, n, m WHERE (m * m + n * m / 3 + n) % 7 < 4 CREATE (order)-[:TO]->(recipient)
"""
MATCHES = """
UNWIND range(0, 11) AS n CREATE (:Team {name: 'Team ' + n})
WITH count(*) AS made UNWIND range(0, 899) AS day
MATCH (a:Team {name: 'Team ' + day % 12}), (b:Team {name: 'Team ' + (day + 1 + day / 12 % 5) % 12})
CREATE (a)-[:PLAYED {day: date('2020-01-01') + duration({days: day + 30 * (day / 15)}),
  cup: CASE WHEN day % 11 > 0 THEN 'Cup ' + day / 15 % 6 END}]->(b)
"""
LOSE = """
MATCH (person:Person)-[home:LIVES_IN]->() WITH person, home ORDER BY person.name
WITH collect(home) AS homes UNWIND range(0, 599, 13) AS at WITH homes[at] AS home DELETE home
"""


def by_slot(frame):
    return {(row.holder, row.slot): row for row in frame.itertuples()}


def test_gaps_are_counted_filled_and_accounted_for(connected, cypher, driver):
    cypher(FIRMS, long="Too long to be read. " * 60)
    cypher(ORDERS)
    complete = kgcomplete.sync(driver, dry_run=True)
    assert complete.suggestions.empty
    optional = by_slot(complete.gaps)["Order", "TO"]
    assert optional.unfilled == {"it may be optional": optional.lacking}
    assert "`required = true` under [gaps.Order.TO]" in optional.question
    assert by_slot(complete.gaps)["Person", "bio"].lacking == 1

    cypher(LOSE)
    counted = connected("gaps").stdout
    assert "47 of 600 Person nodes lack LIVES_IN; none suggested, because no sync" in counted
    updated = kgcomplete.sync(driver)
    assert updated.training == "update"
    assert by_slot(updated.gaps)["Person", "LIVES_IN"].suggested == 47
    assert cypher("""
        MATCH (person)-[s:SUGGESTED]->(city)
        RETURN s.basis, s.confidence > 0.9, EXISTS { (person)-[:WORKS_AT]->()-[:BASED_IN]->(city) },
          count(*)
    """) == [["gap", True, True, 47]]
    filled = "47 of 600 Person nodes lack LIVES_IN; 47 suggested."
    assert filled in [row["text"] for row in connected("gaps", "--json")]
    assert filled in kgcomplete.report().read_text()

    Path("kgcomplete.toml").write_text("[gaps.Order.TO]\nrequired = true\n")
    assert filled in connected("sync").stdout
    ((right, suggested),) = cypher("""
        MATCH (product)<-[:FOR]-(:Order)-[:SUGGESTED {key: 'TO'}]->(recipient)
        RETURN sum(toInteger(EXISTS { (product)<-[:FOR]-()-[:TO]->(recipient) })), count(*)
    """)
    assert right == suggested >= 0.9 * optional.lacking


def test_events_get_their_gaps_filled_but_no_new_one(database, driver, cypher, tmp_path):
    cypher(MATCHES)
    assert "events = true" in kgcomplete.init(driver).toml
    synced = kgcomplete.sync(driver, kgcomplete.Settings(min_confidence=0), state=tmp_path)
    assert "fact" not in set(synced.suggestions["kind"])
    assert any("events" in note and "PLAYED" in note for note in synced.notes)
    cups = synced.suggestions.query("key == 'cup'")
    days = [dict(pairs)["day"]["value"] for pairs in cups["qualifiers"]]
    truth = dict(cypher("""
        MATCH ()-[match:PLAYED]->() WITH match ORDER BY match.day WITH collect(match) AS matches
        UNWIND range(0, 899) AS day RETURN toString(matches[day].day), 'Cup ' + day / 15 % 6
    """))  # fmt: skip
    assert len(cups) == 82
    assert (cups["value"] == list(map(truth.get, days))).mean() > 0.95
    assert any(why.startswith("Closest in time") for own in cups["reasons"] for why in own)

    asked = kgcomplete.Settings(types={"PLAYED": kgcomplete.Relation(events=False)})
    assert not steps.read(database, asked)[0].schema.events


@pytest.mark.parametrize("statements", [8, 40])
def test_a_graph_too_small_to_learn_from_gets_its_gaps_and_a_next_step(
    connected, cypher, statements
):
    cypher(
        """CREATE (film:Film {title: 'Film'}) WITH film UNWIND range(1, $count) AS n
        CREATE (:Actor {name: 'Actor ' + n, born: CASE WHEN n > 1 THEN 1950 + n END})-[:IN]->(film)
        """,
        count=statements,
    )
    done = connected("sync", code=5 if statements < 30 else 0)
    assert "`kgcomplete gaps`" in done.stdout + done.stderr
    assert f"1 of {statements} Actor nodes lacks born" in connected("gaps").stdout


@pytest.mark.parametrize("has_key", [False, True])
def test_every_intermediate_node_that_lacks_an_end_is_counted(
    database, driver, cypher, tmp_path, has_key
):
    """One that lacks both can be filled only if it has a key."""
    cypher("""
        UNWIND range(0, 39) AS n MERGE (a:Shop {name: 'Shop ' + n % 7})
        MERGE (b:City {name: 'City ' + n % 5}) CREATE (order:Order {id: n})
        FOREACH (_ IN CASE WHEN n % 20 > 1 THEN [1] ELSE [] END | CREATE (a)-[:PLACED]->(order))
        FOREACH (_ IN CASE WHEN n % 10 > 0 THEN [1] ELSE [] END | CREATE (order)-[:TO]->(b))
    """)
    if not has_key:
        cypher("MATCH (order:Order) SET order.weight = order.id REMOVE order.id")
    found = by_slot(kgcomplete.gaps(driver, state=tmp_path))
    for slot in ("<-PLACED", "TO"):
        assert (found["Order", slot].lacking, found["Order", slot].holders) == (4, 40)
        assert found["Order", slot].unfilled.get("they lack both ends", 0) == (0 if has_key else 2)


def test_a_setting_reaches_nodes_that_have_further_labels(database, driver, cypher, tmp_path):
    cypher("""
        UNWIND range(0, 59) AS n MERGE (city:City {name: 'City ' + n % 3})
        CREATE (person:Person {name: 'Person ' + n}), (order:Order {id: n}), (city)<-[:TO]-(order)
        CREATE (person)-[:PLACED]->(order)
        FOREACH (_ IN CASE WHEN n < 25 THEN [1] ELSE [] END |
          CREATE (:Clerk {name: 'Clerk ' + n, badge: 'b' + nullIf(n, 0)})-[:TOOK]->(order))
        FOREACH (_ IN CASE WHEN n < 30 THEN [1] ELSE [] END | SET person:Employee)
        FOREACH (_ IN CASE WHEN n % 20 = 0 THEN [1] ELSE [] END | SET person:Founder)
        FOREACH (_ IN CASE WHEN n % 3 = 0 THEN [1] END | CREATE (person)-[:LIVES_IN]->(city))
    """)

    def gaps(label):
        chosen = kgcomplete.Settings(gaps={label: {"LIVES_IN": kgcomplete.Gap(required=True)}})
        return by_slot(kgcomplete.gaps(driver, chosen, state=tmp_path))

    found = gaps("Person")
    assert [found[label, "LIVES_IN"].lost for label in ("Person", "Employee")] == [20, 20]
    assert found["Clerk", "badge"].lacking == 1
    with pytest.raises(InputError, match="counted under another of their labels"):
        gaps("Founder")
