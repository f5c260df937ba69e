// Pending suggestions from earlier writes: of relations that were scored or that no longer exist,
// from the queues that this one replaces, or on what is now excluded. The last stay if they are from
// another job that reads its own part of the graph. Also any that was decided on meanwhile.
WITH COLLECT { CALL db.relationshipTypes() YIELD relationshipType RETURN relationshipType }
  + COLLECT { CALL db.labels() YIELD label RETURN label } AS present,
  COLLECT { MATCH (run:KgcRun) WHERE NOT run.scope IN $own_scopes RETURN run.id } AS others
CALL (present, others) {
  MATCH (a)-[s:{{type}}]->(b)
  WHERE s.kgc_turn < $turn AND (s.relation IN $scope OR NOT s.relation IN present
    OR s.run IN $replaces
    OR (NOT s.run IN others AND (s.relation IN $not_types
      OR any(label IN labels(a) + labels(b) + s.relation WHERE label IN $not_labels))))
  RETURN s
  UNION
  MATCH (decision:KgcDecision)
  MATCH ()-[s:{{type}} {id: decision.id}]->()
  RETURN s
}
WITH s WHERE s.kgc_suggestion = type(s) AND s.status = 'pending'
RETURN elementId(s)
