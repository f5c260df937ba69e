// What an undo compares: properties, marks, list keys and, for a node, its labels and relationships.
{{>find_x}}
RETURN x.kgc_id, {{>pairs_of_x}}, coalesce(x.kgc_accepted, []),
  [key IN keys(x) WHERE x[key] IS :: LIST<ANY>],
  COLLECT {
    MATCH (n) WHERE elementId(n) = $node
    MATCH (n)-[link]-() WHERE coalesce(link.kgc_suggestion <> type(link), true)
    RETURN [labels(n), type(link), endNode(link) = n, link.kgc_id,
      size([key IN keys(link) WHERE NOT key STARTS WITH 'kgc_'])]
  }
