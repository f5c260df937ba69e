// Whether a true relationship of this type leads from the node $kept to any but the $suggested one.
MATCH (a) WHERE elementId(a) = $kept
MATCH (a)-[x]-(other) WHERE type(x) = $relation AND elementId(other) <> $suggested
  AND coalesce($is_outward = (startNode(x) = a), true) AND NOT coalesce(x.negated IN $true, false)
RETURN true LIMIT 1
