MATCH (s:KgcDecision {id: $id})
SET s.id = $id
RETURN {{>fragments/stored_s}}
