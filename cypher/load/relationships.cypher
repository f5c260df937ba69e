UNWIND $rows AS row
MATCH (a:{{head}} {id: row.head})
MATCH (b:{{tail}} {id: row.tail})
CREATE (a)-[edge:{{type}}]->(b)
SET edge = row.plain
{{>set_properties(edge, row)}}
RETURN count(edge)
