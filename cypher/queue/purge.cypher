UNWIND $rows AS element
MATCH ()-[s]->()
WHERE elementId(s) = element AND s.kgc_suggestion = type(s)
DELETE s
RETURN count(*)
