MATCH (a)-[s:{{type}} {id: $id}]->(b)
WHERE s.kgc_suggestion = type(s)
// Writing takes the edge's lock.
SET s.kgc_suggestion = type(s)
RETURN {{>fragments/stored_s}}, elementId(a), elementId(b), elementId(s)
