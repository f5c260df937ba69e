MATCH (decision:KgcDecision)
RETURN decision.status, count(*)
