from functools import partial

import pytest

import kgcomplete

STAFF = """
UNWIND range(0, 7) AS n CREATE (:Team {name: 'Team ' + n}), (:Site {name: 'Site ' + n})
WITH count(*) AS _ UNWIND range(0, 239) AS n
MATCH (team:Team {name: 'Team ' + n % 8}), (site:Site {name: 'Site ' + n % 8})
CREATE (person:Person {desk: 'desk ' + n, trade: 'trade ' + n % 8})
SET person += $own[n]
FOREACH (_ IN CASE WHEN n % 9 <> 0 THEN [1] END | CREATE (person)-[:IN_TEAM]->(team))
FOREACH (_ IN CASE WHEN n % 9 <> 4 THEN [1] END | CREATE (person)-[:WORKS_AT]->(site))
"""


@pytest.fixture(scope="session")
def staff(cypher):
    """Makes 240 people, of whom 27 lack their team and 27 their site. `own` gives properties."""
    return lambda own: cypher(STAFF, own=[own(n) for n in range(240)])


@pytest.fixture
def state(tmp_path):
    return tmp_path / ".kgcomplete"


@pytest.fixture
def sync(database, driver, state):
    def run(dry_run=False, source=driver, **chosen):
        settings = kgcomplete.Settings(**{"min_confidence": 0.0} | chosen)
        return kgcomplete.sync(source, settings, state=state, dry_run=dry_run)

    return run


@pytest.fixture
def decide(driver, state):
    """The outcomes of a verb, as dicts."""

    def call(verb, ids=None, **options):
        frame = partial(getattr(kgcomplete, verb), driver, state=state)(ids, **options)
        return frame.to_dict("records")

    return call


@pytest.fixture(scope="session")
def pending(cypher):
    """The id of each pending suggestion that is right, by its type and its person's desk.

    No test changes a desk.
    """
    query = """MATCH (p:Person)-[s:SUGGESTED {status: 'pending'}]->(place)
        WHERE toInteger(right(place.name, 1)) = toInteger(substring(p.desk, 5)) % 8
        RETURN p.desk, s.relation, s.id"""
    return lambda: {(desk, relation): id for desk, relation, id in sorted(cypher(query))}
