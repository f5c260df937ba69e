MATCH ()-[edge:{{type}}]->()
WHERE {{>is_ours(edge)}} AND edge.status = 'pending' AND NOT EXISTS { (:KgcDecision {id: edge.id}) }
RETURN {{>stored(edge)}}
