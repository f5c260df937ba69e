// Pending suggestions from earlier writes, of relations that were scored or that no longer exist.
CALL db.relationshipTypes() YIELD relationshipType
WITH collect(relationshipType) AS present
MATCH ()-[s:{{type}}]->()
WHERE s.kgc_suggestion = type(s) AND s.status = 'pending' AND s.kgc_turn < $turn
  AND (s.relation IN $scope OR NOT s.relation IN present)
RETURN elementId(s)
