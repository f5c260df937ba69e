// A node's relationships together with its confident suggested facts. Parameters: $node, an element id, and $min_confidence.
MATCH (n) WHERE elementId(n) = $node
MATCH (n)-[r]-()
WITH r, r:SUGGESTED AS suggested
WHERE NOT suggested OR (r.status = 'pending' AND r.kind = 'fact' AND r.confidence >= $min_confidence)
RETURN startNode(r) AS head, r, endNode(r) AS tail, suggested,
  CASE WHEN suggested THEN r.relation ELSE type(r) END AS relation,
  CASE WHEN suggested THEN r.confidence END AS confidence
ORDER BY suggested, confidence DESC
