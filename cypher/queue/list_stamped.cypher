MATCH (a)-[edge:{{type}}]->(b)
WHERE {{>is_ours(edge)}} AND edge.status = 'pending' AND coalesce(edge.kgc_privacy, '') IN $stamps
RETURN {{>stored(edge)}}, elementId(a), elementId(b)
