MATCH (s:KgcDecision)
WHERE ($relation IS NULL OR s.relation = $relation) AND ($kind IS NULL OR s.kind = $kind)
  AND $least <= s.confidence <= $most
WITH s ORDER BY s.decided_at, s.id
RETURN {{>fragments/stored_s}}
