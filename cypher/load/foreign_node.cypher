MATCH (n:{{label}})
WHERE n.kgc_loaded IS NULL
RETURN true LIMIT 1
