// The properties that all have, in a sample of those that the user made.
MATCH (x:{{type}}) WHERE x.kgc_id IS NULL
WITH keys(x) AS own LIMIT 1000
WITH collect(own) AS every WHERE size(every) >= $least
UNWIND every[0] AS key
WITH key, every WHERE NOT key STARTS WITH 'kgc_' AND all(own IN every WHERE key IN own)
RETURN key
