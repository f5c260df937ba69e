MATCH (decision:KgcDecision)
RETURN decision.id
