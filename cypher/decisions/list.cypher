MATCH (decision:KgcDecision)
WHERE ($relation IS NULL OR decision.relation = $relation) AND ($kind IS NULL OR decision.kind = $kind)
  AND $least <= decision.confidence <= $most
WITH decision ORDER BY decision.decided_at, decision.id
RETURN {{>stored(decision)}}
