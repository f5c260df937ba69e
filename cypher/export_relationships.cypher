// The relationships out of some nodes, as parallel lists, less our suggestions.
UNWIND range(0, size($elements) - 1) AS head
MATCH (a)-[x]->(b)
WHERE elementId(a) = $elements[head] AND coalesce(x.kgc_suggestion <> type(x), true)
  AND NOT type(x) IN $excluded AND ($included IS NULL OR type(x) IN $included)
RETURN collect(head), collect(type(x)), collect(elementId(b)), collect({{>pairs_of_x}})
