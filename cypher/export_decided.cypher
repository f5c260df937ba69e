MATCH (a)-[s:{{type}}]->(b)
WHERE s.kgc_suggestion = type(s) AND coalesce(s.status <> 'pending', true)
RETURN elementId(a), s.relation, elementId(b), s.key, s.kgc_value
