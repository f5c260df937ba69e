// The relationships out of some nodes, as parallel lists, less our suggestions.
UNWIND range(0, size($elements) - 1) AS head
MATCH (a)-[r]->(b)
WHERE elementId(a) = $elements[head] AND coalesce(r.kgc_suggestion <> type(r), true)
RETURN collect(head), collect(type(r)), collect(elementId(b)),
  collect(coalesce(r.negated = true, false)),
  collect({{>qualifiers_of_r}})
