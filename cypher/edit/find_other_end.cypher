// The rows in which a true relationship of the type leads from the kept node to any but the
// suggested one.
UNWIND $rows AS row
MATCH (a) WHERE elementId(a) = row.kept
WITH a, row WHERE EXISTS {
  MATCH (a)-[edge]-(other) WHERE type(edge) = row.relation AND elementId(other) <> row.suggested
    AND coalesce(row.is_outward = (startNode(edge) = a), true) AND NOT coalesce(edge.negated IN $true, false)
}
RETURN row.number, row.side
