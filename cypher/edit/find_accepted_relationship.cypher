MATCH ()-[edge:{{type}}]->() WHERE {{>was_accepted(edge)}}
RETURN elementId(edge) LIMIT 1
