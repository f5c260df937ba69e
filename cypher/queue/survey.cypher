// Under one type: how many edges are the user's own, and the latest format among ours.
MATCH ()-[edge:{{type}}]->()
WITH edge, coalesce({{>is_ours(edge)}}, false) AS ours
RETURN count(CASE WHEN NOT ours THEN 1 END), coalesce(max(CASE WHEN ours THEN edge.kgc_format END), 0)
