MATCH ()-[s]->() WHERE elementId(s) = $edge
SET s.status = $status, s.conflict = $conflict
WITH s WHERE s.status = 'pending'
REMOVE s.decided_by, s.decided_at, s.supplied_key, s.supplied_value, s.supplied_properties
