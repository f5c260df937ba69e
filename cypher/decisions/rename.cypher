// These give up their ids to suggestions on the nodes that have taken over their keys.
UNWIND $rows AS row
MATCH (decision:KgcDecision {id: row[0]})
SET decision.kgc_first_id = coalesce(decision.kgc_first_id, decision.id), decision.id = row[1]
