// The same through an intermediate node. A role is a type, and whether that points at the node.
MATCH (a) WHERE elementId(a) = $kept
MATCH (a)-[first]-(x) WHERE $relation IN labels(x) AND [type(first), endNode(first) = x] = $roles[0]
  AND NOT coalesce(x.negated IN $true, false)
MATCH (x)-[second]-(other)
WHERE [type(second), endNode(second) = x] = $roles[1] AND elementId(other) <> $suggested
RETURN true LIMIT 1
