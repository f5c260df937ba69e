// For each row, the nodes with its label that link to both its nodes, sought from the less busy one.
// A node that has neither end is given itself.
UNWIND $rows AS row
MATCH (a) WHERE elementId(a) = row.head
MATCH (b) WHERE elementId(b) = row.tail
WITH row, CASE WHEN COUNT { (a)--() } < COUNT { (b)--() } THEN [a, b] ELSE [b, a] END AS ends
WITH row, ends[0] AS near, ends[1] AS far
MATCH (near)-[*0..1]-(node)
WHERE row.relation IN labels(node) AND (node = far OR EXISTS { (node)--(far) })
WITH row.number AS number, node, {{>wanted_keys(node, row)}} AS wanted
RETURN number, elementId(node), {{>pairs(node, wanted)}}, {{>marks(node)}},
  [(node)-[link]-(other) WHERE coalesce(link.kgc_suggestion <> type(link), true) |
    [type(link), endNode(link) = node, elementId(other), link.kgc_id IS NOT NULL]]
