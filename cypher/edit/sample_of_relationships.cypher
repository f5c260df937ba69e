// The type of one value of the property.
MATCH ()-[edge:{{type}}]->() WHERE edge.{{key}} IS NOT NULL
RETURN valueType(edge.{{key}}) LIMIT 1
