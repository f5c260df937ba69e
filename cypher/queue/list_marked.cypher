// Suggestions whose status someone has changed.
MATCH (a)-[edge:{{type}}]->(b)
WHERE {{>is_ours(edge)}} AND coalesce(edge.status <> 'pending', true)
RETURN {{>stored(edge)}}, elementId(a), elementId(b)
