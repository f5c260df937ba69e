"""What one setting or one decision may change, on a graph that is really synced."""

import kgcomplete
from kgcomplete import Intermediate, Settings
from kgcomplete.curation import runs


def test_excluding_a_label_or_type_retires_its_suggestions(
    staff, sync, pending, driver, cypher, decide, tmp_path
):
    staff(lambda n: {"name": f"Person {n}"})
    cypher(
        "MATCH (p:Person)-[:WORKS_AT]->(s) MERGE (h:Hall {name: s.name}) CREATE (p)-[:EATS]->(h)"
    )
    sync()
    assert {relation for _, relation in pending()} == {"IN_TEAM", "WORKS_AT", "EATS"}

    (desk, _), id = next(each for each in pending().items() if each[0][1] == "WORKS_AT")
    cypher("MATCH (p {desk: $desk}) CREATE (p)-[:WORKS_AT]->(:Site {name: 'Home'})", desk=desk)
    assert "may have only one" in decide("accept", id)[0]["detail"]

    # From another state folder, so only the exclusion itself says that they should go.
    chosen = Settings(min_confidence=0, exclude_labels=["Hall"], exclude_types=["IN_TEAM"])
    kgcomplete.sync(driver, chosen, state=tmp_path / "other")
    assert {relation for _, relation in pending()} == {"WORKS_AT"}
    sync()
    sync(include_types=["IN_TEAM"])
    assert {relation for _, relation in pending()} == {"IN_TEAM"}


def test_a_setting_under_statements_keeps_the_baseline(database, cypher):
    def chosen(**own):
        return Settings(statements={"Order": Intermediate(**own)})

    cypher(
        "CREATE (:KgcRun {id: 'r', type: 'SUGGESTED', turn: 1, scope: $scope, figures: $figures})",
        scope=Settings().scope_digest,
        figures='{"relations": [["Order", 500]], "quality": []}',
    )
    for settings in (chosen(), chosen(min_confidence=0.9, limit=3)):
        assert runs.baseline(database, settings, [("Order", 5)])["relations"] == [["Order", 500]]
    folded = Settings(statements={"Sale": Intermediate()})
    assert runs.baseline(database, folded, [("Sale", 5)]) is None
