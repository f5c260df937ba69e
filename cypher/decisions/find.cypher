MATCH (s:KgcDecision) WHERE s.id IN $ids
WITH s ORDER BY s.decided_at, s.id
RETURN {{>fragments/stored_s}}
