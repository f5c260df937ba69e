// The privacy stamps that pending suggestions have. Those from before format 3 have none.
MATCH ()-[s:{{type}}]->() WHERE s.kgc_suggestion = type(s) AND s.status = 'pending'
RETURN DISTINCT toStringOrNull(s.kgc_privacy)
