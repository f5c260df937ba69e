MATCH (a)-[edge:{{type}} {id: $id}]->(b) WHERE {{>is_ours(edge)}}
// Writing takes the edge's lock.
SET edge.kgc_suggestion = type(edge)
RETURN {{>stored(edge)}}, elementId(a), elementId(b), elementId(edge)
