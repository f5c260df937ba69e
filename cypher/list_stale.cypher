// Pending suggestions from earlier writes, of relations that were scored or that no longer exist.
// Also any that was decided on while it was being written.
WITH COLLECT { CALL db.relationshipTypes() YIELD relationshipType RETURN relationshipType }
  + COLLECT { CALL db.labels() YIELD label RETURN label } AS present
CALL (present) {
  MATCH ()-[s:{{type}}]->()
  WHERE s.kgc_turn < $turn AND (s.relation IN $scope OR NOT s.relation IN present)
  RETURN s
  UNION
  MATCH (decision:KgcDecision)
  MATCH ()-[s:{{type}} {id: decision.id}]->()
  RETURN s
}
WITH s WHERE s.kgc_suggestion = type(s) AND s.status = 'pending'
RETURN elementId(s)
