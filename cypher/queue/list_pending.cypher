MATCH ()-[s:{{type}}]->()
WHERE $least <= s.confidence <= $most AND s.kgc_suggestion = type(s) AND s.status = 'pending'
  AND ($relation IS NULL OR s.relation = $relation) AND ($kind IS NULL OR s.kind = $kind)
RETURN {{>fragments/stored_s}}
ORDER BY s.confidence DESC, s.id
