// Whether the label has a node that we did not load.
MATCH (n:{{label}})
WHERE n.kgc_loaded IS NULL
RETURN true LIMIT 1
