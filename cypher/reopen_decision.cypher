MATCH (decision:KgcDecision {id: $id})
CALL (decision) {
  MATCH (a) WHERE elementId(a) = $start
  MATCH (b) WHERE elementId(b) = $end
  MERGE (a)-[s:{{type}} {id: $id, kgc_suggestion: $type}]->(b)
  SET s = properties(decision)
  SET s.status = 'pending', s.kgc_turn = coalesce(s.kgc_turn, 0)
  REMOVE s.decided_by, s.decided_at, s.bulk, s.conflict, s.supplied_key, s.supplied_value,
    s.kgc_change, s.kgc_start, s.kgc_end
}
DELETE decision
