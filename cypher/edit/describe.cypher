// What an undo compares: properties, marks, list keys and, for a node, its labels and relationships.
// With a $key, it is only that property. A secret shows by its name.
{{>find(target)}}
WITH target, [key IN keys(target)
  WHERE coalesce(key = $key, NOT (key STARTS WITH 'kgc_' OR key IN $hidden))] AS wanted
RETURN target.kgc_id, {{>pairs(target, wanted)}}
  + [key IN keys(target) WHERE $key IS NULL AND key IN $hidden | [key, true]],
  coalesce({{>marks(target)}}, []),
  [key IN keys(target) WHERE target[key] IS :: LIST<ANY>],
  COLLECT {
    MATCH (n) WHERE elementId(n) = $node
    MATCH (n)-[link]-() WHERE coalesce(link.kgc_suggestion <> type(link), true)
    RETURN [labels(n), type(link), endNode(link) = n, link.kgc_id,
      size([key IN keys(link) WHERE NOT key STARTS WITH 'kgc_'])]
  }
