MATCH ()-[s:{{type}}]->() WHERE s.kgc_suggestion = type(s)
RETURN toLower(toString(s.status)), s.kind, count(*)
