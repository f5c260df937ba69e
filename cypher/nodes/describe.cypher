// Each node's labels and properties, and some of the relationships that the user made: their ids,
// their type and direction, and what names the other end.
UNWIND $elements AS element
MATCH (n) WHERE elementId(n) = element
WITH n, COLLECT {
  MATCH (n)-[link]-(other) WHERE link.kgc_suggestion IS NULL AND link.kgc_id IS NULL
  WITH link, other, labels(other) AS owners LIMIT $most
  RETURN [elementId(link) + elementId(other), type(link) + toString(endNode(link) = other),
    [key IN keys(other) WHERE key IN $naming AND NOT {{>key_is_private(key, owners)}}
      AND other[key] IS :: STRING | INTEGER | [key, left(toString(other[key]), 200)]]]
} AS around
WITH n, around, labels(n) AS owners, null AS wanted
RETURN elementId(n), owners, {{>scalars(n, wanted, owners)}}, around
