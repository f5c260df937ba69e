MATCH (node:{{type}}) WHERE {{>was_accepted(node)}}
RETURN elementId(node) LIMIT 1
