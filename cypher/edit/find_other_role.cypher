// The same through an intermediate node. A role is a type, and whether that points at the node.
MATCH (a) WHERE elementId(a) = $kept
MATCH (a)-[first]-(node) WHERE $relation IN labels(node)
  AND [type(first), endNode(first) = node] = $roles[0] AND NOT coalesce(node.negated IN $true, false)
MATCH (node)-[second]-(other)
WHERE [type(second), endNode(second) = node] = $roles[1] AND elementId(other) <> $suggested
RETURN true LIMIT 1
