MATCH (decision:KgcDecision {id: $id})
CALL (decision) {
  MATCH (a) WHERE elementId(a) = $start
  MATCH (b) WHERE elementId(b) = $end
  MERGE (a)-[s:{{type}} {id: $id, kgc_suggestion: $type}]->(b)
  SET s = properties(decision)
  SET s.kgc_evidence = CASE WHEN coalesce(s.kgc_written_on = $start, true) THEN s.kgc_evidence END
  SET s.status = 'pending', s.kgc_turn = coalesce(s.kgc_turn, 0), s.kgc_format = $format,
    s.kgc_spec = $spec, s.kgc_pin = $pin, s.kgc_written_on = $start
  REMOVE s.decided_by, s.decided_at, s.bulk, s.conflict, s.supplied_key, s.supplied_value,
    s.correction, s.kgc_change, s.kgc_start, s.kgc_end, s.kgc_nodes, s.kgc_present_id,
    s.kgc_first_id
}
DELETE decision
