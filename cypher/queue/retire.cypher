UNWIND $rows AS id
MATCH ()-[edge:{{type}}]->()
WHERE elementId(edge) = id AND {{>is_ours(edge)}}
// Writing takes the edge's lock, so a decision made just before is seen below.
SET edge.kgc_suggestion = type(edge)
WITH edge WHERE edge.status = 'pending'
  AND (edge.kgc_turn < $turn OR EXISTS { (:KgcDecision {id: edge.id}) })
DELETE edge
RETURN count(*)
