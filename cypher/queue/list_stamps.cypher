// The privacy stamps that pending suggestions have. Those from before format 3 have none.
MATCH ()-[edge:{{type}}]->() WHERE {{>is_ours(edge)}} AND edge.status = 'pending'
RETURN DISTINCT toStringOrNull(edge.kgc_privacy)
