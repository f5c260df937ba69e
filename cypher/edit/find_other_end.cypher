// Whether a true relationship of this type leads from the node $kept to any but the $suggested one.
MATCH (a) WHERE elementId(a) = $kept
MATCH (a)-[edge]-(other) WHERE type(edge) = $relation AND elementId(other) <> $suggested
  AND coalesce($is_outward = (startNode(edge) = a), true) AND NOT coalesce(edge.negated IN $true, false)
RETURN true LIMIT 1
