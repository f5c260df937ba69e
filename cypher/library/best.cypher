// The best pending suggestions. Parameters: $min_confidence, $limit.
MATCH ()-[s:SUGGESTED]->()
WHERE s.confidence >= $min_confidence AND s.status = 'pending'
RETURN s.id AS id, s.confidence AS confidence, s.text AS text, s.reasons AS reasons
ORDER BY s.confidence DESC
LIMIT toInteger($limit)
