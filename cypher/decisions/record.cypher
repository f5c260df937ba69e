// The decision takes over the edge's properties, so that an undo can give them back.
MATCH (a)-[s]->(b) WHERE elementId(s) = $edge
MERGE (decision:KgcDecision {id: s.id})
SET decision = properties(s)
SET decision += $decision, decision.kgc_start = elementId(a), decision.kgc_end = elementId(b),
  decision.decided_at = coalesce(datetime($at), datetime())
WITH decision
MATCH ()-[s:{{type}} {id: decision.id}]->() WHERE s.kgc_suggestion = type(s)
DELETE s
