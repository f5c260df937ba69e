// Suggestions whose status someone has changed.
MATCH (a)-[s:{{type}}]->(b)
WHERE s.kgc_suggestion = type(s) AND coalesce(s.status <> 'pending', true)
RETURN {{>fragments/stored_s}}, elementId(a), elementId(b)
