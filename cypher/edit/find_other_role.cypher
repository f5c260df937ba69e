// The same through an intermediate node. A role is a type, and whether that points at the node.
UNWIND $rows AS row
MATCH (a) WHERE elementId(a) = row.kept
WITH a, row WHERE EXISTS {
  MATCH (a)-[first]-(node) WHERE row.relation IN labels(node)
    AND [type(first), endNode(first) = node] = row.roles[0] AND NOT coalesce(node.negated IN $true, false)
  MATCH (node)-[second]-(other)
  WHERE [type(second), endNode(second) = node] = row.roles[1] AND elementId(other) <> row.suggested
}
RETURN row.number, row.side
