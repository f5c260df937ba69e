// For each row, the relationships of its type between its two nodes. Rows are streamed, so the
// server holds none of them.
UNWIND $rows AS row
MATCH (a) WHERE elementId(a) = row.head
MATCH (b) WHERE elementId(b) = row.tail
MATCH (a)-[edge]-(b) WHERE type(edge) = row.relation AND (row.either_way OR startNode(edge) = a)
WITH row.number AS number, edge, {{>wanted_keys(edge, row)}} AS wanted
RETURN number, elementId(edge), {{>pairs(edge, wanted)}}, {{>marks(edge)}}, []
