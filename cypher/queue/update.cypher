UNWIND $rows AS row
MATCH ()-[x:{{type}} {id: row.id}]->() WHERE x.kgc_suggestion = type(x)
SET x += row.stored
{{>fragments/set_properties_of_x}}
RETURN count(*)
