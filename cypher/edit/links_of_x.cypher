// An expression: the relationships of the node x, less our suggestions.
[(x)-[link]-(other) WHERE coalesce(link.kgc_suggestion <> type(link), true) |
  [type(link), endNode(link) = x, elementId(other), link.kgc_id IS NOT NULL]]
