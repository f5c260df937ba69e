MATCH (decision:KgcDecision {id: $id})
SET decision.kgc_change = $change
