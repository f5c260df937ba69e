// The properties and labels that the nodes of a label lack. Parameters: $label, $limit.
MATCH (n)-[s:SUGGESTED]->()
WHERE s.confidence >= 0 AND s.kind IN ['property', 'label'] AND s.status = 'pending' AND $label IN labels(n)
RETURN s.id AS id, s.head_name AS node, s.kind AS kind, s.key AS key, s.value AS value,
  s.best_value AS best_value, s.confidence AS confidence
ORDER BY confidence DESC
LIMIT toInteger($limit)
