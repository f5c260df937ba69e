MATCH (a)-[s:{{type}}]->(b)
WHERE s.kgc_suggestion = type(s) AND s.status = 'pending' AND coalesce(s.kgc_privacy, '') IN $stamps
RETURN {{>fragments/stored_s}}, elementId(a), elementId(b)
