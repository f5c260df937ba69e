// How many of a run's edges are left. One that is pending counts only while the element ids on it
// hold, which a reload or a restored database can end.
MATCH (a)-[edge:{{type}}]->() WHERE edge.run = $run AND {{>is_ours(edge)}}
WITH a, edge WHERE edge.status <> 'pending' OR (edge.kgc_written_on = elementId(a)
  AND (edge.kgc_pin IS NULL OR EXISTS { MATCH (n) WHERE elementId(n) = edge.kgc_pin[0] }
    OR EXISTS { MATCH ()-[r]->() WHERE elementId(r) = edge.kgc_pin[0] })
  AND NOT EXISTS {
    UNWIND range(0, size(coalesce(edge.kgc_evidence, [])) - 1) AS at
    WITH at, edge.kgc_evidence[at] AS element WHERE at % 3 <> 1
    OPTIONAL MATCH (n) WHERE elementId(n) = element
    WITH n WHERE n IS NULL
    RETURN true
  })
RETURN count(*)
