// Those of these suggestions that somebody has decided on, or only marked; if it was to reject; and
// if the decision is about other nodes than those that now give its id.
MATCH (decision:KgcDecision) WHERE decision.id IN $ids
RETURN decision.id AS id, decision.status = 'rejected' AS is_rejected,
  decision.kgc_present_id IS NOT NULL AS is_displaced
UNION ALL
MATCH ()-[edge:{{type}}]->() WHERE edge.id IN $ids AND coalesce(edge.status <> 'pending', true)
RETURN edge.id AS id, edge.status = 'rejected' AS is_rejected, false AS is_displaced
