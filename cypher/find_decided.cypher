// Those of these suggestions that somebody has decided on, or only marked, and if it was to reject.
MATCH (decision:KgcDecision) WHERE decision.id IN $ids
RETURN decision.id AS id, decision.status = 'rejected' AS is_rejected
UNION ALL
MATCH ()-[s:{{type}}]->() WHERE s.id IN $ids AND coalesce(s.status <> 'pending', true)
RETURN s.id AS id, s.status = 'rejected' AS is_rejected
