MATCH ()-[s]->() WHERE elementId(s) = $edge
SET s.status = $status, s.conflict = $conflict
