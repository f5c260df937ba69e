MATCH ()-[s]->()
WHERE s.kgc_suggestion = type(s)
RETURN elementId(s), coalesce(s.status = 'pending', false)
