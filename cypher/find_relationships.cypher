// For each row, the relationships of its type between its two nodes.
UNWIND $rows AS row
MATCH (a) WHERE elementId(a) = row.head
MATCH (b) WHERE elementId(b) = row.tail
MATCH (a)-[x]-(b) WHERE type(x) = row.relation AND (row.either_way OR startNode(x) = a)
RETURN DISTINCT row.number, elementId(x), {{>pairs_of_x}}, coalesce(x.kgc_accepted, []), []
