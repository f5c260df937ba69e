MATCH (decision:KgcDecision) WHERE decision.id IN $ids
WITH decision ORDER BY decision.decided_at, decision.id
RETURN {{>stored(decision)}}
