// Whether every node with the label has its own string or integer under this key.
MATCH (n:{{label}})
WITH CASE WHEN n.{{key}} IS :: STRING | INTEGER THEN n.{{key}} END AS value
RETURN count(*) = count(DISTINCT value)
