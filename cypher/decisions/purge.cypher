UNWIND $rows AS id
MATCH (decision:KgcDecision {id: id})
DELETE decision
RETURN count(*)
