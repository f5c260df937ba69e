UNWIND $rows AS row
MATCH ()-[edge:{{type}} {id: row.id}]->() WHERE {{>is_ours(edge)}}
SET edge += row.stored
{{>set_properties(edge, row)}}
RETURN count(*)
