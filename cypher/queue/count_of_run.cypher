// How many of a run's edges are left. One that is pending counts only while the element ids on it
// hold, which a reload or a restored database can end.
MATCH (a)-[s:{{type}}]->() WHERE s.run = $run AND s.kgc_suggestion = type(s)
WITH a, s WHERE s.status <> 'pending' OR (s.kgc_written_on = elementId(a)
  AND (s.kgc_pin IS NULL OR EXISTS { MATCH (n) WHERE elementId(n) = s.kgc_pin[0] }
    OR EXISTS { MATCH ()-[r]->() WHERE elementId(r) = s.kgc_pin[0] })
  AND NOT EXISTS {
    UNWIND range(0, size(coalesce(s.kgc_evidence, [])) - 1) AS at
    WITH at, s.kgc_evidence[at] AS element WHERE at % 3 <> 1
    OPTIONAL MATCH (n) WHERE elementId(n) = element
    WITH n WHERE n IS NULL
    RETURN true
  })
RETURN count(*)
