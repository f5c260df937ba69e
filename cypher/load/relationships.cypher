UNWIND $rows AS row
MATCH (a:{{head}} {id: row.head})
MATCH (b:{{tail}} {id: row.tail})
CREATE (a)-[x:{{type}}]->(b)
SET x = row.plain
{{>fragments/set_properties_of_x}}
RETURN count(x)
