// Returns how many rows still had their nodes.
// Batches take turns by these locks, so that two neither deadlock nor create the same edge.
MATCH (run:KgcRun) WHERE run.id = $run OR run.status = 'writing'
WITH run ORDER BY run.id
SET run.id = run.id
WITH count(*) AS locked, datetime() AS now
UNWIND $rows AS row
MATCH (a) WHERE elementId(a) = row.start
MATCH (b) WHERE elementId(b) = row.end
WITH row, a, b, row.stored AS stored, now
WITH row, a, b,
  stored {.*, status: 'pending', kgc_suggestion: $type, kgc_turn: $turn, suggested_at: now} AS stored,
  [(a)-[s:{{type}} {id: stored.id, kgc_suggestion: $type}]->(b) | s] AS earlier
CALL (row, a, b, stored, earlier) {
  CALL (a, b, stored, earlier) {
    WITH * WHERE earlier = []
    CREATE (a)-[x:{{type}}]->(b) SET x = stored
    RETURN x
    UNION ALL
    UNWIND earlier AS x
    // Writing takes the edge's lock, so a decision made just before is seen below.
    SET x.kgc_suggestion = $type
    WITH x, stored WHERE x.status = 'pending' AND x.kgc_turn <= $turn
    SET x += stored
    RETURN x
  }
  {{>fragments/set_properties_of_x}}
}
RETURN count(*)
