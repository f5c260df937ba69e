MATCH ()-[x:{{type}}]->()
WHERE CASE WHEN $start IS NULL THEN x.kgc_id = $id
  ELSE any(mark IN {{>fragments/marks_of_x}} WHERE mark STARTS WITH $start) END
RETURN elementId(x) LIMIT 1
