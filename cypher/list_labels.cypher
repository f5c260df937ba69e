CALL db.labels() YIELD label
WHERE NOT label STARTS WITH 'Kgc'
RETURN label ORDER BY label
