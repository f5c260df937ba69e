// The decision takes over the edge's properties, so that an undo can give them back.
MATCH (a)-[edge]->(b) WHERE elementId(edge) = $edge
MERGE (decision:KgcDecision {id: edge.id})
SET decision = properties(edge)
SET decision += $decision, decision.kgc_start = elementId(a), decision.kgc_end = elementId(b),
  decision.decided_at = coalesce(datetime($at), datetime())
WITH decision
MATCH ()-[edge:{{type}} {id: decision.id}]->() WHERE {{>is_ours(edge)}}
DELETE edge
