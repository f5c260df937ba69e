// Pending suggestions from earlier writes: of relations that were scored or that no longer exist,
// on nodes of the labels that were, which the scope lists as ':Label',
// from the queues that this one replaces, or on what is now excluded. The last stay if they are from
// another job that reads its own part of the graph. Also any that was decided on meanwhile.
WITH COLLECT { CALL db.relationshipTypes() YIELD relationshipType RETURN relationshipType }
  + COLLECT { CALL db.labels() YIELD label RETURN label } AS present,
  COLLECT { MATCH (run:KgcRun) WHERE NOT run.scope IN $own_scopes RETURN run.id } AS others
CALL (present, others) {
  MATCH (a)-[edge:{{type}}]->(b)
  WHERE edge.kgc_turn < $turn AND (CASE WHEN edge.kind IN ['property', 'label', 'duplicate']
      THEN any(label IN labels(a) + edge.relation WHERE ':' + label IN $scope)
      ELSE edge.relation IN $scope OR NOT edge.relation IN present END
    OR edge.run IN $replaces
    OR (NOT edge.run IN others AND (edge.relation IN $not_types
      OR any(label IN labels(a) + labels(b) + edge.relation WHERE label IN $not_labels))))
  RETURN edge
  UNION
  MATCH (decision:KgcDecision)
  MATCH ()-[edge:{{type}} {id: decision.id}]->()
  RETURN edge
}
WITH edge WHERE {{>is_ours(edge)}} AND edge.status = 'pending'
RETURN elementId(edge)
