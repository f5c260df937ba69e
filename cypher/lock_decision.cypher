MATCH (s:KgcDecision {id: $id})
SET s.id = $id
RETURN {{>stored_s}}
