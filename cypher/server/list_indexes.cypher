SHOW INDEXES YIELD name
WHERE name STARTS WITH 'kgc_suggestions_'
RETURN name
