UNWIND $rows AS element
MATCH ()-[s:{{type}}]->()
WHERE elementId(s) = element AND s.kgc_suggestion = type(s)
// Writing takes the edge's lock, so a decision made just before is seen below.
SET s.kgc_suggestion = type(s)
WITH s WHERE s.status = 'pending' AND (s.kgc_turn < $turn OR EXISTS { (:KgcDecision {id: s.id}) })
DELETE s
RETURN count(*)
