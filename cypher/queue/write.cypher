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
  [(a)-[old:{{type}} {id: stored.id, kgc_suggestion: $type}]->(b) | old] AS earlier
CALL (row, a, b, stored, earlier) {
  CALL (a, b, stored, earlier) {
    WITH * WHERE earlier = []
    CREATE (a)-[edge:{{type}}]->(b) SET edge = stored
    RETURN edge
    UNION ALL
    UNWIND earlier AS edge
    // Writing takes the edge's lock, so a decision made just before is seen below.
    SET edge.kgc_suggestion = $type
    WITH edge, stored WHERE edge.status = 'pending' AND edge.kgc_turn <= $turn
    SET edge += stored
    RETURN edge
  }
  {{>set_properties(edge, row)}}
}
RETURN count(*)
