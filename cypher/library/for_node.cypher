// Pending suggestions at a node, given by its display name or its element id. Parameter: $node.
CALL () {
  MATCH ()-[s:SUGGESTED {head_name: $node}]->() RETURN s
  UNION
  MATCH ()-[s:SUGGESTED {tail_name: $node}]->() RETURN s
  UNION
  MATCH (n) WHERE elementId(n) = $node
  MATCH (n)-[s:SUGGESTED]-() RETURN s
}
WITH s WHERE s.status = 'pending'
RETURN s.id AS id, s.confidence AS confidence, s.text AS text, s.reasons AS reasons
ORDER BY confidence DESC
