MATCH (decision:KgcDecision {id: $id})
SET decision.id = $id
RETURN {{>stored(decision)}}
