// Under one type: how many edges are the user's own, and the latest format among ours.
MATCH ()-[s:{{type}}]->()
WITH s, coalesce(s.kgc_suggestion = type(s), false) AS ours
RETURN count(CASE WHEN NOT ours THEN 1 END), coalesce(max(CASE WHEN ours THEN s.kgc_format END), 0)
