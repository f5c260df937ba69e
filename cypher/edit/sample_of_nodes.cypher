// How the graph stores a property: the type of one value of it.
MATCH (x:{{type}}) WHERE x.{{key}} IS NOT NULL
RETURN valueType(x.{{key}}) LIMIT 1
