// Runs of internal ids, each with its first, its last and the number of relationships in scope.
MATCH ()-[x]->() WHERE {{>export/x_in_scope}}
WITH id(x) AS id
RETURN id / $size AS block, min(id), max(id), count(*)
