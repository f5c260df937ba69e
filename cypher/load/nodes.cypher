// A node with no name or description of its own keeps the one that it has.
UNWIND $rows AS row
MERGE (n:{{label}} {id: row[0]})
ON CREATE SET n.name = row[1], n.kgc_loaded = true
ON MATCH SET n.name = CASE WHEN row[1] = row[0] THEN n.name ELSE row[1] END
SET n.description = coalesce(row[2], n.description)
