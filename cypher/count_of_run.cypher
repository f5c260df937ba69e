// How many of a run's edges are left.
MATCH ()-[s:{{type}}]->() WHERE s.run = $run AND s.kgc_suggestion = type(s)
RETURN count(*)
