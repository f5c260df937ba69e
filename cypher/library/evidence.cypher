// A suggestion with the statements that its reasons cite, to be drawn as a graph. Parameter: $id.
MATCH suggestion = (start)-[s:SUGGESTED {id: $id}]->()
RETURN suggestion, s.reasons AS reasons, COLLECT {
  UNWIND range(0, size(s.kgc_evidence) - 1, 3) AS at
  // If the server has changed its element ids, nothing is drawn until the next sync.
  WITH at WHERE coalesce(s.kgc_written_on = elementId(start), true)
  MATCH (a) WHERE elementId(a) = s.kgc_evidence[at]
  MATCH (b) WHERE elementId(b) = s.kgc_evidence[at + 2]
  WITH a, b, s.kgc_evidence[at + 1] AS relation
  WITH a, b, relation, [path = (a)-[r]-(b) WHERE type(r) = relation | path] AS direct
  UNWIND CASE WHEN size(direct) > 0 THEN direct
    ELSE [path = (a)--(node)--(b) WHERE relation IN labels(node) | path] END[..5] AS path
  RETURN DISTINCT path
} AS evidence
