MATCH (n:{{label}})
WITH n LIMIT 1000
UNWIND keys(n) AS key
RETURN DISTINCT key
