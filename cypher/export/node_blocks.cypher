// Runs of internal ids, each with its first, its last and the number of nodes in scope.
MATCH (n) WHERE {{>export/n_in_scope}}
WITH id(n) AS id
RETURN id / $size AS block, min(id), max(id), count(*)
