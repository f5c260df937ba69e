// The type of one value of the property.
MATCH (node:{{type}}) WHERE node.{{key}} IS NOT NULL
RETURN valueType(node.{{key}}) LIMIT 1
