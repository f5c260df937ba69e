MATCH (decision:KgcDecision {id: $id})
CALL (decision) {
  MATCH (a) WHERE elementId(a) = $start
  MATCH (b) WHERE elementId(b) = $end
  MERGE (a)-[edge:{{type}} {id: $id, kgc_suggestion: $type}]->(b)
  SET edge = properties(decision)
  SET edge.kgc_evidence = CASE WHEN coalesce(edge.kgc_written_on = $start, true) THEN edge.kgc_evidence END
  SET edge.status = 'pending', edge.kgc_turn = coalesce(edge.kgc_turn, 0), edge.kgc_format = $format,
    edge.kgc_spec = $spec, edge.kgc_pin = $pin, edge.kgc_written_on = $start
  REMOVE edge.decided_by, edge.decided_at, edge.bulk, edge.conflict, edge.supplied_key,
    edge.supplied_value, edge.correction, edge.kgc_change, edge.kgc_start, edge.kgc_end,
    edge.kgc_nodes, edge.kgc_present_id, edge.kgc_first_id
}
DELETE decision
