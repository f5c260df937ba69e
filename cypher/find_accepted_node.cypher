MATCH (x:{{type}})
WHERE x.kgc_id = $id AND $mark IS NULL OR $mark IN x.kgc_accepted
RETURN elementId(x) LIMIT 1
