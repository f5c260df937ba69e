// Returns how many rows nobody has decided on.
UNWIND $rows AS row
MATCH (a) WHERE elementId(a) = row.start
MATCH (b) WHERE elementId(b) = row.end
WITH row, a, b
WHERE NOT EXISTS { (:KgcDecision {id: row.stored.id}) }
  AND NOT EXISTS { (:KgcDecision {id: row.mirror, status: 'rejected'}) }
  AND none(s IN [(a)-[s:{{type}}]-(b) | s] WHERE
    s.id = row.stored.id AND coalesce(s.status <> 'pending', true)
    OR s.id = row.mirror AND coalesce(s.status = 'rejected', false))
CALL (row, a, b) {
  MERGE (a)-[s:{{type}} {id: row.stored.id, kgc_suggestion: $type}]->(b)
  ON CREATE SET s.status = 'pending', s.kgc_turn = $turn
  // Writing takes the edge's lock, so a decision made just before is seen below.
  ON MATCH SET s.kgc_suggestion = $type
  WITH row, s, s AS x WHERE s.status = 'pending' AND s.kgc_turn <= $turn
  SET s += row.stored, s.kgc_turn = $turn, s.suggested_at = datetime()
  {{>set_properties_of_x}}
}
RETURN count(*)
