// What the statements between two nodes lack. Parameters: $head and $tail, as display names, and $relation.
MATCH ()-[s:SUGGESTED {head_name: $head, tail_name: $tail}]->()
WHERE s.kind = 'qualifier' AND s.relation = $relation AND s.status = 'pending'
RETURN s.id AS id, s.statement AS statement, s.key AS key, s.value AS value, s.confidence AS confidence
ORDER BY confidence DESC
