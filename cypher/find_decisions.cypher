MATCH (s:KgcDecision) WHERE s.id IN $ids
RETURN {{>stored_s}}
ORDER BY s.decided_at, s.id
