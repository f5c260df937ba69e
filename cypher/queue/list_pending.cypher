MATCH ()-[edge:{{type}}]->()
WHERE $least <= edge.confidence <= $most AND {{>is_ours(edge)}} AND edge.status = 'pending'
  AND ($relation IS NULL OR edge.relation = $relation) AND ($kind IS NULL OR edge.kind = $kind)
RETURN {{>stored(edge)}}
ORDER BY edge.confidence DESC, edge.id
