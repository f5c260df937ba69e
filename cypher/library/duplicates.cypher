// Pairs of nodes that seem to be one thing, side by side. Parameters: $min_confidence, $limit.
MATCH (a)-[s:SUGGESTED]->(b)
WHERE s.confidence >= $min_confidence AND s.kind = 'duplicate' AND s.status = 'pending'
RETURN s.id AS id, s.confidence AS confidence, a, b, s.reasons AS reasons
ORDER BY confidence DESC
LIMIT toInteger($limit)
