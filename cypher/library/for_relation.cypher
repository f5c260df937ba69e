// The best pending suggestions of one relation. Parameters: $relation, $limit.
MATCH ()-[s:SUGGESTED]->()
WHERE s.confidence >= 0 AND s.relation = $relation AND s.status = 'pending'
RETURN s.id AS id, s.confidence AS confidence, s.text AS text, s.reasons AS reasons
ORDER BY s.confidence DESC
LIMIT toInteger($limit)
