// (@element, @key) Returns as @key each that all the matches have, judged by a sample.
WITH keys(@element) AS @own LIMIT 1000
WITH collect(@own) AS @every WHERE size(@every) >= $least
UNWIND @every[0] AS @key
WITH @key, @every WHERE NOT @key STARTS WITH 'kgc_' AND all(@own IN @every WHERE @key IN @own)
RETURN @key
