MATCH ()-[edge:{{type}}]->() WHERE {{>is_ours(edge)}}
RETURN toLower(toString(edge.status)), edge.kind, count(*)
