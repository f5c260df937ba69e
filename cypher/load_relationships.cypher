UNWIND $rows AS row
MATCH (a:{{head}} {id: row[0]})
MATCH (b:{{tail}} {id: row[1]})
CREATE (a)-[r:{{type}}]->(b)
SET r = row[2]
RETURN count(r)
