// For each row, the relationships of its type between its two nodes. Rows are streamed, so the
// server holds none of them.
UNWIND $rows AS row
MATCH (a) WHERE elementId(a) = row.head
MATCH (b) WHERE elementId(b) = row.tail
MATCH (a)-[x]-(b) WHERE type(x) = row.relation AND (row.either_way OR startNode(x) = a)
WITH row.number AS number, x, {{>edit/wanted_of_row}} AS wanted
RETURN number, elementId(x), {{>fragments/pairs_of_x}}, {{>fragments/marks_of_x}}, []
