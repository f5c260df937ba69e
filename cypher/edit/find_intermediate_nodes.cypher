// For each row, the nodes with its label that link to both its nodes, sought from the less busy one.
UNWIND $rows AS row
MATCH (a) WHERE elementId(a) = row.head
MATCH (b) WHERE elementId(b) = row.tail
WITH row, CASE WHEN COUNT { (a)--() } < COUNT { (b)--() } THEN [a, b] ELSE [b, a] END AS ends
WITH row, ends[0] AS near, ends[1] AS far
MATCH (near)--(x) WHERE row.relation IN labels(x) AND EXISTS { (x)--(far) }
WITH row.number AS number, x, {{>edit/wanted_of_row}} AS wanted
RETURN number, elementId(x), {{>fragments/pairs_of_x}}, {{>fragments/marks_of_x}}, {{>edit/links_of_x}}
